import numpy as np
import pytest
from PIL import Image, ImageDraw

from framescout_cli.samples import picture
from framescout_retrieval.ingest.picking import MAX_GAP_S, pick

SIDE = 224


def small(image):
    return np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BILINEAR))


def panning(name, seconds):
    whole = picture(name)
    return [small(whole.crop((3 * step, 0, 3 * step + 560, 360))) for step in range(2 * seconds)]


def slide(words, seconds, speaker=False):
    page = Image.new("RGB", (1280, 720), "white")
    ImageDraw.Draw(page).text((80, 60), "Results of the trial", font_size=56, fill="navy")
    ImageDraw.Draw(page).text((80, 300), words, font_size=36, fill="black")
    frames = np.stack([small(page)] * (2 * seconds))
    if speaker:
        frames[:, -50:, -50:] = np.random.default_rng(len(words)).integers(0, 256, (len(frames), 50, 50, 3))
    return list(frames)


def picked(frames):
    return pick(np.stack(frames), np.arange(len(frames)) / 2 + 0.25, len(frames) / 2)


def test_each_shot_gets_a_frame_and_the_borders_are_its_cuts():
    picks = picked(panning("coffee.png", 6) + panning("rocket.jpg", 2) + panning("chelsea.png", 5))
    assert {0, 12, 16} <= {one.first_sample for one in picks}
    assert len(picks) <= 5


@pytest.mark.parametrize("speaker", [False, True])
def test_slides_that_differ_by_a_word_are_no_duplicates(speaker):
    words = ["Sales went up", "Sales went down", "Costs went down"]
    picks = picked([frame for line in words for frame in slide(line, 4, speaker)])
    assert [(one.first_sample, one.same_as) for one in picks] == [(0, None), (8, None), (16, None)]


def test_a_slide_that_comes_back_shares_its_vector():
    first, _, again = picked(slide("One", 4) + slide("Another", 4) + slide("One", 4))
    assert (again.first_sample, again.same_as) == (16, first.sample)


def test_a_still_picture_is_covered_throughout_but_embedded_once():
    picks = picked([small(picture("moon.png"))] * 240)
    assert np.diff([0, *(one.sample for one in picks), 240]).max() / 2 <= MAX_GAP_S
    assert sum(one.same_as is None for one in picks) == 1


def test_a_blank_is_marked_and_a_flash_of_black_is_not_picked():
    black = np.zeros((SIDE, SIDE, 3), np.uint8)
    shot = panning("coffee.png", 6)
    picks = picked([black, *shot[1:], *[black] * 8, *shot])
    assert {12, 20} <= {one.first_sample for one in picks}
    assert picks[0].sample != 0
