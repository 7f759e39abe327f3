"""Sends the videos that the library lacks, and follows their indexing."""

from collections.abc import Callable, Mapping
from contextlib import suppress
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
from framescout_cli.terminal import progress_bars, warn

Send = Callable[[], Video]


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
    """The videos that `file` has put into the library."""

    def __post_init__(self) -> None:
        self._sha256 = _sha256
        with suppress(OSError):  # a read-only home costs only time
            memory = joblib.Memory(platformdirs.user_cache_path("framescout") / "hashes", verbose=0)
            self._sha256 = memory.cache(_sha256)

    def source(self, key: str) -> Video:
        return self._add(None, key, self.subtitles)

    def file(self, file: Path) -> Video:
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
            return self._completed(same, subtitles)
        video = self._add(None if known.source else file, known.source, subtitles)
        self.new_ids |= {video.id} - {twin.id for twin in known.videos}
        return video

    def _add(self, file: Path | None, source: str | None, subtitles: Path | None) -> Video:
        return self.client.add(
            file,
            source=source,
            subtitles=subtitles,
            sidecars=self.sidecars,
            id=self.id,
            language=self.language,
            metadata=self.metadata,
            index=self.index,
        )

    def _completed(self, video: Video, subtitles: Path | None) -> Video:
        """Give the video what it lacks. Nothing is overwritten, just as when it is sent again."""
        has_subtitles = video.subtitles == "file"
        if (self.subtitles and has_subtitles) or (
            self.metadata and video.metadata not in ({}, self.metadata)
        ):
            warn(f"{video.id} keeps the metadata and subtitles that it had. `update` replaces them.")
        lacking: dict[str, Any] = {}
        if subtitles and not has_subtitles:
            lacking |= {"subtitles": subtitles, "language": self.language}
        if self.metadata and not video.metadata:
            lacking["metadata"] = self.metadata
        if self.index and (video.status in ("stored", "failed") or video.error):
            lacking["index"] = True
        return self.client.update(video.id, **lacking) if lacking else video


def add_all(client: Client, sends: Mapping[str, Send], *, wait: bool) -> dict[str, Video]:
    """Returns the videos that went in, by label. One bad file does not stop the rest."""
    added: dict[str, Video] = {}
    with progress_bars() as bars:
        for label, send in bars.track(sends.items(), description="Adding"):
            if video := _reporting(label, send):
                added[label] = video
                for notice in video.notices:
                    warn(f"{label}: {notice}")
        pending = {label: v for label, v in added.items() if wait and v.status not in ("ready", "stored")}
        # Measured in seconds of video, which the time left depends on more than on the number of files.
        bar = bars.add_task(
            "Indexing", total=sum(v.duration_s for v in pending.values()), visible=bool(pending)
        )
        done_s = 0.0

        def show(state: Video) -> None:
            bars.update(bar, completed=done_s + state.progress * state.duration_s)

        for label, video in pending.items():
            if ready := _reporting(label, partial(client.wait, video.id, on_progress=show)):
                added[label] = ready
            else:
                del added[label]
            done_s += video.duration_s
    return added


def _reporting(label: str, call: Send) -> Video | None:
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
