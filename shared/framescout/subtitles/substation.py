"""ASS and SSA. Styles, fonts and pictures are passed over: only the dialogue matters here."""

from collections.abc import Iterator

from framescout.errors import UnreadableSubtitlesError
from framescout.subtitles.cues import Cue
from framescout.subtitles.markup import plain_text
from framescout.subtitles.timestamps import clock_seconds

_USUAL_COLUMNS = ["layer", "start", "end", "style", "name", "marginl", "marginr", "marginv", "effect", "text"]


def parse_substation(text: str) -> Iterator[Cue]:
    columns = _USUAL_COLUMNS
    for number, line in enumerate(text.split("\n"), start=1):
        kind, _, rest = line.partition(":")
        kind = kind.strip().lower()
        if kind == "format":
            named = [column.strip().lower() for column in rest.split(",")]
            # The styles have a Format line too.
            if {"start", "end", "text"} <= set(named):
                columns = named
        elif kind == "dialogue":
            yield _cue(columns, rest, f"line {number}")


def _cue(columns: list[str], row: str, where: str) -> Cue:
    values = row.split(",", len(columns) - 1)
    if len(values) < len(columns):
        raise UnreadableSubtitlesError(
            f"{where} has {len(values)} of the {len(columns)} fields of a Dialogue line. "
            "Complete it, or delete it."
        )
    fields = dict(zip(columns, values, strict=True))
    start_s = clock_seconds(fields["start"], where)
    end_s = clock_seconds(fields["end"], where) if fields["end"].strip() else start_s
    return Cue(start_s, end_s, plain_text(fields["text"], ass=True))
