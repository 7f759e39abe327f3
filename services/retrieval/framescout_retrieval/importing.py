"""Bulk import of frame vectors that were computed elsewhere."""

import hashlib
import json
import time
import zipfile
import zlib
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray
from pydantic import TypeAdapter, ValidationError

from framescout.arrays import unit
from framescout.batching import slices
from framescout.calls import stop_if_abandoned
from framescout.catalog import moments, tables, trainings, videos
from framescout.catalog.database import insert_missing
from framescout.catalog.records import VideoRecord
from framescout.catalog.vectors import Stretches, as_stored
from framescout.errors import ConflictError, InvalidRequestError, TooLargeError
from framescout.resources import Resources
from framescout.schemas.common import Metadata, VideoId
from framescout.schemas.videos import ImportReport
from framescout.web.problems import invalid
from framescout_retrieval.ingest.switching import queued, switch_if_ready
from framescout_retrieval.moments import moment_edges

MAX_UNPACKED_BYTES = 512 * 2**20
_FRAMES_AT_ONCE = 2000
_ARRAYS = ("video_ids", "vectors", "durations_s", "metadata")


@dataclass(frozen=True)
class _Entry:
    id: str
    vectors: NDArray[np.floating]
    duration_s: float
    metadata: Metadata


def import_vectors(resources: Resources, file: BinaryIO, model: str) -> ImportReport:
    """All is checked before anything is written. If it is cut off, sending it again adds the rest."""
    with resources.database.reading() as catalog:
        usable = {resources.settings.visual_model, trainings.serving(catalog).visual_model}
    if model not in usable:
        raise InvalidRequestError(
            f"This library holds vectors of {resources.settings.visual_model}, which cannot be compared with "
            f"those of {model!r}. Use that model, or set FRAMESCOUT_VISUAL_MODEL."
        )
    entries = _read(file, resources.visual_named(model).reference().queries.shape[1])
    step = max(1, _FRAMES_AT_ONCE // len(entries[0].vectors))
    batches = [entries[part] for part in slices(len(entries), step)]
    for batch in batches:
        with resources.database.reading() as catalog:
            _new_among(catalog, batch, model)
    added = 0
    for batch in batches:
        stop_if_abandoned()
        with resources.database.writing() as catalog:
            new = _new_among(catalog, batch, model)
            _write(catalog, new, model, resources.settings.subtitle_model)
        added += len(new)
    switch_if_ready(resources)
    return ImportReport(added=added, unchanged=len(entries) - added)


def _read(file: BinaryIO, dimensions: int) -> list[_Entry]:
    arrays = _arrays(file)
    ids, vectors = arrays["video_ids"], arrays["vectors"]
    if ids.ndim != 1 or not len(ids) or ids.dtype.kind not in "USiu":
        raise InvalidRequestError("`video_ids` must be a list of at least one text or integer.")
    if (
        vectors.dtype.kind != "f"
        or vectors.ndim not in (2, 3)
        or (len(vectors), vectors.shape[-1]) != (len(ids), dimensions)
        or not vectors.size
    ):
        raise InvalidRequestError(
            f"`vectors` must be floats of shape ({len(ids)}, {dimensions}) or "
            f"({len(ids)}, frames, {dimensions}), and is {vectors.dtype} of shape {vectors.shape}."
        )
    vectors = vectors.reshape(len(ids), -1, dimensions)
    durations_s = arrays.get("durations_s", np.full(len(ids), float(vectors.shape[1])))
    if (
        durations_s.shape != ids.shape
        or durations_s.dtype.kind not in "fiu"
        or not ((durations_s > 0.001) & (durations_s < 1e9)).all()
    ):
        raise InvalidRequestError("`durations_s` must have a number above zero for each video.")
    texts = arrays.get("metadata", np.full(len(ids), "{}"))
    try:
        names = TypeAdapter(list[VideoId]).validate_python(ids.astype(str).tolist())
        metadata = TypeAdapter(list[Metadata]).validate_python([json.loads(text) for text in texts.tolist()])
    except ValidationError as error:
        raise InvalidRequestError(
            f"An id or its metadata cannot be used, at position {invalid(error.errors())}"
        ) from error
    except (ValueError, TypeError, RecursionError) as error:
        raise InvalidRequestError(
            f"`video_ids` must be plain text, and `metadata` JSON text: {error}."
        ) from error
    if len(metadata) != len(names) or len(set(names)) != len(names):
        raise InvalidRequestError(
            "Each video needs an id of its own, and one entry in `metadata` if that is given."
        )
    if len(broken := np.flatnonzero(~(np.abs(vectors).max(axis=(1, 2)).astype(np.float64) < 1e15))):
        raise InvalidRequestError(f"The vectors of {names[broken[0]]} are not finite numbers.")
    return [_Entry(*row) for row in zip(names, vectors, durations_s.tolist(), metadata, strict=True)]


def _arrays(file: BinaryIO) -> dict[str, NDArray[Any]]:
    try:
        if sum(entry.file_size for entry in zipfile.ZipFile(file).infolist()) > MAX_UNPACKED_BYTES:
            raise TooLargeError(
                f"One import may hold {MAX_UNPACKED_BYTES // 2**20} MiB. Send it in several files."
            )
        file.seek(0)
        with np.load(file, allow_pickle=False) as archive:
            if not set(_ARRAYS[:2]) <= set(archive) <= set(_ARRAYS):
                raise InvalidRequestError(
                    f"The file has the arrays {', '.join(list(archive)[:8])}. It needs `video_ids` and "
                    "`vectors`, and may have `durations_s` and `metadata`."
                )
            return {name: np.asarray(values) for name, values in archive.items()}
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, MemoryError, RuntimeError) as error:
        raise InvalidRequestError(
            f"The file cannot be read: {error}. Save it with numpy.savez, with texts as str, not objects."
        ) from error


