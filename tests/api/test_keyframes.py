import io

import pytest
from PIL import Image

from benchmarks.speech import synthesised
from framescout.errors import InvalidRequestError
from tests.api.films import film, srt, with_sound

SCENES = [
    ("brick.png", 30),
    ("chelsea.png", 10),
    ("grass.png", 30),
    ("black", 10),
    ("coffee.png", 10),
    ("gravel.png", 20),
    ("rocket.jpg", 10),
]
LINES = [
    (2, 5, "Welcome back to the channel."),
    (12, 14, "The insurance only pays out"),
    (14, 16, "if you report the damage within a week."),
    (33, 36, "Now look at this one closely."),
    (50, 53, "My grandmother was born in Lisbon."),
    (83, 86, "Now look at this one closely."),
    (98, 100, "And that is when everything went wrong."),
]


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    folder = tmp_path_factory.mktemp("story")
    return film(folder / "story.mp4", *SCENES), srt(folder / "story.srt", *LINES)


@pytest.fixture(scope="module")
def indexed(tmp_path_factory, one_process, story):
    """Asks the story, indexed."""
    video = film(tmp_path_factory.mktemp("indexed") / "story.mp4", *SCENES)

    def ask(query, **options):
        one_process.client.wait(one_process.client.add(video, subtitles=story[1], id="indexed-story").id)
        return one_process.client.keyframes("indexed-story", query, **options)

    yield ask
    one_process.http.delete("/videos/indexed-story")


def best_time(reply):
    return min(reply.keyframes, key=lambda frame: frame.rank).time_s


def times(reply):
    return [frame.time_s for frame in reply.keyframes]


@pytest.mark.parametrize(
    ("query", "start_s", "end_s"),
    [
        ("What colour are the cat's eyes?", 30, 40),
        ("How soon must a claim be made to the insurer?", 11, 17),
        ("Wo wurde die Großmutter geboren?", 49, 54),
        ("What is on screen when he says 'only pays out if you report'?", 12, 16),
        ("the bit that goes my grandmother was borne in lisbon", 50, 53),
        (
            'A cup of coffee is on a table when someone says "look at this one closely". What is beside it?',
            83,
            86,
        ),
        ('A cat is in view as the subtitle "look at this one closely" appears. What is it doing?', 33, 36),
        ("After the narrator says 'everything went wrong', what happens?", 100, 108),
        ("Was passiert, nachdem er „meine Großmutter wurde in Lissabon geboren“ sagt?", 53, 61),
        ("What is shown before he says 'everything went wrong'?", 90, 98.5),
    ],
)
def test_the_first_pick_answers_the_question(indexed, query, start_s, end_s):
    reply = indexed(query, k=3)
    assert start_s <= best_time(reply) <= end_s
    assert reply.stats.frames_examined == 0


def test_the_reply_explains_itself(indexed):
    reply = indexed("A wall is shown while he says 'report the damage within a week'.", k=4, curves=True)
    stats, curves = reply.stats, reply.curves
    assert (stats.subtitles, stats.visual_queries) == ("file", ["A wall"])
    assert (stats.matched_cue.by, stats.matched_cue.text) == ("quote", LINES[2][2])
    assert stats.weights["quote"] > 0.9
    assert 14 <= curves.time_s[curves.fused.index(max(curves.fused))] <= 16
    assert times(reply) == sorted(times(reply))
    assert sorted(frame.rank for frame in reply.keyframes) == [1, 2, 3, 4]
    assert next(frame.subtitle for frame in reply.keyframes if frame.rank == 1) == LINES[2][2]


