from dataclasses import astuple

import pytest

from framescout.errors import UnreadableSubtitlesError
from framescout.subtitles.reading import read_subtitles


def read(path):
    return [astuple(cue) for cue in read_subtitles(path.read_bytes(), path.name)]


def test_every_way_of_saving_gives_the_same_cues(data_dir):
    made = data_dir / "subtitles/made"
    clean = read(made / "clean.srt")
    assert [row[:2] for row in clean] == [(1, 3.5), (4, 6.5), (7, 9.5)]
    assert [text for _, _, text in clean] == (made / "clean.srt").read_text("utf-8").splitlines()[2::4]
    for path in made.iterdir():
        assert read(path) == clean, path.name


def test_only_empty_files_and_those_with_untimed_words_are_refused(data_dir):
    refused = set()
    for path in (data_dir / "subtitles").glob("*/*"):
        try:
            read(path)
        except UnreadableSubtitlesError:
            refused.add(path.stem)
    empty = {"empty", "no_captions", "subtitle_with_attached_images_aegisub"}
    assert refused == empty | {"missing_timeframe", "subrip_typical_missing_timecode"}


def test_a_film_loses_no_cue_in_any_script(data_dir):
    for path in (data_dir / "subtitles/elephants_dream").iterdir():
        assert len(read(path)) == path.read_bytes().count(b"-->"), path.name


@pytest.mark.parametrize(
    ("name", "count", "last_times"),
    [
        ("androidx/ssa_overlapping_timecodes.ass", 7, (13.22, 14.22)),
        ("androidx/ssa_typical_utf16be.ass", 3, (4.56, 8.9)),
        ("androidx/subrip_typical_negative_timestamps.srt", 2, (7204.567, 7208.901)),
        ("androidx/subrip_typical_with_tags.srt", 14, (24.567, 24.901)),
        ("androidx/ttml_frame_rate.xml", 2, (1001, 2002)),
        ("androidx/ttml_inherit_begin_from_div.xml", 6, (300, 302)),
        ("pysubs2/ttml_example_apple.ttml", 38, (227.741, 230.693)),
        ("webvtt-py/youtube_dl.vtt", 3, (304.08, 305.4)),
    ],
)
def test_awkward_times(data_dir, name, count, last_times):
    rows = read(data_dir / "subtitles" / name)
    assert (len(rows), rows[-1][:2]) == (count, last_times)


def test_ttml_ruby_is_left_out(data_dir):
    rows = read(data_dir / "subtitles/androidx/ttml_rubies.xml")
    assert not any("rubies" in text or "alt-text" in text for _, _, text in rows)
