"""Real models, given the sample library's keyframes."""

import json

import pytest

from tests.api.films import film
from tests.api.test_cli import framescout


def test_the_local_model_answers_from_the_library_and_cites_the_moment(single):
    reply = single.client.ask("Which animal looks at the camera?", choices=["a dog", "a cat", "a horse"], k=1)
    assert (reply.answer, reply.choice) == ("a cat", 1)
    (frame,), (citation,) = reply.keyframes, reply.citations
    assert frame.video_id == citation.video_id == "slow-morning"
    assert 10 <= citation.start_s <= frame.time_s <= citation.end_s <= 20
    assert single.client.image(frame.image_url).startswith(b"\xff\xd8")


@pytest.mark.parametrize(
    ("question", "video_id", "word"),
    [
        ("What drink is in the cup?", "slow-morning", ("coffee", "espresso")),
        ("On which day did the two tonnes arrive?", "garden-path", ("tuesday",)),
    ],
)
def test_open_questions_are_answered_from_the_picture_or_the_subtitles(single, question, video_id, word):
    reply = single.client.ask(question, k=2)
    assert reply.citations[0].video_id == video_id
    assert any(one in reply.answer.lower() for one in word), reply.answer
    assert reply.choice is None


def test_the_command_asks_about_a_file_that_is_not_in_the_library(single, tmp_path):
    video = film(tmp_path / "v.mp4", ("grass.png", 3), ("rocket.jpg", 1))
    arguments = "--video", video, "--choice", "a ship", "--choice", "a rocket", "-k", 1
    done = framescout("ask", "What stands on the launch pad?", *arguments, url=single.gateway.url)
    assert done.stdout.startswith("B. a rocket\n"), done.stderr
    assert "0:03." in done.stdout


def test_eval_qa_tells_presets_apart(single, tmp_path):
    film(tmp_path / "v.mp4", ("chelsea.png", 2), ("rocket.jpg", 6))
    row = {"video": "v.mp4", "question": "Which animal is shown?", "answer": "cat"}
    (file := tmp_path / "questions.jsonl").write_text(json.dumps(row))
    rows = json.loads(framescout("eval", "qa", file, "-k", 1, "--json", url=single.gateway.url).stdout)
    assert [(row["preset"], row["all"]) for row in rows] == [("auto", 100), ("uniform", 0)]


def test_qwen_gives_the_frames_their_own_times(single):
    from transformers.models.qwen3_vl.processing_qwen3_vl import Qwen3VLProcessor
    from transformers.video_utils import VideoMetadata

    frames = single.client.frames("spaceflight", "anything", preset="uniform", k=3)
    images, fields = frames.qwen_video()
    metadata = VideoMetadata(**fields)
    assert len(images) == len(metadata.frames_indices)
    assert Qwen3VLProcessor._calculate_timestamps(None, metadata.frames_indices, metadata.fps) == [5, 15, 25]