def _new_among(
    catalog: sa.Connection, batch: list[_Entry], model: str
) -> list[tuple[_Entry, VideoRecord | None]]:
    """A video that is here already takes the vectors, unless it has some of this model."""
    known = {
        video.id: video for video in videos.select(catalog, tables.videos.c.id.in_([e.id for e in batch]))
    }
    held = moments.of_contents(catalog, {video.content_id for video in known.values()}, model)
    frames: dict[str, list[int]] = {}
    for frame, owner in enumerate(held.owners.tolist()):
        frames.setdefault(held.content_ids[owner], []).append(frame)
    new = []
    for entry in batch:
        video = known.get(entry.id)
        own = frames.get(video.content_id) if video else None
        if own and not np.array_equal(held.vectors[own], as_stored(unit(entry.vectors))):
            raise ConflictError(
                f"The video {entry.id} has other vectors. Delete it first, or choose a new id."
            )
        if not (video and own and video.visual_model):
            new.append((entry, video))
    return new


def _write(
    catalog: sa.Connection, new: list[tuple[_Entry, VideoRecord | None]], model: str, subtitle_model: str
) -> None:
    contents, records, rows = [], [], []
    ready = {"status": "ready", "progress": 1, "visual_model": model, "subtitle_model": subtitle_model}
    for entry, video in new:
        count, duration_s = len(entry.vectors), video.duration_s if video else entry.duration_s
        edges_s = np.linspace(0, duration_s, count + 1, dtype=np.float64)
        frames = np.arange(count)
        content_id = (
            video.content_id if video else hashlib.sha256(f"imported {entry.id}".encode()).hexdigest()
        )
        if video is None:
            content = {"id": content_id, "size_bytes": 0, "media_type": "", "duration_s": duration_s}
            contents.append(
                content | {"frame_count": count, "width": 0, "height": 0, "has_audio": False, "timeline": b""}
            )
            record = {
                "id": entry.id,
                "name": entry.id,
                "content_id": content_id,
                "subtitles": "none",
                "notices": [],
            }
            records.append(record | ready | {"metadata": entry.metadata, "created_at": time.time()})
        elif video.has_file:
            frames = videos.get_timeline(catalog, content_id).frames_at((edges_s[:-1] + edges_s[1:]) / 2)
            # Its job finds the picture done, and goes on to the subtitles.
            videos.update(catalog, video, queued(True) | {"metadata": video.metadata or entry.metadata})
        stretches, seen = Stretches(frames, edges_s[:-1], edges_s[1:]), unit(entry.vectors)
        # The short cut is for speed: an import may hold a million videos of one vector.
        edges = moment_edges(seen, stretches.starts_s, stretches.ends_s) if count > 1 else np.arange(2)
        rows += moments.as_rows(content_id, model, edges, stretches, seen)
    insert_missing(catalog, tables.contents, contents)
    insert_missing(catalog, tables.videos, records)
    moments.put(catalog, rows)
    videos.record_changes(catalog, [entry.id for entry, _ in new])
