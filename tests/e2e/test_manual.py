"""Runs the commands and snippets that the manual shows, as they are printed there."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import numpy as np
import pytest
from huggingface_hub import constants

from benchmarks.servers import Server, wait_until
from framescout import Client
from framescout.settings import Settings
from framescout_cli.samples import picture
from tests.api.films import film, srt
from tests.api.test_cli import framescout

ROOT = Path(__file__).parents[2]
PAGES = ("README.md", "docs/api.md", "docs/cli.md")
# This run is a part of these, so it can only check that CI makes them.
MADE_BY_CI = re.compile(r"make (test|check)\b")
STARTS_A_SERVER = re.compile(r"make run\b|framescout serve\b")


def examples():
    for page in PAGES:
        for language, block in re.findall(
            r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S
        ):
            assert language, f"{page} has a block that does not say its language"
            pieces = {"sh": block.replace("\\\n", "").splitlines(), "python": [block]}.get(language, [])
            for piece in filter(str.strip, pieces):
                yield pytest.param(language, piece, id=f"{page}: {' '.join(piece.split())[:70]}")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A reader's folder, with the files that the pages speak of."""
    home = tmp_path_factory.mktemp("home")
    (home / "Videos").mkdir()
    film(home / "Videos/coins.mp4", ("coins.png", 2))
    film(home / "talk.mp4", ("camera.png", 2), ("slide:Costs", 2), ("slide:Thank you", 1))
    srt(home / "talk.srt", (0, 2, "Let us begin."))
    picture("chelsea.png").save(home / "photo.jpg")
    (home / "captions.csv").write_text("video_id,sentence\nslow-morning,a cat\nspaceflight,a rocket\n")
    np.savez(
        home / "vectors.npz", video_ids=["a", "b"], vectors=np.random.default_rng(0).normal(size=(2, 768))
    )
    (home / ".curlrc").write_text("fail-with-body\nsilent\nshow-error\n")
    (home / ".venv").symlink_to(sys.prefix)
    shutil.copy(ROOT / "Makefile", home)
    return home


@pytest.fixture(scope="module")
def server(tmp_path_factory, samples):
    """Not the shared one, since the pages change the library."""
    with Server(tmp_path_factory.mktemp("manual")) as server, Client(server.url) as client:
        for path in samples.values():
            client.wait(client.add(path, subtitles=path.with_suffix(".srt")).id, timeout_s=600)
        yield server


@pytest.mark.parametrize(("language", "text"), list(examples()))
def test_it_runs(language, text, home, server, program):
    if target := MADE_BY_CI.match(text):
        assert re.search(rf"^make .*(?<= ){target[1]}\s", (ROOT / ".ci/run").read_text(), re.M)
        return
    environment = os.environ | {
        "HOME": str(home),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "HF_HOME": constants.HF_HOME,
        "FRAMESCOUT_MODEL_DIR": str(Settings().model_dir),
        "FRAMESCOUT_DATA_DIR": str(home / "library"),
        "FRAMESCOUT_URL": server.url,
    }
    text = re.sub(r"(http://)?(localhost|127\.0\.0\.1):8000", server.url, text)
    if text.startswith(("curl", "make")):
        program(text.split()[0])
    if STARTS_A_SERVER.search(text):
        _check_that_it_serves(text, home, environment)
        return
    command = [sys.executable if language == "python" else "bash", "-c", text]
    done = subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True, timeout=1800)
    assert done.returncode == 0, done.stdout + done.stderr


def _check_that_it_serves(line, home, environment):
    # On a free port, and with the environment that is installed already.
    line = line.replace("make run", "make -o install run PORT=0").replace(
        "framescout serve", "framescout serve --port 0"
    )
    with (log := home / "serve.log").open("w") as out:
        process = subprocess.Popen(
            ["bash", "-c", line], cwd=home, env=environment, stdout=out, stderr=out, start_new_session=True
        )
    try:
        wait_until(lambda: "Serving" in log.read_text() or process.poll() is not None)
        url = re.search(r"Serving .* at (http://\S+:\d+)", log.read_text())
        assert url, log.read_text()
        httpx.get(f"{url[1]}/readyz", timeout=60).raise_for_status()
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def test_the_commands_import_train_and_score(server, home, samples):
    def run(*arguments):
        done = framescout(*arguments, url=server.url, cwd=home)
        assert done.returncode == 0, done.stderr
        return done.stdout

    np.savez(home / "more.npz", video_ids=["c"], vectors=np.random.default_rng(1).normal(size=(1, 3, 768)))
    assert run("import", "more.npz", "--model", Settings().visual_model) == "1 added, 0 here already.\n"
    assert run("search", "--image", "photo.jpg", "-k", 1).split()[6] == "slow-morning"

    report = run("train", "--captions", "captions.csv", "--queries-per-video", 0, "--epochs", 1)
    assert report.startswith("The new indexer serves.")
    assert "Training: done" in run("status")
    indexes = "--index", "exact", "--index", "semid"
    folder = samples["spaceflight"].parent
    rows = json.loads(run("eval", "search", folder, "captions.csv", *indexes, "--beams", 50, "--json"))
    assert [(row["index"], row["R@1"], row["candidates"] > 0) for row in rows] == [
        ("exact", 100, True),
        ("semid", 100, True),
    ]
