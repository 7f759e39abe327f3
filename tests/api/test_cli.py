import json
import re
import shlex
import subprocess
import sys

import httpx
from PIL import Image

from benchmarks.servers import Server
from tests.api.films import film, srt


def framescout(*arguments, url, cwd=None):
    command = [sys.executable, "-m", "framescout_cli", *map(str, arguments), "--url", url]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, check=False)


def test_the_first_start_prints_two_calls_that_find_the_right_things(tmp_path):
    with Server(tmp_path, "all", "--samples") as server:
        server.wait_for_log(r"/keyframes .*\n", 600)
        calls = [shlex.split(line) for line in re.findall(r"^curl .*", server.log, re.MULTILINE)]
        found, frames = (httpx.post(call[2], content=call[-1], timeout=60).json() for call in calls)
    assert (found["results"][0]["video_id"], found["results"][0]["start_s"]) == ("slow-morning", 10)
    assert [frame["time_s"] // 10 for frame in frames["keyframes"]] == [1, 2]


def test_add_takes_a_folder_with_sidecars_and_goes_on_past_a_bad_file(stack, tmp_path):
    (tmp_path / "trip").mkdir()
    film(tmp_path / "trip" / "Mint.MP4", ("coins.png", 2))
    srt(tmp_path / "trip" / "Mint.de.srt", (0, 2, "[bold]Die Münzen[/bold] sind aus Silber."))
    for name in ("broken.mov", "notes.txt", "._Mint.MP4"):
        (tmp_path / name).write_text("not a video")

    done = framescout("add", tmp_path, "--json", url=stack.gateway.url)
    assert [(v["id"], v["status"], v["subtitles"]) for v in json.loads(done.stdout)] == [
        ("Mint", "ready", "file")
    ]
    assert done.returncode == 1
    assert "broken.mov: The file is not a video" in done.stderr
    assert "1 of 2" in done.stderr

    table = framescout("search", "Münzen aus Silber", "-k", 1, url=stack.gateway.url).stdout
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


def test_a_server_that_is_not_running_is_one_line(tmp_path):
    with Server(tmp_path, "gateway") as gone:
        pass
    done = framescout("search", "anything", url=gone.url)
    assert done.returncode == 1
    assert re.fullmatch(r"framescout: No answer from .* Start `framescout serve`.*\n", done.stderr)


def test_the_client_and_the_command_import_nothing_heavy():
    script = "import sys, framescout_cli.main; print(*{'numpy', 'torch', 'fastapi'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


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
