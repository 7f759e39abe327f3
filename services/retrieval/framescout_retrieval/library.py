"""Adding, changing and deleting the library's videos."""

import re
import unicodedata
from dataclasses import replace
from pathlib import PurePosixPath

import sqlalchemy as sa

from framescout.catalog import tables, videos
from framescout.catalog.records import Track, VideoRecord
from framescout.errors import ConflictError
from framescout.intake import Arrival, attach_cues, claim_upload, register
from framescout.loose_uploads import remove_loose_uploads
from framescout.resources import Resources
from framescout.schemas.common import Metadata
from framescout.schemas.videos import Status, VideoChange, VideoPage
from framescout.subtitles.cues import Cue
from framescout_retrieval.ingest.jobs import Jobs
from framescout_retrieval.ingest.switching import queued, switch_if_ready
from framescout_retrieval.training.requests import remove_leftovers


class Library:
    def __init__(self, resources: Resources, jobs: Jobs) -> None:
        self._resources = resources
        self._database = resources.database
        self._jobs = jobs

    def add(
        self, arrival: Arrival, video_id: str | None, metadata: Metadata | None, index: bool
    ) -> VideoRecord:
        with self._database.writing() as catalog:
            video_id = video_id or _free_id(catalog, arrival)
            if (known := videos.find(catalog, video_id)) is None:
                video = register(catalog, arrival, video_id, metadata=metadata or {}, **queued(index))
            else:
                video = _sent_again(catalog, known, arrival, metadata, index)
        self._jobs.enqueue(video)
        return video

    def get(self, video_id: str) -> VideoRecord:
        with self._database.reading() as catalog:
            return videos.get(catalog, video_id)

    def page(self, status: Status | None, limit: int, offset: int) -> VideoPage:
        wanted = videos.IN_LIBRARY & (tables.videos.c.status == status) if status else videos.IN_LIBRARY
        with self._database.reading() as catalog:
            total = videos.count(catalog, wanted)
            found = videos.select(catalog, wanted, limit=limit, offset=offset)
        shown = [self._resources.links.video(video) for video in found]
        return VideoPage(
            videos=shown, total=total, next_offset=offset + limit if offset + limit < total else None
        )

    def change(self, video_id: str, fields: VideoChange, cues: list[Cue] | None) -> VideoRecord:
        apply = _change if fields.overwrite else _fill_in
        with self._database.writing() as catalog:
            known = videos.get(catalog, video_id)
            video = apply(catalog, known, fields.metadata, cues, fields.language, fields.index)
        self._jobs.enqueue(video)
        return video

    def delete(self, video_id: str) -> None:
        with self._database.writing() as catalog:
            video = videos.get(catalog, video_id)
            videos.delete(catalog, video)
        self._resources.forget(video)
        remove_loose_uploads(self._resources)

    def keep_house(self) -> None:
        with self._database.writing() as catalog:
            expired = videos.delete_expired(catalog)
        for video in expired:
            self._resources.forget(video)
        remove_loose_uploads(self._resources)
        switch_if_ready(self._resources)
        self._jobs.catch_up()
        remove_leftovers(self._resources)


def _change(
    catalog: sa.Connection,
    video: VideoRecord,
    metadata: Metadata | None,
    cues: list[Cue] | None,
    language: str | None,
    index: bool,
) -> VideoRecord:
    values = queued(index and (video.status in ("stored", "failed") or video.error is not None))
    if metadata is not None:
        values["metadata"] = metadata
    if language is not None:
        values["language"] = language
        is_transcribed = video.subtitles == "transcript" or video.is_transcribing
        if is_transcribed and language != video.language:
            values |= {"track_id": None, "subtitles": "none", **queued(True)}  # to be transcribed again
    if cues is not None:
        values |= attach_cues(catalog, video.content_id, video.duration_s, cues, video.notices)
        values |= queued(video.status != "stored")
    if values:
        videos.update(catalog, video, values)
    return videos.get(catalog, video.id)


def _sent_again(
    catalog: sa.Connection, known: VideoRecord, arrival: Arrival, metadata: Metadata | None, index: bool
) -> VideoRecord:
    """It overwrites nothing, since it may be an old request retried."""
    if known.content_id != arrival.content_id:
        raise ConflictError(
            f"The id {known.id!r} belongs to another video. Choose a new id, or delete that one."
        )
    if known.source or arrival.lost_key:
        # The file may have been lost or moved, or be about to go now that it has been uploaded.
        videos.update(
            catalog, known, {"source": arrival.source, "upload_key": claim_upload(catalog, arrival)}
        )
    return _fill_in(catalog, known, metadata, arrival.file_cues, arrival.language, index)


def _fill_in(
    catalog: sa.Connection,
    known: VideoRecord,
    metadata: Metadata | None,
    cues: list[Cue] | None,
    language: str | None,
    index: bool,
) -> VideoRecord:
    """Gives the video only what it lacks."""
    new_cues = cues if known.subtitles != "file" else None
    new_metadata = None if known.metadata else metadata
    video = _change(catalog, known, new_metadata, new_cues, language if new_cues else None, index)
    other_cues = cues and Track.of(video.content_id, cues).id != video.track_id
    if other_cues or (metadata and metadata != video.metadata):
        notice = (
            "It keeps the metadata and subtitles that it had. PATCH or `framescout update` replaces them."
        )
        return replace(video, notices=[*video.notices, notice])
    return video


def _free_id(catalog: sa.Connection, arrival: Arrival) -> str:
    """The file's name, made fit for an id; with part of its hash if other bytes have that already."""
    stem = unicodedata.normalize("NFKD", PurePosixPath(arrival.name).stem)
    plain = re.sub(r"[^A-Za-z0-9._-]+", "-", re.sub("[\u0300-\u036f]", "", stem)).strip("-.")[:100]
    hashed = f"{plain}-{arrival.content_id[:12]}".lstrip("-")
    holder = videos.find(catalog, plain)
    is_free = plain and (holder is None or holder.content_id == arrival.content_id)
    return plain if is_free and videos.find(catalog, hashed) is None else hashed
