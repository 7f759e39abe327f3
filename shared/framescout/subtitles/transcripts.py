"""JSON transcripts: Whisper's (OpenAI, transformers and whisper.cpp) and both of LongVideoBench's."""

import json
from statistics import median

from framescout.errors import UnreadableSubtitlesError
from framescout.subtitles.cues import Cue
from framescout.subtitles.markup import plain_text
from framescout.subtitles.timestamps import checked_seconds, clock_seconds, not_a_time

_LIST_KEYS = ("segments", "chunks", "transcription")
_REMEDY = 'Give a list of entries like {"start": 1.0, "end": 3.5, "text": "Hello"}, or Whisper\'s output.'
# Few lines take under 200 ms to say, and none takes 200 s.
_SURELY_MILLISECONDS = 200


def parse_transcript(text: str) -> list[Cue]:
    cues = [_cue(entry, f"entry {number}") for number, entry in enumerate(_entries(text), start=1)]
    if _counts_milliseconds(cues):
        raise UnreadableSubtitlesError("its times seem to be milliseconds. Give them in seconds.")
    return cues


def _entries(text: str) -> list[object]:
    try:
        # As floats, integers of any length are safe to read.
        document = json.loads(text, parse_int=float, strict=False)
    except json.JSONDecodeError as error:
        raise UnreadableSubtitlesError(
            f"its JSON is broken at line {error.lineno}, column {error.colno} ({error.msg}). "
            "Correct it, or export the file again."
        ) from error
    if isinstance(document, dict):
        document = next((document[key] for key in _LIST_KEYS if key in document), None)
    if not isinstance(document, list):
        raise UnreadableSubtitlesError(f"it is JSON, but not a timed transcript. {_REMEDY}")
    return document


def _cue(entry: object, where: str) -> Cue:
    match entry:
        case {"text": str(words)} | {"line": str(words)}:
            start, end = _times(entry, where)
        case _:
            raise UnreadableSubtitlesError(f'{where} has no string under "text" or "line". {_REMEDY}')
    start_s = _seconds(start, where)
    return Cue(start_s, start_s if end in (None, "") else _seconds(end, where), plain_text(words))


def _times(entry: object, where: str) -> tuple[object, object]:
    match entry:
        case (
            {"start": start, "end": end}
            | {"timestamp": [start, end]}
            | {"timestamps": {"from": start, "to": end}}
        ):
            return start, end
        case {"start": start, "duration": duration}:
            return start, _seconds(start, where) + _seconds(duration, where)
        case {"start": start} | {"timestamp": [start]}:
            return start, None
    raise UnreadableSubtitlesError(f"{where} has no start time. {_REMEDY}")


def _seconds(value: object, where: str) -> float:
    if isinstance(value, str):
        return clock_seconds(value, where)
    if isinstance(value, float):
        return checked_seconds(value, where)
    raise not_a_time(value, where)


def _counts_milliseconds(cues: list[Cue]) -> bool:
    return (
        len(cues) > 1
        and all(cue.start_s.is_integer() and cue.end_s.is_integer() for cue in cues)
        and median(cue.end_s - cue.start_s for cue in cues) > _SURELY_MILLISECONDS
    )
