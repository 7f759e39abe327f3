import json
from dataclasses import astuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from framescout.errors import UnreadableSubtitlesError
from framescout.subtitles.reading import read_subtitles

EXPECTED = [(1, 3.5, "Hello, you"), (4, 6.5, "42")]
SRT = "1\n00:00:01,000 --> 00:00:03,500\nHello,\nyou\n\n2\n00:00:04,000 --> 00:00:06,500\n42\n"


def ttml(body, attributes=""):
    return (
        '<tt xmlns="http://www.w3.org/2006/10/ttaf1" xmlns:ttp="http://www.w3.org/ns/ttml#parameter" '
        f"{attributes}><body>{body}</body></tt>"
    )


SAMPLES = {
    "srt": SRT,
    "srt without blank lines": SRT.replace("\n\n", "\n"),
    "srt double spaced": SRT.replace("\n", "\n\n"),
    "srt with a title": "My film\n\n" + SRT,
    "srt cut short": SRT + "\n3\n",
    "srt with coordinates": SRT.replace("500\n", "500  X1:40 X2:600 Y1:20 Y2:50\n"),
    "srt typed by hand": "0:01 -> 0:03.5 Hello, you\n\n00:00:04:000–>00:00:06:500\n42",
    "vtt": "WEBVTT\n\nSTYLE\n::cue {}\n\nintro\n00:01.000 --> 00:03.500 line:0\n<v Al>Hello, you\n\n"
    "NOTE to\nself\n\nanswer\n00:04.000 --> 00:06.500\n42\n\nNOTE end",
    "sbv": "0:00:01.000,0:00:03.500\nHello,\nyou\n\n0:00:04.000,0:00:06.500\n42\n",
    "ass": "[Script Info]\n[Events]\nFormat: End, Start, Text\nComment: 0:00:02.00,0:00:01.00,no\n"
    "Dialogue: 0:00:03.50,0:00:01.00,{\\i1}Hello,{note}\\Nyou\nDialogue: 0:00:06.50,0:00:04.00,42\n",
    "ssa": "[Events]\nDialogue: Marked=0,0:00:01.00,0:00:03.50,A,,0,0,0,,Hello, you\n"
    "Dialogue: Marked=0,0:00:04.00,0:00:06.50,A,,0,0,0,,42\n",
    "ttml nested": ttml(
        '<div begin="1s"><p dur="2500ms">Hello,<br/>you</p><p begin="3s" end="5.5s">42</p></div>'
    ),
    "ttml frames and ticks": ttml(
        '<p begin="24f" end="00:00:03:12">Hello, you</p><p><span begin="40t" end="65t">42</span></p>',
        'ttp:frameRate="24" ttp:tickRate="10"',
    ),
    "ttml sequence": ttml(
        '<div timeContainer="seq"><p begin="1s" dur="2.5s">Hello, you</p>'
        '<p begin="0.5s" end="3s">42</p></div>'
    ),
    "whisper": '{"segments": [{"start": 1, "end": 3.5, "text": " Hello, you"}, {"start": 4, "text": "42"}]}',
    "transformers": '{"chunks": [{"timestamp": [1, 3.5], "text": "Hello, you"},'
    '{"timestamp": [4, null], "text": "42"}]}',
    "whisper.cpp": '{"transcription": [{"timestamps": {"from": "00:00:01,000", "to": "00:00:03,500"},'
    '"text": "Hello, you"}, {"timestamps": {"from": "00:00:04,000", "to": "00:00:06,500"}, "text": "42"}]}',
    "lines": '[{"start": "00:00:01.000", "end": "00:00:03.500", "line": "Hello, you"},'
    '{"start": "4", "duration": 2.5, "line": "42"}]',
}


def read(content, **options):
    data = content.encode() if isinstance(content, str) else content
    return [astuple(cue) for cue in read_subtitles(data, "blob", **options)]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("sample", SAMPLES)
def test_the_content_decides_the_format(sample, newline):
    assert read(SAMPLES[sample].replace("\n", newline)) == EXPECTED


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        *((name, "Grüße 😛") for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "utf-32-le")),
        ("cp1252", "Ça coûte 12 € à Noël, déjà."),
        ("cp1250", "Příliš žluťoučký kůň úpěl ďábelské ódy, že ano."),
        ("iso8859-2", "Proszę, już się śpieszę. Są tu wszyscy, którzy chcą iść do domu."),
        ("cp1251", "Слева мы видим, что всё в полном порядке."),
        ("cp932", "左に見えるのは首刈り機、すべて安全だ。"),
    ],
)
def test_encodings(encoding, words):
    assert read(SRT.replace("42", words).encode(encoding))[1][2] == words


def test_an_accent_late_in_a_long_file():
    text = SRT.replace("you", "you " * 60_000).replace("42", "déjà vu")
    assert read(text)[1][2] == "déjà vu"


def test_the_offset_moves_and_clips():
    assert read(SRT, offset_s=0.1) == [(1.1, 3.6, "Hello, you"), (4.1, 6.6, "42")]
    assert read(SRT, offset_s=-5) == [(0, 1.5, "42")]


def test_a_missing_end_is_filled():
    assert read(SRT.replace(" 00:00:06,500", "")) == EXPECTED


