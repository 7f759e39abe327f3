"""From the bytes of a subtitle file to its cues."""

import re
from collections.abc import Callable, Iterable

from framescout.errors import InvalidRequestError, UnreadableSubtitlesError
from framescout.subtitles.block_formats import ARROW_TIMES, SBV_TIMES, parse_sbv, parse_srt, parse_webvtt
from framescout.subtitles.cues import Cue, tidy
from framescout.subtitles.substation import parse_substation
from framescout.subtitles.timestamps import checked_seconds
from framescout.subtitles.transcripts import parse_transcript
from framescout.subtitles.ttml import parse_ttml
from framescout.text import decode_text

_Parser = Callable[[str], Iterable[Cue]]

# The first match wins: how a file opens is surer than a line inside it, which may be quoted speech.
_SIGNATURES: list[tuple[re.Pattern[str], _Parser]] = [
    (re.compile(r"\A\s*WEBVTT", re.IGNORECASE), parse_webvtt),
    (re.compile(r'\A\s*(?:\{\s*["}]|\[\s*[\[\]{])'), parse_transcript),
    (re.compile(r"\A\s*<(?:[?!]|(?:\w+:)?tt\b)"), parse_ttml),
    (re.compile(r"^ *\[(?:Script Info|Events)\] *$", re.IGNORECASE | re.MULTILINE), parse_substation),
    (ARROW_TIMES, parse_srt),
    (SBV_TIMES, parse_sbv),
]


def read_subtitles(data: bytes, name: str, *, offset_s: float = 0.0) -> list[Cue]:
    """Read SRT, WebVTT, ASS/SSA, TTML, SBV or a JSON transcript, and add `offset_s` to every time.

    The content decides the format and the encoding; `name` only appears in errors. Returns at least one
    cue, or raises UnreadableSubtitlesError.
    """
    try:
        return _shifted(_parse(decode_text(data)), checked_seconds(offset_s, "the offset"))
    except InvalidRequestError as error:
        raise UnreadableSubtitlesError(f"Cannot read the subtitles {name!r}: {error}") from error


def _parse(text: str) -> list[Cue]:
    if not text.strip():
        raise UnreadableSubtitlesError("the file is empty. Export it again, or leave it out.")
    parse = next((parser for signature, parser in _SIGNATURES if signature.search(text)), None)
    if parse is None:
        raise UnreadableSubtitlesError(
            "it has no timed lines in a known format. "
            "Give SRT, WebVTT, ASS/SSA, TTML, SBV, or the JSON of Whisper or LongVideoBench."
        )
    try:
        return list(parse(text))
    except RecursionError as error:
        raise UnreadableSubtitlesError("it is nested too deeply. Convert it to SRT or WebVTT.") from error


def _shifted(cues: list[Cue], offset_s: float) -> list[Cue]:
    if shifted := tidy(Cue(cue.start_s + offset_s, cue.end_s + offset_s, cue.text) for cue in cues):
        return shifted
    if any(cue.text.strip() and cue.start_s + offset_s < 0 for cue in cues):
        raise UnreadableSubtitlesError(
            f"with an offset of {offset_s:g} s, every cue ends before the video starts. "
            "Correct the offset or the times."
        )
    raise UnreadableSubtitlesError("it has no cue with words in it. Export it again, or leave it out.")