def test_each_scene_that_is_named_gets_a_frame(indexed):
    reply = indexed("Which comes first: a rocket on its launch pad, a cup of coffee or a tabby cat?", k=3)
    assert [int(time_s // 10) for time_s in times(reply)] == [3, 8, 11]


def test_a_scene_and_a_quotation_that_are_both_asked_for_each_get_a_frame(indexed):
    reply = indexed("Show the cat, and the moment he says 'born in Lisbon'", k=2)
    assert [int(time_s // 10) for time_s in times(reply)] == [3, 5]


def test_what_follows_a_scene_comes_with_the_scene(indexed):
    scene_s, following_s = times(indexed("What happens after the tabby cat?", k=2))
    assert 30 <= scene_s < 40 <= following_s < 50


def test_words_on_a_slide_are_looked_for_in_the_picture(single, tmp_path):
    video = film(
        tmp_path / "talk.mp4", ("moon.png", 4), ("slide:Quarterly results", 2), ("slide:Thank you", 2)
    )
    subtitles = srt(tmp_path / "talk.srt", (0, 2, "Later I will show the quarterly results."))
    reply = single.client.keyframes(
        video, "Where is the slide that says 'Quarterly results'?", subtitles=subtitles, k=2
    )
    assert any(4 <= time_s < 6 for time_s in times(reply))


def test_a_scene_at_the_end_of_a_very_long_question_is_found(indexed):
    chatter = "I watched this with my neighbour last week and we have been arguing about it ever since. " * 5
    assert any(
        110 <= time_s < 120 for time_s in times(indexed(chatter + "A rocket stands on a launch pad.", k=2))
    )


@pytest.mark.parametrize(
    "query", ["Summarise this video", "この動画を要約して", "two boxers fight in a ring"]
)
def test_with_nothing_to_go_on_the_frames_spread_and_avoid_blanks(indexed, query):
    picked = times(indexed(query, k=4))
    assert [int(time_s // 30) for time_s in picked] == [0, 1, 2, 3]
    assert not any(70 <= time_s < 80 for time_s in picked)


def test_a_fixed_text_weight_chooses_the_branch(indexed):
    query = "A rocket stands ready when he says 'born in Lisbon'."
    assert 110 <= best_time(indexed(query, text_weight=0)) < 120
    assert 50 <= best_time(indexed(query, text_weight=1)) <= 53


def test_the_detector_serves_targets(indexed):
    reply = indexed("What is it doing?", targets=["spoon"], k=2)
    assert 80 <= best_time(reply) < 90
    assert reply.stats.weights["objects"] > 0.5


@pytest.mark.parametrize("subtitled", [True, False])
def test_only_the_first_question_on_a_stored_video_embeds_frames(stack, story, subtitled):
    stack.client.add(story[0], subtitles=story[1] if subtitled else None, index=False)
    first = stack.client.keyframes("story", "a tabby cat", k=2)
    assert 30 <= best_time(first) < 40
    assert first.stats.subtitles == ("file" if subtitled else "none")
    assert 0 < first.stats.frames_examined < 60

    embedded = stack.keyframes.count("frames_embedded")
    second = stack.client.keyframes("story", "a cup of coffee", k=2)
    assert 80 <= best_time(second) < 90
    assert (second.stats.frames_examined, second.stats.stop_reason) == (0, "covered")
    assert stack.keyframes.count("frames_embedded") == embedded
    assert stack.client.keyframes("story", "a tabby cat", k=2).keyframes == first.keyframes


def test_a_quotation_spares_a_stored_video_the_sweep(single, story):
    single.client.add(story[0], subtitles=story[1], index=False)
    reply = single.client.keyframes(
        "story", "A cup of coffee is shown as he says 'look at this one closely'."
    )
    assert 83 <= best_time(reply) <= 86
    assert reply.stats.frames_examined <= 4
    assert reply.stats.stop_reason == "decisive"


def test_the_loop_keeps_to_its_budget_and_its_seed(single, story):
    replies = []
    for _ in range(2):
        single.client.add(story[0], index=False)
        replies.append(single.client.keyframes("story", "something small and round", budget=20, seed=7))
        single.client.delete("story")
    assert (replies[0].stats.frames_examined, replies[0].stats.stop_reason) == (20, "budget")
    assert replies[0].stats.rounds > 1
    assert replies[0].keyframes == replies[1].keyframes


def test_a_one_off_upload_adds_nothing_to_the_library(stack, samples, story):
    reply = stack.client.keyframes(story[0], "when he says 'born in Lisbon'", subtitles=story[1], k=2)
    assert 50 <= best_time(reply) <= 53
    image = Image.open(io.BytesIO(stack.client.image(reply.keyframes[0].image_url)))
    assert (image.format, image.size) == ("JPEG", (640, 360))
    assert [video.id for video in stack.client.videos()] == list(samples)
    assert stack.http.get(f"/videos/{reply.video.id}").status_code == 404


@pytest.mark.parametrize("preset", ["auto", "uniform", "paper"])
@pytest.mark.parametrize(("k", "expected"), [(3, [3]), (8, [5])])
def test_k_different_frames_or_all_there_are(single, tmp_path, preset, k, expected):
    video = film(tmp_path / "a.mp4", ("coins.png", 1.25))
    targets = ["coin"] if preset == "paper" else None
    reply = single.client.keyframes(video, "coins", k=k, preset=preset, targets=targets, budget=1)
    assert [len({frame.frame_index for frame in reply.keyframes})] == [len(reply.keyframes)] == expected


def test_a_video_that_is_all_black_still_gives_frames(single, tmp_path):
    single.client.wait(single.client.add(film(tmp_path / "night.mp4", ("black", 20))).id)
    assert len(single.client.keyframes("night", "a cat", k=4).keyframes) == 4
    assert single.client.search("a cat").results[-1].video_id == "night"


def test_uniform_spaces_frames_evenly(stack):
    assert times(stack.client.keyframes("spaceflight", "anything", k=3, preset="uniform")) == [5, 15, 25]


def test_the_paper_preset_names_objects_and_finds_them(single):
    reply = single.client.keyframes("slow-morning", "What colour is the cat?", k=2, preset="paper")
    assert "cat" in reply.stats.targets
    assert all(time_s >= 10 for time_s in times(reply))


def test_the_paper_preset_stops_when_all_is_found_or_the_budget_is_spent(single):
    found = single.client.keyframes("slow-morning", "the kettle", preset="paper", targets=["coffee cup"], k=1)
    assert found.stats.stop_reason == "all_found"
    assert found.stats.matched_cue.text == "Sunday starts when the kettle boils."
    assert best_time(found) < 10

    missing = single.client.keyframes("spaceflight", "zebra", preset="paper", targets=["zebra"], budget=20)
    assert (missing.stats.stop_reason, missing.stats.rounds, missing.stats.frames_examined) == (
        "budget",
        2,
        20,
    )


@pytest.mark.parametrize(
    ("language", "query"),
    [
        ("en", "Wo fragt jemand, ob er verletzt ist?"),
        ("en", "怪我をしていないか尋ねる場面"),
        ("ja", "ケガはないか"),
        ("ru", "Где спрашивают, не ранен ли он?"),
        ("sv", "när han frågar om han är skadad"),
    ],
)
def test_questions_and_subtitles_in_other_languages(single, data_dir, tmp_path, language, query):
    subtitles = data_dir / f"subtitles/elephants_dream/captions.{language}.vtt"
    reply = single.client.keyframes(film(tmp_path / "a.mp4", ("black", 560)), query, subtitles=subtitles, k=2)
    assert any(46 <= time_s <= 51 for time_s in times(reply))


def test_speech_is_transcribed_for_both_endpoints(single, program, tmp_path):
    program("espeak-ng")
    spoken = synthesised("The password for the garage is hidden under the blue flower pot.", "en").samples
    video = with_sound(tmp_path / "memo.mp4", film(tmp_path / "silent.mp4", ("moon.png", 20)), spoken)

    single.client.add(video, index=False)
    assert single.client.keyframes("memo", "Where is the password?", budget=0).stats.subtitles == "none"
    reply = single.client.keyframes("memo", "Where is the password?", transcribe=True, k=1, budget=0)
    assert (reply.stats.subtitles, best_time(reply) < 5) == ("transcript", True)

    single.client.update("memo", index=True)
    assert single.client.wait("memo", transcript=True, timeout_s=600).subtitles == "transcript"
    best = single.client.search("where the garage password is hidden").results[0]
    assert (best.video_id, best.matched) == ("memo", "speech")

    assert single.client.update("memo", language="en").subtitles == "none"
    assert single.client.wait("memo", transcript=True, timeout_s=600).subtitles == "transcript"


def test_the_picture_is_searchable_before_the_transcript(single, data_dir):
    video = single.client.wait(single.client.add(data_dir / "videos/friday.mp4").id)
    assert (video.status, video.transcribing, video.subtitles) == ("ready", True, "none")
    assert single.client.search("a woman in a hat").results[0].video_id == "friday"
    single.client.wait("friday", transcript=True, timeout_s=600)
    assert "universe" in single.client.search("the lord of the universe").results[0].subtitle


def test_a_range_keeps_the_search_and_every_time_inside_it(indexed):
    quoted = "when he says 'now look at this one closely'"
    for start_s, end_s, said_s in ((20, 60, 33), (60, None, 83)):
        reply = indexed(quoted, k=4, start_s=start_s, end_s=end_s, curves=True)
        assert said_s <= best_time(reply) <= said_s + 3
        assert reply.stats.matched_cue.start_s == said_s
        assert all(start_s <= time_s <= (end_s or 120) for time_s in times(reply) + reply.curves.time_s)
        assert [frame.frame_index for frame in reply.keyframes] == [4 * time_s for time_s in times(reply)]
    # Each edge cuts through a shot, whose only vector may be of a frame outside.
    for start_s, end_s in ((39, 69), (5, 31)):
        reply = indexed("a cat", k=1, start_s=start_s, end_s=end_s)
        assert max(30, start_s) <= best_time(reply) < min(40, end_s)
        assert reply.stats.frames_examined == 0


def test_a_range_of_a_file_is_all_that_is_examined(single, tmp_path):
    video = film(
        tmp_path / "v.mp4", ("chelsea.png", 20), ("grass.png", 2), ("chelsea.png", 1), ("grass.png", 9)
    )
    reply = single.client.keyframes(video, "a cat", k=1, start_s=20, end_s=24)
    assert 22 <= best_time(reply) < 23
    assert reply.stats.frames_examined <= 16


def test_a_range_with_few_frames_gives_those(single):
    def picked(**options):
        reply = single.client.keyframes("spaceflight", "a rocket", **options)
        return [frame.frame_index for frame in reply.keyframes]

    assert picked(preset="uniform", k=2, start_s=10, end_s=20) == [150, 210]
    assert picked(start_s=10, end_s=10.2) == [120, 121, 122]
    assert picked(start_s=10.01, end_s=10.02) == [120]
    assert picked(start_s=29.9, end_s=1e9) == [359]
    for bad in ({"start_s": 30}, {"start_s": 5, "end_s": 5}):
        with pytest.raises(InvalidRequestError, match="start_s"):
            picked(**bad)
