"""Reads the clock times that all subtitle formats share."""

import re

from framescout.errors import UnreadableSubtitlesError

_LATEST_S = 1000 * 3600

# The second form is a slip of some editors, which put a colon before the fraction: 0:00:04:56.
_CLOCK = re.compile(r"(-?)(?:(\d+(?::\d+){0,2})(?:[.,](\d+))?|(\d+:\d+:\d+):(\d+))")


def clock_seconds(clock: str, where: str) -> float:
    """Read [[hours:]minutes:]seconds[.fraction]. `where` names the place for an error, such as "line 7"."""
    match = _CLOCK.fullmatch(clock.strip())
    if not match:
        raise not_a_time(clock, where)
    seconds = 0.0
    for part in (match[2] or match[4]).split(":"):
        seconds = seconds * 60 + float(part)
    seconds += float(f"0.{match[3] or match[5] or 0}")
    return checked_seconds(-seconds if match[1] else seconds, where)


def checked_seconds(seconds: float, where: str) -> float:
    if not abs(seconds) <= _LATEST_S:  # Written this way round to catch NaN too.
        raise UnreadableSubtitlesError(
            f"{where} has a time that is not within {_LATEST_S // 3600:,} hours of the start. "
            "Count times from the start of the video."
        )
    return float(seconds)


def not_a_time(value: object, where: str) -> UnreadableSubtitlesError:
    return UnreadableSubtitlesError(
        f"{where} has {value!r:.60} where a time should be. Write it like 00:01:02.500."
    )
