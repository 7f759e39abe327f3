"""Finding videos and their subtitles on this machine."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from framescout.errors import InvalidRequestError
from framescout.file_names import VIDEO_SUFFIXES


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
    from framescout.subtitles.sidecars import find_sidecar  # its table of languages is slow to load

    name = find_sidecar(video.name, _names_in(video.parent), language)
    return video.with_name(name) if name else None


class VideoFolder:
    """A folder's videos, under the names that a file of labels may give them."""

    def __init__(self, folder: Path) -> None:
        self.path, self.files = folder, list(video_files([folder]))
        self._named: dict[str, set[Path]] = defaultdict(set)
        for file in self.files:
            inside = file.relative_to(folder)
            for name in (inside.as_posix(), inside.with_suffix("").as_posix(), file.name, file.stem):
                self._named[name].add(file)

    def find(self, name: str) -> Path | None:
        # Data sets name the files as they were downloaded, and are often converted afterwards.
        matches = self._named[name] or self._named[Path(name).name] or self._named[Path(name).stem]
        if len(matches) > 1:
            raise InvalidRequestError(
                f"{name!r} fits {len(matches)} files in {self.path}. Give its whole path in that folder."
            )
        return next(iter(matches), None)


@functools.cache
def _names_in(folder: Path) -> list[str]:
    return [entry.name for entry in folder.iterdir()]
