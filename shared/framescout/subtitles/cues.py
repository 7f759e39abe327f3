"""The cue, and the clean-up that every track goes through whatever its source."""

import math
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median

MAX_SUBTITLE_BYTES = 32 * 2**20
_DEFAULT_DURATION_S = 5.0
# YouTube shows a finished line once more, for 10 ms, before it scrolls.
_FLASH_S = 0.02
# Animated signs repeat their text once a frame; nobody says a line this fast.
_FRAME_S = 0.1

# Normalising takes quadratic time over a run of accents, so it gets text in pieces.
_CHUNK = re.compile(r".{1,500}")
# Terminal colours, controls, direction marks and lone surrogates. Joiners stay: Persian and emoji need them.
_INVISIBLE = re.compile(
    r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u061c\u200b\u200e\u200f"
    r"\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff]"
)


@dataclass(frozen=True)
class Cue:
    """Words, and the time during which they are shown."""

    start_s: float
    end_s: float
    text: str


def tidy(cues: Iterable[Cue]) -> list[Cue]:
    """Return cues in time order, each one line of text with 0 <= start_s < end_s, to the millisecond.

    An end that is not after its start, or not finite, counts as missing. Leave the line breaks in the
    text that you pass: rolling captions are recognised by them.
    """
    cleaned = (_clean(cue) for cue in cues if math.isfinite(cue.start_s))
    ordered = sorted((cue for cue in cleaned if cue.text), key=lambda cue: cue.start_s)
    one_line = [replace(cue, text=cue.text.replace("\n", " ")) for cue in _unroll(ordered)]
    visible = [replace(cue, start_s=max(0.0, cue.start_s)) for cue in _fill_ends(one_line) if cue.end_s > 0]
    return _merge_copies(visible)


def _clean(cue: Cue) -> Cue:
    visible = _CHUNK.sub(lambda chunk: unicodedata.normalize("NFC", chunk[0]), _INVISIBLE.sub("", cue.text))
    lines = (" ".join(line.split()) for line in visible.splitlines())
    end_s = cue.end_s if math.isfinite(cue.end_s) else cue.start_s
    return Cue(round(cue.start_s, 3), round(end_s, 3), "\n".join(filter(None, lines)))


def _duration_s(cue: Cue) -> float:
    return cue.end_s - cue.start_s


def _is_flash(cue: Cue) -> bool:
    return 0 < _duration_s(cue) < _FLASH_S


def _fresh_text(previous: Cue, cue: Cue) -> str:
    """The cue's text, less the lines at its top that were at the bottom of the cue just before."""
    follows_on = _is_flash(previous) or cue.start_s - previous.end_s < _FRAME_S
    if follows_on:
        before, lines = previous.text.split("\n"), cue.text.split("\n")
        # A flash has closed its line, so the cue after it brings at least one new line, even an equal one.
        most = len(lines) - 1 if _is_flash(previous) and not _is_flash(cue) else len(lines)
        # Roll-up captions have four rows at most.
        for count in range(min(most, 4), 0, -1):
            if lines[:count] == before[-count:]:
                return "\n".join(lines[count:])
    return cue.text


def _unroll(cues: list[Cue]) -> list[Cue]:
    """Give each line of rolling captions once. The track as a whole decides, since dialogue repeats too."""
    steps = [(cue, _fresh_text(previous, cue)) for previous, cue in pairwise(cues)]
    scrolled = [fresh not in ("", cue.text) for cue, fresh in steps if "\n" in cue.text]
    rolling = 2 * sum(scrolled) > len(scrolled)
    unrolled = cues[:1]
    for cue, fresh in steps:
        if not fresh and _is_flash(cue):
            continue
        if not rolling:
            unrolled.append(cue)
        elif fresh:
            unrolled.append(replace(cue, text=fresh))
        else:
            unrolled[-1] = replace(unrolled[-1], end_s=max(unrolled[-1].end_s, cue.end_s))
    return unrolled


def _fill_ends(cues: list[Cue]) -> list[Cue]:
    """A cue with no end lasts as long as is usual in its track, or until the next one starts."""
    usual_s = median([_duration_s(cue) for cue in cues if _duration_s(cue) > 0] or [_DEFAULT_DURATION_S])
    starts = [*(cue.start_s for cue in cues), math.inf]

    def filled(cue: Cue) -> Cue:
        next_start_s = starts[bisect_right(starts, cue.start_s)]
        return replace(cue, end_s=round(min(cue.start_s + usual_s, next_start_s), 3))

    return [cue if _duration_s(cue) > 0 else filled(cue) for cue in cues]


def _merge_copies(cues: list[Cue]) -> list[Cue]:
    """Join the layers of one line, and the frames of one animated sign."""
    merged: list[Cue] = []
    latest_with_text: dict[str, int] = {}
    for cue in cues:
        index = latest_with_text.get(cue.text)
        if index is not None and _is_copy(merged[index], cue):
            merged[index] = replace(merged[index], end_s=max(merged[index].end_s, cue.end_s))
        else:
            latest_with_text[cue.text] = len(merged)
            merged.append(cue)
    return merged


def _is_copy(earlier: Cue, cue: Cue) -> bool:
    is_next_frame = _duration_s(cue) < _FRAME_S and cue.start_s - earlier.end_s < _FLASH_S
    return cue.start_s == earlier.start_s or is_next_frame
