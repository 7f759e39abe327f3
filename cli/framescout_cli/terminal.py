"""Showing things to a person. Names and subtitles are printed as text, never as markup or control codes."""

import json
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segments
from rich.table import Table
from rich.text import Text

from framescout.labels import clock
from framescout.schemas.videos import Video

if TYPE_CHECKING:
    from rich.progress import Progress

out = Console(highlight=False, markup=False, emoji=False)
err = Console(highlight=False, markup=False, emoji=False, stderr=True)

_PROSE = ("name", "status", "words")
_PROSE_WIDTH = 16  # at least


def plain(text: object) -> str:
    return "".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in str(text))


def warn(message: object) -> None:
    err.print(plain(message), soft_wrap=True)


def progress_bars() -> "Progress":
    """Bars with the time left, shown only on a terminal."""
    from rich import progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
    )
    return progress.Progress(*columns, console=err, disable=not err.is_terminal, speed_estimate_period=600)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Only prose is wrapped. Ids, paths and numbers stay whole, even if the terminal is too narrow."""
    cells = [[plain("" if cell is None else cell) for cell in row] for row in rows]
    table, needed = Table(box=None, pad_edge=False), 0
    for heading, *column in zip(headings, *cells, strict=True):
        table.add_column(heading, overflow="fold", no_wrap=heading not in _PROSE)
        needed += 2 + (_PROSE_WIDTH if heading in _PROSE else max(map(cell_len, [heading, *column])))
    for row in cells:
        table.add_row(*map(Text, row))
    out.print(Segments(out.render(table, out.options.update_width(max(out.width, needed)))), crop=False)


def print_rows(rows: Sequence[Mapping[str, object]], *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(rows))
    else:
        print_table(list(rows[0]), (list(row.values()) for row in rows))


def print_videos(videos: Sequence[Video], *, as_json: bool) -> None:
    def status(video: Video) -> str:
        progress = f" {video.progress:.0%}" if video.status == "indexing" else ""
        return video.status + progress + (f": {video.error}" if video.error else "")

    if as_json:
        print(json.dumps([video.model_dump(mode="json") for video in videos]))
    elif videos:
        rows = (
            (v.id, v.name, clock(v.duration_s), "transcribing" if v.transcribing else v.subtitles, status(v))
            for v in videos
        )
        print_table(("id", "name", "length", "subtitles", "status"), rows)
