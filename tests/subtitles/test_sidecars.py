import pytest

from framescout.subtitles.languages import same_language
from framescout.subtitles.sidecars import find_sidecar


@pytest.mark.parametrize(
    "name", ["a.srt", "A.SRT", "a.de.vtt", "a.en-US.SRT", "a.mp4.srt", "a.eng.forced.srt", "a.English.ass"]
)
def test_usual_names_are_found(name):
    assert find_sidecar("a.mp4", ["a.mp4", "b.srt", name]) == name


@pytest.mark.parametrize(
    "name",
    ["a.part2.srt", "a.2.srt", "ab.srt", "a.chapters.en.vtt", "a.info.json", "a.json", "a.xml", "a.mkv.srt"],
)
def test_other_files_are_left(name):
    assert find_sidecar("a.mp4", ["a.mp4", name]) is None


def test_a_file_belongs_to_the_video_that_fits_it_best():
    names = ["a.mp4", "a.de.mp4", "a.de.srt", "B.mp4", "b.mp4", "B.srt"]
    found = [find_sidecar(video, names) for video in ("a.mp4", "a.de.mp4", "b.mp4", "B.mp4")]
    assert found == [None, "a.de.srt", None, "B.srt"]


def test_dots_brackets_and_decomposed_accents_in_names():
    assert find_sidecar("Café [1].v2.mp4", ["Cafe\u0301 [1].v2.fr.srt"]) == "Cafe\u0301 [1].v2.fr.srt"


@pytest.mark.parametrize(
    ("names", "language", "best"),
    [
        (["a.srt", "a.ger.srt", "a.en.srt"], "de", "a.ger.srt"),
        (["a.srt", "a.de.srt"], "fr", "a.srt"),
        (["a.srt", "a.de.srt", "a.vtt"], None, "a.srt"),
        (["a.forced.srt", "a.de.forced.srt", "a.en.srt"], None, "a.en.srt"),
        (["a.de.forced.srt", "a.de.vtt"], "de", "a.de.vtt"),
        (["a.pt-BR.srt", "a.pt-PT.srt"], "pt_pt", "a.pt-PT.srt"),
        (["a.en.hi.srt", "a.hin.srt"], "hi", "a.hin.srt"),
        (["a.de.srt", "a.fr.default.srt"], None, "a.fr.default.srt"),
    ],
)
def test_the_choice_among_several(names, language, best):
    assert find_sidecar("a.mp4", names, language) == find_sidecar("a.mp4", names[::-1], language) == best


@pytest.mark.parametrize(
    ("a", "b"),
    [("de", "ger"), ("DEU", "de-DE"), ("German", "de_AT"), ("chi", "zh-Hans"), ("nob", "no"), ("iw", "he")],
)
def test_spellings_of_one_language(a, b):
    assert same_language(a, b)


@pytest.mark.parametrize(("a", "b"), [("de", "en"), ("und", "und"), ("", ""), ("é?", "é?"), ("x", "en")])
def test_different_or_unknown_languages(a, b):
    assert not same_language(a, b)
