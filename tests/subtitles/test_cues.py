import math
from dataclasses import astuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from framescout.subtitles.cues import Cue, tidy


def tidied(*rows):
    return [astuple(cue) for cue in tidy(Cue(*row) for row in rows)]


def test_sorts_by_start_and_keeps_the_order_of_ties():
    assert tidied((5, 9, "b"), (5, 6, "a"), (1, 7, "c")) == [(1, 7, "c"), (5, 9, "b"), (5, 6, "a")]


def test_text_becomes_one_line_of_visible_characters():
    assert tidied((0, 1, " a\x00\x1b[32m\u202e\ud800 \t b\r\ncafe\u0301\xa0"), (2, 3, "\u200b\n")) == [
        (0, 1, "a b café")
    ]


def test_joiners_stay():
    assert tidied((0, 1, "می\u200cروم")) == [(0, 1, "می\u200cروم")]


def test_cues_before_zero_are_clipped_or_dropped():
    assert tidied((-5, 0, "gone"), (-1, 2, "clipped"), (math.nan, 2, "nowhere")) == [(0, 2, "clipped")]


@pytest.mark.parametrize("end_s", [10, 3, math.nan, math.inf])
def test_a_missing_end_takes_the_usual_duration(end_s):
    assert tidied((0, 2, "a"), (10, end_s, "b")) == [(0, 2, "a"), (10, 12, "b")]


def test_a_missing_end_stops_at_the_next_cue():
    assert tidied((0, 0, "a"), (0, 0, "b"), (1, 1, "c")) == [(0, 1, "a"), (0, 1, "b"), (1, 6, "c")]


def test_layers_and_animation_frames_merge():
    assert tidied((1, 2, "a"), (1, 2, "b"), (1, 3, "a")) == [(1, 3, "a"), (1, 2, "b")]
    assert tidied((1, 1.04, "EXIT"), (1.04, 1.08, "EXIT"), (1.08, 1.12, "EXIT")) == [(1, 1.12, "EXIT")]


def test_rolling_captions_keep_a_line_that_is_said_twice():
    rolling = [(0, 2, "go"), (2, 2.01, "go"), (2.01, 4, "go\ngo"), (4, 4.01, "go"), (4.01, 6, "go\nnow")]
    after_a_pause = [(6, 6.01, "now"), (20, 22, "now")]
    assert tidied(*rolling, *after_a_pause) == [
        (0, 2, "go"),
        (2.01, 4, "go"),
        (4.01, 6, "now"),
        (20, 22, "now"),
    ]


def test_three_row_roll_up_gives_each_line_once():
    rows = tidied((0, 1, "a"), (1, 2, "a\nb"), (2, 3, "a\nb\nc"), (3, 4, "b\nc\nd"))
    assert rows == [(0, 1, "a"), (1, 2, "b"), (2, 3, "c"), (3, 4, "d")]


def test_dialogue_that_repeats_is_not_taken_for_rolling():
    rows = tidied((0, 1, "Run!"), (1, 2, "Run!"), (2, 3, "Run!\nThey're here."), (3, 4, "Who is\nhere?"))
    assert [text for _, _, text in rows] == ["Run!", "Run!", "Run! They're here.", "Who is here?"]


times = st.floats(-10, 10) | st.sampled_from([math.nan, math.inf])


@given(st.lists(st.builds(Cue, times, times, st.text() | st.text("ab\n", max_size=4))))
def test_any_track_comes_out_ordered_and_well_formed(cues):
    result = tidy(cues)
    assert [cue.start_s for cue in result] == sorted(cue.start_s for cue in result)
    for cue in result:
        assert 0 <= cue.start_s < cue.end_s < math.inf
        assert cue.text == " ".join(cue.text.split()) != ""
