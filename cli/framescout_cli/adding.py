"""Sends the videos that the library lacks, and follows their indexing."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import platformdirs

from framescout import Client
from framescout.client.steps import printable
from framescout.errors import ForbiddenError, FramescoutError, UnauthorizedError, UnavailableError
from framescout.file_names import shown_name
from framescout.fingerprints import content_id_of
from framescout.schemas.videos import Video
from framescout_cli.files import sidecar
from framescout_cli.terminal import plain, progress_bars, warn


@dataclass
class Sender:
    client: Client
    id: str | None = None
    subtitles: Path | None = None
    sidecars: bool = True
    language: str | None = None
    metadata: Mapping[str, Any] | None = None
    index: bool = True
    new_ids: set[str] = field(default_factory=set)
    """The videos of files that it has put into the library."""

    def __post_init__(self) -> None:
        self._sha256, self._bars = _sha256, progress_bars()
        with suppress(OSError):  # a read-only home costs only time
            memory = joblib.Memory(platformdirs.user_cache_path("framescout") / "hashes", verbose=0)
            self._sha256 = memory.cache(_sha256)

    def add_all(self, files: Sequence[Path], keys: Sequence[str] = (), *, wait: bool) -> dict[str, Video]:
        """Returns the videos that went in, by path or key. One bad file does not stop the rest."""
        sends = {str(file): (partial(self._file, file), _size(file)) for file in files}
        sends |= {key: (partial(self._add, None, key, self.subtitles), 1) for key in keys}
        added: dict[str, Video] = {}
        with self._bars as bars:
            bar = bars.add_task("Adding", total=sum(size for _, size in sends.values()))
            for label, (send, size) in sends.items():
                if video := _reporting(label, send):
                    added[label] = video
                    for notice in video.notices:
                        warn(f"{label}: {notice}")
                bars.advance(bar, size)
            return self._indexed(added) if wait else added

    def _file(self, file: Path) -> Video:
        """Upload it only if neither the library nor one of the server's sources has it."""
        path, facts = file.absolute(), file.stat()
        sha256 = self._sha256(str(path), facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)
        known = self.client.lookup(
            sha256=sha256, size_bytes=facts.st_size, path=file.parent.resolve() / file.name
        )
        subtitles = self.subtitles or (sidecar(file, self.language) if self.sidecars else None)
        name = shown_name(printable(file.name))
        same = next((v for v in known.videos if (v.id == self.id if self.id else v.name == name)), None)
        # A source that has moved is sent again, which tells the server where it is now.
        if same and same.source in (None, known.source):
            return self._completed(same, subtitles if self.subtitles or same.subtitles != "file" else None)
        video = self._add(None if known.source else file, known.source, subtitles)
        self.new_ids |= {video.id} - {twin.id for twin in known.videos}
        return video

    def _add(self, file: Path | None, source: str | None, subtitles: Path | None) -> Video:
        with ExitStack() as stack:
            data = None
            if file:
                bar = self._bars.add_task(plain(file.name)[:30])
                stack.callback(self._bars.remove_task, bar)
                data = stack.enter_context(self._bars.open(file, "rb", task_id=bar))
            return self.client.add(
                data,
                source=source,
                subtitles=subtitles,
                sidecars=self.sidecars,
                id=self.id,
                language=self.language,
                metadata=self.metadata,
                index=self.index,
            )

    def _completed(self, video: Video, subtitles: Path | None) -> Video:
        """The server gives it what it lacks. With nothing to offer, a read-only key is enough."""
        if not (subtitles or self.metadata or video.error or (self.index and video.status == "stored")):
            return video
        return self.client.update(
            video.id,
            metadata=self.metadata,
            subtitles=subtitles,
            language=self.language,
            index=self.index or None,
            overwrite=False,
        )

    def _indexed(self, added: dict[str, Video]) -> dict[str, Video]:
        pending = {label: v for label, v in added.items() if v.status not in ("ready", "stored")}
        # Measured in seconds of video, which the time left depends on more than on the number of files.
        total_s, done_s = sum(video.duration_s for video in pending.values()), 0.0
        bar = self._bars.add_task("Indexing", total=total_s, visible=bool(pending))

        def show(state: Video) -> None:
            self._bars.update(bar, completed=done_s + state.progress * state.duration_s)

        for label, video in pending.items():
            if ready := _reporting(label, partial(self.client.wait, video.id, on_progress=show)):
                added[label] = ready
            else:
                del added[label]
            done_s += video.duration_s
        return added


def _size(file: Path) -> int:
    return file.stat().st_size if file.exists() else 0  # sending it will say what is wrong


def _reporting(label: str, call: Callable[[], Video]) -> Video | None:
    try:
        return call()
    except (ForbiddenError, UnauthorizedError, UnavailableError):
        raise  # the next file would fare no better
    except (FramescoutError, OSError) as error:
        warn(f"{label}: {error}")
        return None


def _sha256(path: str, *_unchanged_while: int) -> str:
    with Path(path).open("rb") as data:
        return content_id_of(data)
