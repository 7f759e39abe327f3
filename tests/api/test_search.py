import io

import numpy as np
import pytest
from PIL import ExifTags, Image

from framescout_cli.samples import picture
from tests.api.films import film


def ids(reply):
    return [result.video_id for result in reply.results]


@pytest.mark.parametrize(
    ("query", "video_id", "scene_s"),
    [
        ("a cat looks at the camera", "slow-morning", 10),
        ("A ROCKET ON THE LAUNCH PAD", "spaceflight", 10),
        ("eine Tasse Kaffee", "slow-morning", 0),
        ("a brick wall", "garden-path", 0),
        ("galaxies in deep space", "spaceflight", 20),
    ],
)
def test_what_is_shown_is_found_with_its_moment(stack, query, video_id, scene_s):
    best = stack.client.search(query).results[0]
    assert (best.video_id, best.matched) == (video_id, "picture")
    assert scene_s <= best.start_s < best.end_s <= scene_s + 10


@pytest.mark.parametrize(
    ("query", "video_id", "said_s"),
    [
        ("how much did the work cost", "garden-path", 8),
        ("nobody in the control room spoke", "spaceflight", 18),
        ("Wo ist der blinde Fleck?", "ways-of-seeing", 18),
    ],
)
def test_what_is_said_is_found_with_its_moment(stack, query, video_id, said_s):
    best = stack.client.search(query).results[0]
    assert (best.video_id, best.matched) == (video_id, "speech")
    assert best.start_s <= said_s <= best.end_s


def test_the_thumbnail_shows_the_moment(stack):
    best = stack.client.search("a cat looks at the camera").results[0]
    assert best.subtitle == "Somebody has been waiting for breakfast. She will not ask twice."
    shown = np.asarray(Image.open(io.BytesIO(stack.client.image(best.thumbnail_url))).resize((8, 8)), float)
    assert np.abs(shown - np.asarray(picture("chelsea.png").resize((8, 8)))).mean() < 15


def test_results_are_one_a_video_best_first_and_page(stack):
    whole = stack.client.search("outdoors")
    scores = [result.score for result in whole.results]
    assert len(set(ids(whole))) == len(scores) == 4
    assert scores == sorted(scores, reverse=True)
    assert whole.stats.index == "exact"
    assert ids(stack.client.search("outdoors", k=2, offset=1)) == ids(whole)[1:3]
    assert ids(stack.client.search("outdoors", min_score=scores[1])) == ids(whole)[:2]


def test_min_score_returns_nothing_for_what_is_not_there(single):
    assert ids(single.client.search("two boxers fight in a ring", min_score=0.5)) == []
    assert ids(single.client.search("a cup of coffee", min_score=0.5)) == ["slow-morning"]


@pytest.mark.parametrize(
    ("conditions", "video_id"),
    [
        ({"id": "garden-path"}, "garden-path"),
        ({"year": {"gt": 2022}}, "ways-of-seeing"),
        ({"tags": "g"}, "garden-path"),
    ],
)
def test_filters_apply_before_the_cut_to_k(stack, conditions, video_id):
    assert ids(stack.client.search("a cat", k=1, filter=conditions)) == [video_id]


def test_a_long_video_is_found_by_each_brief_moment(single, tmp_path):
    scenes = [
        ("moon.png", 70),
        ("coins.png", 3),
        ("black", 20),
        ("horse.png", 50),
        ("coins.png", 4),
        ("moon.png", 30),
    ]
    single.client.wait(single.client.add(film(tmp_path / "long.mp4", *scenes)).id)
    best = single.client.search("rows of old coins").results[0]
    assert best.video_id == "long"
    spans = sorted((moment.start_s, moment.end_s) for moment in [best, *best.moments])
    assert spans == [pytest.approx((70, 73), abs=0.5), pytest.approx((143, 147), abs=0.5)]


def test_slides_that_differ_only_in_their_words_are_each_found(single, tmp_path):
    titles = ["Quarterly revenue", "Hiring plan", "Volcano safety", "Questions"]
    single.client.wait(
        single.client.add(film(tmp_path / "talk.mp4", *[(f"slide:{t}", 3) for t in titles])).id
    )
    for number, title in enumerate(titles):
        best = single.client.search(f'a slide that reads "{title}"').results[0]
        assert (best.video_id, best.start_s, best.end_s) == ("talk", 3 * number, 3 * number + 3)


def test_search_answers_while_ingest_runs(stack, tmp_path):
    stack.client.add(film(tmp_path / "talk.mp4", *[(f"slide:Page {n}", 2) for n in range(20)]))
    assert ids(stack.client.search("a cat", k=1)) == ["slow-morning"]
    assert stack.client.get("talk").status in ("queued", "indexing")


def test_questions_never_change_a_ranking(single):
    before = single.client.search("something green").results
    assert single.client.keyframes("garden-path", "something green", budget=4).stats.frames_examined > 0
    same = single.client.get("garden-path").metadata
    single.client.update("garden-path", metadata=same)  # reloads its entry
    assert single.client.search("something green").results == before


def test_one_process_and_three_agree(one_process, three_processes):
    assert one_process.client.search("light").results == three_processes.client.search("light").results


def test_the_end_of_a_long_query_counts(single):
    preamble = "I have been looking for this for a while and cannot remember much about it at all. " * 4
    query = preamble + "There is a tabby cat with green eyes and long whiskers looking at the camera."
    assert ids(single.client.search(query, k=1)) == ["slow-morning"]


@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP"])
def test_an_image_finds_its_moment(single, tmp_path, form):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = 6  # as a phone saves it
    picture("chelsea.png").crop((20, 10, 600, 340)).rotate(90, expand=True).save(
        tmp_path / "a", form, exif=tags
    )
    reply = single.client.search(image=tmp_path / "a", min_score=0.5)
    assert ids(reply) == ["slow-morning"]
    assert 10 <= reply.results[0].start_s < 20


def test_more_like_this_leaves_the_video_itself_out(single, tmp_path):
    single.client.wait(single.client.add(film(tmp_path / "two.mp4", ("rocket.jpg", 2), ("brick.png", 2))).id)
    assert ids(single.client.search(like="two", like_time_s=1, min_score=0.5)) == ["spaceflight"]
    assert ids(single.client.search(like="two", like_time_s=3, min_score=0.5)) == ["garden-path"]
    assert set(ids(single.client.search(like="two", k=2))) == {"spaceflight", "garden-path"}


@pytest.mark.parametrize(
    ("request_", "status", "words"),
    [
        ({"json": {}}, 422, "one of"),
        ({"json": {"query": "a", "like": "garden-path"}}, 422, "one of"),
        ({"json": {"like": "nobody"}}, 404, "nobody"),
        ({"json": {"like": "garden-path", "like_time_s": 999}}, 422, "past the video's end"),
        ({"json": {"query": "a", "index": "semid"}}, 409, "framescout train"),
        ({"json": {"query": "a", "beams": 3}}, 422, "semid"),
        ({"files": {"image": b"%!PS-Adobe-3.0"}}, 422, "JPEG"),
    ],
)
def test_a_search_that_cannot_be_made_says_why(single, request_, status, words):
    reply = single.http.post("/search", **request_)
    assert reply.status_code == status
    assert words in reply.json()["detail"]
