"""The calls that change and list the library."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, BinaryIO, Literal, TypedDict, Unpack
from urllib.parse import quote

from framescout.client import steps
from framescout.client.steps import FilePath, Steps
from framescout.errors import IndexingError, TrainingError
from framescout.schemas.lookup import Lookup
from framescout.schemas.training import Decoder, Training
from framescout.schemas.videos import ImportReport, Status, Video, VideoPage


class TrainOptions(TypedDict, total=False):
    minutes: float | None
    queries_per_video: int | None
    epochs: int | None
    branching: int | None
    leaf_size: int | None
    truncation: int | None
    decoder: Decoder | None
    seed: int | None


def add(
    file: FilePath | BinaryIO | None = None,
    *,
    source: str | None = None,
    subtitles: FilePath | None = None,
    subtitle_offset_s: float | None = None,
    language: str | None = None,
    id: str | None = None,
    metadata: Mapping[str, Any] | None = None,
    index: bool = True,
    sidecars: bool = True,
) -> Steps[Video]:
    """Upload `file`, or add the server's own `source` where it lies. Indexing follows; see `wait`."""
    fields = {"source": source, "language": language, "id": id, "metadata": metadata}
    every_field = fields | {"index": index, "sidecars": sidecars, "subtitle_offset_s": subtitle_offset_s}
    return steps.submit(Video, "POST", "/videos", every_field, file=file, subtitles=subtitles)


def lookup(*, sha256: str, size_bytes: int, path: FilePath = "") -> Steps[Lookup]:
    """Whether the library or one of the server's sources has a file already."""
    return steps.get(Lookup, "/lookup", sha256=sha256, size_bytes=size_bytes, path=steps.printable(path))


def get(video_id: str) -> Steps[Video]:
    return steps.get(Video, _video_path(video_id))


def page(*, status: Status | None = None, limit: int = 100, offset: int = 0) -> Steps[VideoPage]:
    """Some of the library's videos, oldest first, with the number of all."""
    return steps.get(VideoPage, "/videos", status=status, limit=limit, offset=offset)


def videos(*, status: Status | None = None) -> Steps[list[Video]]:
    """Every video of the library, oldest first."""
    found: list[Video] = []
    offset: int | None = 0
    while offset is not None:
        some: VideoPage = yield from page(status=status, limit=1000, offset=offset)
        found += some.videos
        offset = some.next_offset
    return found


def update(
    video_id: str,
    *,
    metadata: Mapping[str, Any] | None = None,
    subtitles: FilePath | None = None,
    subtitle_offset_s: float | None = None,
    language: str | None = None,
    index: Literal[True] | None = None,
    overwrite: bool = True,
) -> Steps[Video]:
    """Replace the metadata or the subtitles, or have a stored or failed video indexed.

    Without `overwrite`, the video gets only what it lacks.
    """
    fields = {
        "metadata": metadata,
        "language": language,
        "index": index,
        "overwrite": overwrite,
        "subtitle_offset_s": subtitle_offset_s,
    }
    return steps.submit(Video, "PATCH", _video_path(video_id), fields, subtitles=subtitles)


def delete(video_id: str) -> Steps[None]:
    yield from steps.send("DELETE", _video_path(video_id))


def wait(
    video_id: str,
    *,
    transcript: bool = False,
    timeout_s: float = math.inf,
    on_progress: Callable[[Video], object] | None = None,
) -> Steps[Video]:
    """Return once the video can be searched; with `transcript`, once its speech can be too."""

    def is_ready(video: Video) -> bool:
        if video.status in ("ready", "stored") and not (transcript and video.transcribing):
            return True
        if video.error:
            raise IndexingError(video.error)
        return False

    return steps.poll(lambda: get(video_id), is_ready, video_id, timeout_s, on_progress)


def import_vectors(path: FilePath, *, model: str) -> Steps[ImportReport]:
    """Add videos from an .npz of `video_ids` and `vectors`, which the encoder named `model` made."""
    return steps.submit(ImportReport, "POST", "/vectors", {"model": model}, file=path)


def train(
    captions: FilePath | Mapping[str, str | Sequence[str]] | None = None, **options: Unpack[TrainOptions]
) -> Steps[Training]:
    """Start training the generative index; see `wait_for_training`."""
    part = json.dumps(dict(captions)).encode() if isinstance(captions, Mapping) else captions
    return steps.submit(Training, "POST", "/train", options, captions=part)


def training() -> Steps[Training]:
    """The latest training. Raises NotFoundError if there has been none."""
    return steps.get(Training, "/train")


def cancel_training() -> Steps[None]:
    yield from steps.send("DELETE", "/train")


def wait_for_training(
    *, timeout_s: float = math.inf, on_progress: Callable[[Training], object] | None = None
) -> Steps[Training]:
    """Return once the new indexer serves."""

    def is_done(state: Training) -> bool:
        if state.status in ("failed", "cancelled"):
            raise TrainingError(state.error or "The training was cancelled.")
        if state.error:
            raise TrainingError(f"{state.error} The server will try the training again by itself.")
        return state.status == "done"

    return steps.poll(training, is_done, "The training", timeout_s, on_progress)


def _video_path(video_id: str) -> str:
    """Left as they are, the dots of ".." would vanish from the URL."""
    with steps.encoding():
        return "/videos/" + quote(video_id, safe="").replace(".", "%2E")
