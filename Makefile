PYTHON ?= python3
PORT ?= 8000
FRAMESCOUT_DATA_DIR ?= framescout-data
# The folder of evaluation data, which is not part of the project. See docs/evaluation.md.
DATA ?= $(FRAMESCOUT_TEST_DATA)
WORK ?= $(HOME)/.cache/framescout-bench
BIN := .venv/bin

.PHONY: install run test test-e2e test-stack test-cuda-install test-gpu test-yolo check bench bench-gpu soak

install: .venv/installed

.venv/installed: pyproject.toml hatch_build.py constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

run: install
	$(BIN)/framescout serve --samples --data-dir "$(FRAMESCOUT_DATA_DIR)" --port $(PORT)

# Secrets for docker-compose.yml. Never made twice, because PostgreSQL keeps its first password.
.env:
	umask 077 && for name in FRAMESCOUT_API_KEY POSTGRES_PASSWORD REDIS_PASSWORD S3_SECRET_KEY; do \
		echo "$$name=$$(od -An -N24 -tx1 /dev/urandom | tr -dc 0-9a-f)"; \
	done > $@

test: install
	$(BIN)/pytest

# These two need programs that .ci/run installs: Chromium for the first, the real back ends for the second.
test-e2e: install
	$(BIN)/pytest tests/e2e

test-stack: install
	$(BIN)/pytest tests/stack

test-cuda-install: install
	$(BIN)/pytest tests/stack/test_images.py -m cuda_install

# In an environment of its own, since the two builds of FAISS write to the same folder.
.venv-cuda/installed: pyproject.toml hatch_build.py constraints.txt
	$(PYTHON) -m venv --upgrade-deps .venv-cuda
	.venv-cuda/bin/pip install --quiet --constraint constraints.txt --group cuda --group dev
	.venv-cuda/bin/pip install --quiet --no-deps --editable .
	touch $@

test-gpu: .venv-cuda/installed
	.venv-cuda/bin/pytest tests/gpu -m gpu

bench-gpu: .venv-cuda/installed
	.venv-cuda/bin/python -m benchmarks.runtimes "$(DATA)"

# In an environment of its own, so that ultralytics, which is under the AGPL, stays out of the main one.
.venv-yolo/installed: pyproject.toml hatch_build.py constraints.txt
	$(PYTHON) -m venv .venv-yolo
	grep -v '^torch==' constraints.txt > .venv-yolo/constraints.txt
	.venv-yolo/bin/pip install --quiet --constraint .venv-yolo/constraints.txt --editable '.[dev,yolo]' \
		torch==2.14.1 torchvision==0.29.1
	touch $@

test-yolo: .venv-yolo/installed
	.venv-yolo/bin/pytest tests/yolo

check: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	@test -n "$(DATA)" -a -n "$(HAYSTACKS)" || { echo "Usage: make bench DATA=folder HAYSTACKS=folder"; exit 1; }
	$(BIN)/python -m benchmarks.runtimes "$(DATA)"
	$(BIN)/python -m benchmarks.speed "$(DATA)" "$(HAYSTACKS)" "$(WORK)"

soak: install
	$(BIN)/python -m benchmarks.kills
	$(BIN)/python -m benchmarks.soak
