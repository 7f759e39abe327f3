"""Framescout as users install it: outside the checkout, with none of the tools for working on it."""

import os
import re
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import httpx
import pytest

from benchmarks.servers import Server
from tests.api.films import film, srt

ROOT = Path(__file__).parents[2]


def run(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def programs():
    """Of an empty environment. Both installs share it, so that the dependencies are unpacked once."""
    with tempfile.TemporaryDirectory() as folder:
        venv.create(folder, symlinks=True)
        yield Path(folder, "bin")


def wheel(folder):
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT)  # by way of the source archive
    return next(folder.glob("*.whl"))


def git_url(_):
    return f"git+{ROOT.as_uri()}@{run('git', 'rev-parse', 'HEAD', cwd=ROOT).strip()}"


@pytest.mark.parametrize("requirement", [wheel, git_url])
def test_it_serves_the_page_and_answers_both_calls(requirement, programs, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    pip = sys.executable, "-m", "pip", "--python", programs / "python"
    run(*pip, "uninstall", "--yes", "framescout")
    run(*pip, "install", "--no-compile", "--constraint", ROOT / "constraints.txt", requirement(tmp_path))

    film(tmp_path / "pet.mp4", ("grass.png", 3), ("chelsea.png", 2))
    srt(tmp_path / "pet.srt", (0, 2, "The lawn is cut."))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "executable", os.fspath(programs / "python"))
    with Server(tmp_path / "library") as server, httpx.Client(base_url=server.url, timeout=600) as http:
        page = http.get("/").raise_for_status().text
        assets = re.findall(r'(?:src|href)="([^"#:]+\.(?:js|css))"', page)
        assert assets
        for asset in assets:
            http.get(asset).raise_for_status()
        run(programs / "framescout", "add", "pet.mp4", "--url", server.url)
        assert "pet" in run(programs / "framescout", "search", "a cat", "--url", server.url)
        reply = http.post("/keyframes", json={"video_id": "pet", "query": "a cat", "k": 1}).json()
        assert reply["keyframes"][0]["time_s"] >= 3
        assert http.get(reply["keyframes"][0]["image_url"]).headers["content-type"] == "image/jpeg"