def test_an_empty_cue_does_not_take_the_next_counter_for_words():
    assert read("WEBVTT\n\n00:00.000 --> 00:01.000\n" + SRT) == EXPECTED


def test_escaped_tags_in_ttml_stay_text():
    assert read(ttml('<p begin="1s" end="2s">&lt;i&gt; &amp;amp;</p>')) == [(1, 2, "<i> &amp;")]


def test_ntsc_timecodes_run_slow():
    rates = 'ttp:timeBase="smpte" ttp:frameRate="30" ttp:frameRateMultiplier="1000 1001"'
    assert read(ttml('<p begin="01:00:00:00" dur="1s">a</p>', rates)) == [(3603.6, 3604.6, "a")]


REFUSED = [
    ("", "is empty"),
    ("WEBVTT\n", "no cue"),
    ("Just some words.", "no timed lines"),
    (b"PK\x03\x04" + bytes(range(256)), "not text"),
    (SRT.encode("utf-16")[:-1], "damaged"),
    (SRT.replace("00:00:01,000 --> 00:00:03,500\n", ""), "line 2, 'Hello,', has no times"),
    (SRT + "\n3\nLost\n", "line 11, 'Lost', has no times"),
    ("WEBVTT\n\n00:01.000 --> 00:02.000\na\n\nLost\n", "line 6, 'Lost', has no times"),
    (SRT.replace("00:00:04,000", "00:00:O4,000"), "line 7 has '00:00:O4,000'"),
    (SRT.replace("00:00:04,000", ""), "line 7 has ''"),
    (SRT.replace("-->", "--", 1), "line 2 has damaged times"),
    (SRT.replace("00:00:04", "9" * 5000 + ":00:04"), "line 7 has a time that is not within"),
    ("[Events]\nDialogue: 0,0:00:01.00", "line 2 has 2 of the 10 fields"),
    ('{"title": "a"}', "not a timed transcript"),
    ('[{"start": 1, "text": "a"', "JSON is broken at line 1"),
    ('[{"start": NaN, "text": "a"}]', "entry 1 has a time"),
    ('[{"start": 1, "end": 1e999, "text": "a"}]', "entry 1 has a time"),
    ('[{"start": true, "text": "a"}]', "entry 1 has True"),
    ('[{"text": "a"}]', "entry 1 has no start"),
    ('[{"start": 1}]', "entry 1 has no string"),
    ('[{"start": 0, "end": 900, "text": "a"}, {"start": 900, "end": 2500, "text": "b"}]', "milliseconds"),
    ("[" * 100_000, "nested too deeply"),
    (ttml("<div>" * 5000 + "</div>" * 5000), "nested too deeply"),
    ('<!DOCTYPE tt [<!ENTITY a "b">]><tt>&a;</tt>', "XML entities"),
    ('<?xml version="1.0"?><camera/>', "not TTML"),
    (ttml("<p>"), "XML is broken"),
    (ttml("<p>Lost</p>"), "'Lost' has no times"),
    (ttml("", 'ttp:frameRate="0"'), "frame or tick rate"),
]


@pytest.mark.parametrize(("content", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_a_refusal_names_the_file_and_the_cause(content, cause):
    with pytest.raises(UnreadableSubtitlesError, match=f"'blob': .*{cause}"):
        read(content)


@pytest.mark.parametrize("offset_s", [-60, float("nan"), float("inf")])
def test_a_wrong_offset_is_named(offset_s):
    with pytest.raises(UnreadableSubtitlesError, match="offset"):
        read(SRT, offset_s=offset_s)


def clock(ms):
    return f"{ms // 3_600_000}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02}.{ms % 1000:03}"


WRITERS = {
    "srt": lambda rows: "".join(f"7\n{clock(a)} --> {clock(b)}\n{words}\n\n" for a, b, words in rows),
    "sbv": lambda rows: "".join(f"{clock(a)},{clock(b)}\n{words}\n\n" for a, b, words in rows),
    "ttml": lambda rows: ttml("".join(f'<p begin="{a}ms" end="{b}ms">{words}</p>' for a, b, words in rows)),
    "json": lambda rows: json.dumps([{"start": clock(a), "end": clock(b), "line": w} for a, b, w in rows]),
}
spans = st.tuples(st.integers(0, 43_200_000), st.integers(100, 9000), st.text("aé猫7,?", min_size=1))


@given(st.lists(spans, min_size=1, unique_by=lambda span: span[0]), st.sampled_from(list(WRITERS)))
def test_what_is_written_is_read_back(spans, writer):
    rows = [(start, start + duration, words) for start, duration, words in spans]
    assert read(WRITERS[writer](rows)) == [(a / 1000, b / 1000, words) for a, b, words in sorted(rows)]


@given(
    st.sampled_from(list(SAMPLES.values())), st.integers(0, 250), st.integers(0, 30), st.binary(max_size=4)
)
def test_a_damaged_file_gives_cues_or_the_one_error(sample, position, lost, noise):
    data = sample.encode()
    try:
        rows = read(data[:position] + noise + data[position + lost :])
    except UnreadableSubtitlesError:
        return
    assert rows
    assert all(0 <= start_s < end_s and text for start_s, end_s, text in rows)
