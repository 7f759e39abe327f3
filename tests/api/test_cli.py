import json
import os
import pty
import re
import shlex
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
from huggingface_hub import constants
from PIL import Image

from benchmarks.servers import Server, wait_until
from framescout.settings import Settings
from tests.api.films import film, srt


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    """Keeps the commands' hashes and vectors out of the user's cache, whose models they still use."""
    monkeypatch.setenv("FRAMESCOUT_MODEL_DIR", str(Settings().model_dir))
    monkeypatch.setenv("HF_HOME", constants.HF_HOME)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def no_server():
    """A URL whose port is held, so that nothing can listen there."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def framescout(*arguments, url, cwd=None):
    command = [sys.executable, "-m", "framescout_cli", *map(str, arguments), "--url", url]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, check=False)


def test_the_first_start_prints_two_calls_that_find_the_right_things(tmp_path):
    with Server(tmp_path, "all", "--samples") as server:
        server.wait_for_log(r"/keyframes .*\n", 600)
        calls = [shlex.split(line) for line in re.findall(r"^curl .*", server.log, re.MULTILINE)]
        found, frames = (httpx.post(call[2], content=call[-1], timeout=60).json() for call in calls)
        wait_until(lambda: httpx.get(f"{server.url}/train").is_success)
    assert (found["results"][0]["video_id"], found["results"][0]["start_s"]) == ("slow-morning", 10)
    assert [frame["time_s"] // 10 for frame in frames["keyframes"]] == [1, 2]


def test_add_takes_a_folder_with_sidecars_and_goes_on_past_a_bad_file(single, tmp_path):
    (tmp_path / "trip").mkdir()
    film(tmp_path / "trip" / "Mint.MP4", ("coins.png", 2))
    srt(tmp_path / "trip" / "Mint.de.srt", (0, 2, "[bold]Die Münzen[/bold] sind aus Silber."))
    for name in ("broken.mov", "notes.txt", "._Mint.MP4"):
        (tmp_path / name).write_text("not a video")

    done = framescout("add", tmp_path, "--json", url=single.gateway.url)
    assert [(v["id"], v["status"], v["subtitles"]) for v in json.loads(done.stdout)] == [
        ("Mint", "ready", "file")
    ]
    assert done.returncode == 1
    assert "broken.mov: The file is not a video" in done.stderr
    assert "1 of 2" in done.stderr

    table = framescout("search", "Münzen aus Silber", "-k", 1, url=single.gateway.url).stdout
    assert re.search(r"Mint +0:00.0-0:02.0 +speech +\[bold\]Die Münzen", table)


def test_keyframes_writes_the_jpegs_of_an_id_or_a_file(single, samples, tmp_path):
    for video in ("spaceflight", samples["spaceflight"]):
        arguments = "keyframes", video, "when she says 'training took years'", "-k", 2, "--json"
        reply = json.loads(framescout(*arguments, url=single.gateway.url, cwd=tmp_path).stdout)
        assert reply["stats"]["matched_cue"]["text"] == "Training took years."
        assert len(reply["files"]) == 2
        for file in reply["files"]:
            with Image.open(tmp_path / file) as image:
                assert image.size == (640, 360)
        with Image.open(tmp_path / reply["sheet"]) as sheet:
            assert sheet.width > 3 * sheet.height


def test_keyframes_of_a_file_needs_no_server_and_looks_at_no_frame_twice(no_server, tmp_path):
    video = film(tmp_path / "v.mp4", ("grass.png", 1), ("chelsea.png", 1))
    srt(tmp_path / "v.srt", (1, 2, "Miaow."))
    arguments = "keyframes", video, "a cat", "-k", 1, "--end", "0:01.9", "--json"
    first, second = (framescout(*arguments, url=no_server, cwd=tmp_path) for _ in range(2))
    assert "No server runs at" in first.stderr
    assert [frame["subtitle"] for frame in json.loads(first.stdout)["keyframes"]] == ["Miaow."]
    assert json.loads(second.stdout)["stats"]["frames_reused"] > 0
    assert not list(Path(os.environ["XDG_CACHE_HOME"]).glob("framescout/standalone/uploads/*"))


def test_add_again_sends_only_what_is_new_and_copies_nothing_under_a_source(single, tmp_path):
    def add(*arguments):
        """The outcome, and the number of videos that were sent."""
        before = single.gateway.metric("request_seconds_count", app="gateway", status="202")
        done = framescout("add", *arguments, "--no-index", url=single.gateway.url)
        return done, single.gateway.metric("request_seconds_count", app="gateway", status="202") - before

    (shared := single.source / "rerun").mkdir()
    film(shared / "one.mp4", ("grass.png", 1))
    # The same key and size as the source's file, but other bytes.
    (tmp_path / "rerun").mkdir()
    (tmp_path / "rerun/one.mp4").write_bytes((shared / "one.mp4").read_bytes()[:-1] + b"\xff")
    uploads = len(single.uploads())

    done, sent = add(shared, tmp_path, "--json")
    assert [video["source"] for video in json.loads(done.stdout)] == ["rerun/one.mp4", None]
    assert (sent, len(single.uploads())) == (2, uploads + 1)

    srt(shared / "one.srt", (0, 1, "Subtitles that came later."))
    film(tmp_path / "two.mp4", ("brick.png", 1))
    done, sent = add(shared, tmp_path)
    assert (sent, done.stderr) == (1, "2 of 3 were in the library already.\n")
    assert [line.split()[0] for line in done.stdout.splitlines()] == ["id", "two"]
    assert single.client.get("one").subtitles == "file"

    shared.rename(moved := single.source / "rerun-moved")
    add(moved)
    assert single.client.get("one").source == "rerun-moved/one.mp4"
    assert add(shutil.copy(moved / "one.mp4", tmp_path))[1] == 0


def test_list_update_status_and_remove(single, samples, tmp_path):
    def run(*arguments):
        return framescout(*arguments, url=single.gateway.url)

    single.client.add(film(tmp_path / "[red]x.mp4", ("grass.png", 1)), id="x", index=False)
    assert re.search(r"x +\[red\]x.mp4 +0:01.0 +none +stored", run("list", "--status", "stored").stdout)
    assert json.loads(run("update", "x", "--metadata", '{"a": 1}', "--json").stdout)[0]["metadata"] == {
        "a": 1
    }
    assert "Videos:   1 stored, 4 ready" in run("status").stdout
    done = run("remove", "nowhere", "x")
    assert (done.returncode, done.stdout) == (1, "1 removed.\n")
    assert [video.id for video in single.client.videos()] == list(samples)


def test_control_codes_and_markup_in_subtitles_reach_no_terminal(single, tmp_path):
    subtitles = srt(tmp_path / "a.srt", (0, 1, "Penguins \x9b2J \x1b]0;x\x07 [red]fly"))
    single.client.wait(single.client.add(film(tmp_path / "a.mp4", ("coins.png", 1)), subtitles=subtitles).id)
    shown = framescout("search", "penguins", "--filter", '{"id": "a"}', url=single.gateway.url).stdout
    assert "[red]fly" in shown
    assert not set(shown) & set("\x1b\x9b\x07")


def test_a_terminal_gets_progress_with_the_time_left(single, tmp_path, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    command = [sys.executable, "-m", "framescout_cli", "add", film(tmp_path / "a.mp4", ("coins.png", 1))]
    screen, terminal = pty.openpty()
    with subprocess.Popen([*command, "--url", single.gateway.url], stderr=terminal):
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # Linux's way to say that the other end has closed
            while piece := os.read(screen, 4096):
                shown += piece
    os.close(screen)
    assert re.search(rb"Indexing.*\d+%.*:[\d-]{2}", shown)


def test_a_server_that_is_not_running_is_one_line(no_server):
    done = framescout("search", "anything", url=no_server)
    assert done.returncode == 1
    assert re.fullmatch(r"framescout: No answer from .* Start `framescout serve`.*\n", done.stderr)


def test_the_client_and_the_command_import_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "framescout_cli", "--help"]
    imported = set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())
    assert "framescout_cli.options" in imported
    assert not imported & {"numpy", "torch", "fastapi", "PIL", "sqlalchemy", "mcp"}


def test_eval_scores_a_haystack_beside_even_spacing(single, samples, tmp_path):
    film(tmp_path / "video.mp4", ("coins.png", 4), ("grass.png", 30), ("chelsea.png", 4))
    rows = [
        {"kind": "visual", "query": "a cat", "span": [34, 38]},
        {"kind": "wrong", "query": "a cat", "span": [18, 20]},
    ]
    (tmp_path / "questions.jsonl").write_text("\n".join(map(json.dumps, rows)))
    auto, even = json.loads(
        framescout("eval", "keyframes", tmp_path, "-k", 1, "--json", url=single.gateway.url).stdout
    )
    assert (auto["visual"], auto["wrong"], auto["all"]) == (100, 0, 50)
    assert (even["preset"], even["visual"], even["wrong"]) == ("uniform", 0, 100)
    assert [video.id for video in single.client.videos()] == list(samples)


def test_eval_reads_longvideobench_with_its_clock_and_its_subtitle_offset(single, tmp_path):
    for folder in ("videos", "subtitles"):
        (tmp_path / folder).mkdir()
    film(tmp_path / "videos/v.mp4", ("grass.png", 60))
    lines = [{"start": "00:02:30.000", "end": "00:02:32.000", "line": "the harvest was late this year"}]
    (tmp_path / "subtitles/v_en.json").write_text(json.dumps(lines))
    row = {
        "question": "What is shown when the subtitle says 'the harvest was late'?",
        "question_category": "T2O",
    }
    row |= {"video_path": "v.mp4", "subtitle_path": "v_en.json", "starting_timestamp_for_subtitles": 100}
    rows = [
        row | {"position": [24 * 57]},
        row | {"position": [24 * 40]},
        row | {"position": [0], "video_path": "x.mp4"},
    ]
    (tmp_path / "lvb_val.json").write_text(json.dumps(rows))
    done = framescout("eval", "keyframes", tmp_path, "-k", 1, "--cold", "--json", url=single.gateway.url)
    auto, _ = json.loads(done.stdout)
    assert (auto["text"], auto["questions"]) == (50, 2)


def test_eval_search_ranks_among_the_folder_alone_and_removes_what_it_added(single, samples, tmp_path):
    film(tmp_path / "pet.mp4", ("chelsea.png", 1))
    film(tmp_path / "mint.mp4", ("coins.png", 1))
    (file := tmp_path / "queries.csv").write_text("video,query\npet,a cat\nmint.avi,a cat\ngone,a dog")
    done = framescout("eval", "search", tmp_path, file, "--json", url=single.gateway.url)
    (row,) = json.loads(done.stdout)
    assert [row[name] for name in ("R@1", "R@5", "stage_1", "candidates", "queries")] == [50, 100, 100, 2, 2]
    assert "such as 'gone'" in done.stderr
    assert [video.id for video in single.client.videos()] == list(samples)
