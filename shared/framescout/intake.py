"""Takes a video in: stores it, proves that it plays, and writes its row. A refusal leaves nothing behind."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any, BinaryIO

import sqlalchemy as sa

from framescout.catalog import tables, videos
from framescout.catalog.database import insert_missing
from framescout.catalog.records import Track, VideoRecord
from framescout.errors import InvalidRequestError, NotFoundError, TooLargeError
from framescout.file_names import shown_name
from framescout.fingerprints import content_id_of, fingerprint
from framescout.loose_uploads import keep, leased_key
from framescout.media.probing import Probe, probe
from framescout.media.tracks import SEND_A_FILE
from framescout.resources import Resources
from framescout.storage import StoredFile, open_upload
from framescout.subtitles.cues import MAX_SUBTITLE_BYTES, Cue
from framescout.subtitles.reading import read_subtitles
from framescout.subtitles.sidecars import find_sidecar

_MISFIT = "Many subtitles start after the video ends, and are not used. Are they for another cut of it?"
_SLOWEST_READ_BYTES_PER_S = 5e6


@dataclass(frozen=True)
class Arrival:
    """A file that plays, not yet in the catalog."""

    name: str
    content_id: str
    fingerprint: str
    size_bytes: int
    probe: Probe
    file_cues: list[Cue] | None
    language: str | None
    source: str | None = None
    upload_key: str | None = None
    lost_key: str | None = None
    """An earlier upload of the same bytes, whose file is gone."""


def read_at_most(file: BinaryIO, most_bytes: int, what: str) -> bytes:
    if len(data := file.read(most_bytes + 1)) > most_bytes:
        raise TooLargeError(f"{what} may have {most_bytes // 2**20} MiB. Is this the right file?")
    return data


def cues_of(data: BinaryIO, name: str | None, offset_s: float = 0) -> list[Cue]:
    content = read_at_most(data, MAX_SUBTITLE_BYTES, "Subtitles")
    return read_subtitles(content, shown_name(name or "subtitles"), offset_s=offset_s)


@contextmanager
def uploaded(
    resources: Resources, data: BinaryIO, name: str | None, cues: list[Cue] | None, language: str | None
) -> Iterator[Arrival]:
    """Store the bytes. They are removed again unless `register` claims them inside the block."""
    with leased_key(resources) as key:
        file = resources.storage.put_upload(key, data)
        arrival = _inspect(resources, file, name or "video", cues, language)
        yield replace(arrival, upload_key=key, lost_key=_lost_key(resources, arrival))


def _lost_key(resources: Resources, arrival: Arrival) -> str | None:
    with resources.database.reading() as catalog:
        key = _earlier_key(catalog, arrival)
    try:
        if key:
            open_upload(resources.storage.upload(key, arrival.size_bytes)).close()
    except NotFoundError:
        return key
    return None


def _earlier_key(catalog: sa.Connection, arrival: Arrival) -> str | None:
    twins = videos.select(catalog, tables.videos.c.content_id == arrival.content_id)
    return next((twin.upload_key for twin in twins if twin.upload_key), None)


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
    return replace(_inspect(resources, file, path.name, cues, language), source=str(path))


def register(catalog: sa.Connection, arrival: Arrival, video_id: str, **columns: Any) -> VideoRecord:
    """Write the video, as `stored` unless `columns` say otherwise."""
    found, timeline = arrival.probe, arrival.probe.timeline
    content = {"id": arrival.content_id, "size_bytes": arrival.size_bytes, "media_type": found.media_type}
    content |= {"duration_s": timeline.duration_s, "frame_count": timeline.frame_count}
    content |= {"width": timeline.width, "height": timeline.height, "has_audio": found.has_audio}
    content |= {"fingerprint": arrival.fingerprint, "timeline": timeline.to_bytes()}
    insert_missing(catalog, tables.contents, [content])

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
            notices = list(dict.fromkeys(found.notices + values["notices"]))
            values |= {"subtitles": "embedded", "language": found.cue_language, "notices": notices}
    catalog.execute(tables.videos.insert().values({**values, "created_at": time.time(), **columns}))
    return videos.get(catalog, video_id, one_offs=True)


def attach_cues(
    catalog: sa.Connection, content_id: str, duration_s: float, cues: list[Cue], notices: list[str]
) -> dict[str, Any]:
    """Store the track, and return the columns that make it a video's."""
    track = Track.of(content_id, cues)
    videos.put_track(catalog, track)
    notices = [notice for notice in notices if not notice.endswith((_MISFIT, SEND_A_FILE))]
    if sum(cue.start_s >= duration_s for cue in cues) > len(cues) / 10:
        notices.append(_MISFIT)
    return {"track_id": track.id, "subtitles": "file", "notices": notices}


def claim_upload(catalog: sa.Connection, arrival: Arrival) -> str | None:
    """The key under which the bytes stay: an earlier upload's, if they are here already."""
    if arrival.upload_key is None:
        return None
    earlier = _earlier_key(catalog, arrival)
    if earlier and earlier != arrival.lost_key:
        return earlier
    keep(catalog, arrival.upload_key)
    if earlier:
        bereft = tables.videos.update().where(tables.videos.c.upload_key == earlier)
        catalog.execute(bereft.values(upload_key=arrival.upload_key))
    return arrival.upload_key


def _inspect(
    resources: Resources, file: StoredFile, name: str, cues: list[Cue] | None, language: str | None
) -> Arrival:
    deadline_s = resources.settings.decode_deadline_s + file.size / _SLOWEST_READ_BYTES_PER_S
    found = resources.decoders().run(probe, file.open, language, deadline_s=deadline_s)
    with file.open() as data:
        content_id = content_id_of(data)
        mark = fingerprint(data, file.size)
    return Arrival(shown_name(name), content_id, mark, file.size, found, cues, language)
