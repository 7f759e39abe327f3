import pytest

from framescout_keyframes.asking.library import frames_for_best
from framescout_keyframes.asking.prompts import SUBTITLE_CHARACTERS, Exhibit, chosen, prompt

CHOICES = ["a dog", "red", "dark red", "猫"]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Answer: B", 1),
        ("b", 1),
        ("The answer is B because it is red.", 1),
        ("B - a kitten", 1),
        ("Option A: no. Option B: yes. Answer: B", 1),
        ("Dog.", 0),
        ("**C**", 2),
        ("D. 猫", 3),
        ("The best answer is (A).", 0),
        ("It must be (B), I think", 1),
        ("A dark red coat.", 2),
        ("Answer: A red one", 1),
        ("是猫。", 3),
        ("A bird, covered in feathers.", None),
        ("Either a dog or something red.", None),
        ("Answer: E", None),
        ("", None),
    ],
)
def test_the_choice_is_read_from_a_letter_or_from_its_words(reply, expected):
    assert chosen(reply, CHOICES) == expected


def test_the_prompt_gives_each_frame_its_time_and_says_no_line_twice():
    exhibits = [Exhibit("a.mp4", 61, "Hello."), Exhibit("a.mp4", 62, "Hello."), Exhibit("b.mp4", 3, None)]
    lines = prompt("Who?", ["me", "you"], exhibits).splitlines()
    assert lines[1:4] == [
        'Frame 1 from a.mp4 at 1:01.0, subtitles: "Hello."',
        "Frame 2 from a.mp4 at 1:02.0",
        "Frame 3 from b.mp4 at 0:03.0",
    ]
    assert {"Question: Who?", "A. me", "B. you"} < set(lines)


def test_long_subtitles_cannot_fill_the_context():
    exhibits = [Exhibit("a.mp4", n, f"{n} " * 50_000) for n in range(4)]
    assert len(prompt("Who?", [], exhibits)) < SUBTITLE_CHARACTERS + 500


@pytest.mark.parametrize(("scores", "frames"), [([0.9, 0.1], 4), ([0.5, 0.45, 0.4], 2), ([0, 0], 2)])
def test_frames_are_shared_by_score(scores, frames):
    assert frames_for_best(scores, 4) == frames
