import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from framescout.subtitles.cues import Cue
from framescout.subtitles.reading import read_subtitles
from framescout_keyframes.auto import wording
from framescout_keyframes.auto.alignment import WordIndex
from framescout_keyframes.auto.quotes import find_quotes

TIMES_S = np.arange(0.25, 600, 0.5)
TRACK = WordIndex(
    [
        Cue(10, 12, "We can't cross the river"),
        Cue(12, 14, "until the ferry has been repaired."),
        Cue(30, 32, "Mind the gap, please."),
        Cue(50, 52, "Das Café öffnet erst am späten Nachmittag."),
        Cue(70, 72, "Mind the gap, please."),
        Cue(90, 92, "今日は天気がとても良いので散歩に行きます"),
    ]
)


def likeliest_s(question, index=TRACK):
    [quote] = [quote for quote in find_quotes(question, index) if quote.is_sure]
    return TIMES_S[quote.belief(TIMES_S).argmax()]


@pytest.mark.parametrize(
    ("question", "start_s", "end_s"),
    [
        ("When he says 'cross the river until the ferry'", 11, 13),
        ("we cant cross the river until the ferry has", 10, 14),
        ("he says 'cross river until ferry has been fixed'", 11, 14),
        ("he says 'until the old fery has been repared'", 12, 14),
        ('she says "ferry"', 12, 13),
        ("DAS CAFE OFFNET ERST AM SPATEN NACHMITTAG", 50, 52),
        ("天気がとても良いので散歩と言う場面", 90, 92),
    ],
)
def test_quotations_are_found(question, start_s, end_s):
    assert start_s <= likeliest_s(question) <= end_s


@pytest.mark.parametrize(("word", "start_s", "end_s"), [("after", 14, 40), ("before", 0, 12.6)])
def test_before_and_after_move_the_belief(word, start_s, end_s):
    [quote] = find_quotes(f"What happens {word} he says 'has been repaired'?", TRACK)
    assert quote.belief(TIMES_S)[(start_s < TIMES_S) & (end_s > TIMES_S)].sum() > 0.75


def test_a_phrase_that_recurs_shares_the_belief():
    [quote] = find_quotes("when they say 'mind the gap'", TRACK)
    belief = quote.belief(TIMES_S)
    assert belief[(TIMES_S > 28) & (TIMES_S < 34)].sum() == pytest.approx(0.5, abs=0.01)
    assert belief[(TIMES_S > 68) & (TIMES_S < 74)].sum() == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    "question",
    [
        "a ferry on the river",
        "a sign that says 'until the ferry has been repaired'",
        "he says 'good night all'",
    ],
)
def test_a_few_shared_words_are_no_quotation(question):
    assert all(not quote.is_sure for quote in find_quotes(question, TRACK))


def test_a_track_with_no_words_has_no_quotations():
    assert find_quotes("he says 'la la la'", WordIndex([Cue(0, 1, "♪")])) == []


@pytest.mark.parametrize("language", ["en", "ja", "ru", "sv", "ar"])
def test_long_lines_of_a_film_are_found_in_every_script(data_dir, language):
    path = data_dir / f"subtitles/elephants_dream/captions.{language}.vtt"
    cues = read_subtitles(path.read_bytes(), path.name)
    for cue in sorted(cues, key=lambda cue: -len(cue.text))[:5]:
        assert cue.start_s <= likeliest_s(cue.text, WordIndex(cues)) <= cue.end_s


@given(
    st.lists(st.sampled_from([*"'\"「」,.?: ", " says ", " after ", "mind the gap", "天気", " and a "])).map(
        "".join
    )
)
def test_any_question_can_be_read(question):
    quotes = find_quotes(question, TRACK)
    for quote in quotes:
        assert quote.belief(TIMES_S).sum() == pytest.approx(1)
    spans = [*wording.marked_quotes(question), *(quote.span for quote in quotes)]
    assert all(wording.scenes(wording.without_speech(question, spans)))
