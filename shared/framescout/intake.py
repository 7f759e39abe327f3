"""Takes a video in: stores it, proves that it plays, and writes its row. A refusal leaves nothing behind."""

import hashlib
import time
import unicodedata
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any, BinaryIO

import sqlalchemy as sa

from framescout.catalog import tables, videos
from framescout.catalog.database import insert_missing
from framescout.catalog.records import Track, VideoRecord
from framescout.errors import InvalidRequestError, TooLargeError
from framescout.media.probing import Probe, probe
from framescout.resources import Resources
from framescout.storage import StoredFile
from framescout.subtitles.cues import Cue
from framescout.subtitles.reading import read_subtitles
from framescout.subtitles.sidecars import find_sidecar

MAX_SUBTITLE_BYTES = 32 * 2**20
_MISFIT = "Many subtitles start after the video ends, and are not used. Are they for another cut of it?"
_SLOWEST_READ_BYTES_PER_S = 5e6
_ABANDONED_AFTER_S = 6 * 3600


@dataclass(frozen=True)
class Arrival:
    """A file that plays, not yet in the catalog."""

    name: str
    content_id: str
    size_bytes: int
    probe: Probe
    file_cues: list[Cue] | None
    language: str | None
    source: str | None = None
    upload_key: str | None = None


def cues_of(data: BinaryIO, name: str | None) -> list[Cue]:
    content = data.read(MAX_SUBTITLE_BYTES + 1)
    if len(content) > MAX_SUBTITLE_BYTES:
        raise TooLargeError(f"Subtitles may have {MAX_SUBTITLE_BYTES // 2**20} MiB. Is this the right file?")
    return read_subtitles(content, _file_name(name or "subtitles"))


@contextmanager
def uploaded(
    resources: Resources, data: BinaryIO, name: str | None, cues: list[Cue] | None, language: str | None
) -> Iterator[Arrival]:
    """Store the bytes. They are removed again unless `register` claims them inside the block."""
    key = uuid.uuid4().hex
    loose = tables.loose_uploads
    with resources.database.writing() as catalog:
        catalog.execute(loose.insert().values(key=key, remove_after=time.time() + _ABANDONED_AFTER_S))
    try:
        file = resources.storage.put_upload(key, data)
        content_id, found = _inspect(resources, file, language)
        yield Arrival(
            _file_name(name or "video"), content_id, file.size, found, cues, language, upload_key=key
        )
    finally:
        remove_loose_uploads(resources, also=key)


def from_source(
    resources: Resources, key: str, cues: list[Cue] | None, language: str | None, *, sidecars: bool
) -> Arrival:
    file = resources.storage.find_source(key)
    if file is None:
        raise InvalidRequestError(f"No file {key!r} lies under the server's sources. Check the path.")
    path = PurePosixPath(key)
    sidecar_name = None if cues or not sidecars else find_sidecar(path.name, file.sibling_names(), language)
    if sidecar_name and (sidecar := resources.storage.find_source(str(path.with_name(sidecar_name)))):
        with sidecar.open() as data:
            cues = cues_of(data, sidecar_name)
    content_id, found = _inspect(resources, file, language)
    return Arrival(_file_name(path.name), content_id, file.size, found, cues, language, source=str(path))


def register(catalog: sa.Connection, arrival: Arrival, video_id: str, **columns: Any) -> VideoRecord:
    """Write the video, as `stored` unless `columns` say otherwise."""
    found, timeline = arrival.probe, arrival.probe.timeline
    content = {"id": arrival.content_id, "size_bytes": arrival.size_bytes, "media_type": found.media_type}
    content |= {"duration_s": timeline.duration_s, "frame_count": timeline.frame_count}
    content |= {"width": timeline.width, "height": timeline.height, "has_audio": found.has_audio}
    insert_missing(catalog, tables.contents, [{**content, "timeline": timeline.to_bytes()}])

    row = {"id": video_id, "name": arrival.name, "content_id": arrival.content_id, "source": arrival.source}
    row |= {"upload_key": claim_upload(catalog, arrival), "subtitles": "none", "language": arrival.language}
    values: dict[str, Any] = {
        **row,
        "status": "stored",
        "progress": 0,
        "metadata": {},
        "notices": found.notices,
    }
    if cues := arrival.file_cues or found.cues:
        values |= attach_cues(catalog, arrival.content_id, timeline.duration_s, cues, found.notices)
        if not arrival.file_cues:
            values |= {"subtitles": "embedded", "language": found.cue_language}
    catalog.execute(tables.videos.insert().values({**values, "created_at": time.time(), **columns}))
    return videos.get(catalog, video_id, one_offs=True)


def attach_cues(
    catalog: sa.Connection, content_id: str, duration_s: float, cues: list[Cue], notices: list[str]
) -> dict[str, Any]:
    """Store the track, and return the columns that make it a video's."""
    track = Track.of(content_id, cues)
    videos.put_track(catalog, track)
    notices = [notice for notice in notices if notice != _MISFIT]
    if sum(cue.start_s >= duration_s for cue in cues) > len(cues) / 10:
        notices.append(_MISFIT)
    return {"track_id": track.id, "subtitles": "file", "notices": notices}


def remove_loose_uploads(resources: Resources, also: str | None = None) -> None:
    """Remove the files of deleted videos, of refused ones, and of uploads that a crash cut off."""
    loose = tables.loose_uploads
    due = (loose.c.remove_after <= time.time()) | (loose.c.key == also)
    with resources.database.reading() as catalog:
        keys = catalog.scalars(sa.select(loose.c.key).where(due)).all()
    for key in keys:
        resources.storage.delete_upload(key)
        with resources.database.writing() as catalog:
            catalog.execute(loose.delete().where(loose.c.key == key))


def claim_upload(catalog: sa.Connection, arrival: Arrival) -> str | None:
    """The key under which the bytes stay: an earlier upload's, if they are here already."""
    if arrival.upload_key is None:
        return None
    twins = videos.select(catalog, tables.videos.c.content_id == arrival.content_id)
    if earlier := next((twin.upload_key for twin in twins if twin.upload_key), None):
        return earlier
    catalog.execute(tables.loose_uploads.delete().where(tables.loose_uploads.c.key == arrival.upload_key))
    return arrival.upload_key


def _inspect(resources: Resources, file: StoredFile, language: str | None) -> tuple[str, Probe]:
    deadline_s = resources.settings.decode_deadline_s + file.size / _SLOWEST_READ_BYTES_PER_S
    found = resources.decoders.run(probe, file.open, language, deadline_s=deadline_s)
    with file.open() as data:
        return hashlib.file_digest(data, "sha256").hexdigest(), found  # type: ignore[call-overload]


def _file_name(name: str) -> str:
    """For showing only; it never becomes a path."""
    base = unicodedata.normalize("NFC", PureWindowsPath("/" + name).name)
    return "".join(c for c in base if unicodedata.category(c) not in ("Cc", "Cs"))[-255:] or "video"
