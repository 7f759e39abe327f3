"""`framescout add`: finds the videos, sends them, and follows their indexing."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from framescout import Client
from framescout.errors import FramescoutError, InvalidRequestError, UnauthorizedError, UnavailableError
from framescout.schemas.videos import Video
from framescout.subtitles.sidecars import find_sidecar
from framescout_cli.terminal import progress_bars, warn

VIDEO_SUFFIXES = frozenset(
    [
        ".3g2",
        ".3gp",
        ".asf",
        ".avi",
        ".divx",
        ".dv",
        ".flv",
        ".m2t",
        ".m2ts",
        ".m4v",
        ".mkv",
        ".mov",
        ".mp4",
        ".mpeg",
        ".mpg",
        ".mts",
        ".mxf",
        ".ogv",
        ".qt",
        ".ts",
        ".vob",
        ".webm",
        ".wmv",
    ]
)

Send = Callable[[], Video]


def video_files(paths: Sequence[Path]) -> Iterator[Path]:
    """A file that is named is taken whatever its suffix; a folder gives its videos, but not hidden ones."""
    for path in paths:
        if not path.exists():
            raise InvalidRequestError(f"There is no file or folder {path}.")
        if not path.is_dir():
            yield path
            continue
        for file in sorted(path.rglob("*")):
            hidden = any(part.startswith(".") for part in file.relative_to(path).parts)
            if file.suffix.lower() in VIDEO_SUFFIXES and file.is_file() and not hidden:
                yield file


def sidecar(video: Path, language: str | None) -> Path | None:
    name = find_sidecar(video.name, _names_in(video.parent), language)
    return video.with_name(name) if name else None


def add_all(client: Client, sends: Mapping[str, Send], *, wait: bool) -> dict[str, Video]:
    """Returns the videos that went in, by label. One bad file does not stop the rest."""
    added: dict[str, Video] = {}
    with progress_bars() as progress:
        for label, send in progress.track(sends.items(), description="Adding  "):
            if video := _reporting(label, send):
                added[label] = video
                for notice in video.notices:
                    warn(f"{label}: {notice}")
        if wait:
            bar = progress.add_task("Indexing", total=len(added))
            for done, (label, video) in enumerate(list(added.items())):

                def show(state: Video, done: int = done) -> None:
                    progress.update(bar, completed=done + state.progress)

                if ready := _reporting(label, functools.partial(client.wait, video.id, on_progress=show)):
                    added[label] = ready
                else:
                    del added[label]
    return added


def _reporting(label: str, call: Send) -> Video | None:
    try:
        return call()
    except (UnauthorizedError, UnavailableError):
        raise  # the next file would fare no better
    except (FramescoutError, OSError) as error:
        warn(f"{label}: {error}")
        return None


@functools.cache
def _names_in(folder: Path) -> list[str]:
    return [entry.name for entry in folder.iterdir()]
