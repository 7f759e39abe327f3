"""Reading and changing videos. Each function works inside the caller's transaction."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from framescout.catalog.database import insert_missing
from framescout.catalog.records import Track, VideoRecord, cue_rows
from framescout.catalog.tables import changes, contents, library, loose_uploads, texts, tracks, videos
from framescout.errors import ConflictError, NotFoundError
from framescout.media.timeline import Timeline
from framescout.subtitles.cues import Cue

IN_LIBRARY = videos.c.expires_at.is_(None)
HAS_FILE = videos.c.source.is_not(None) | videos.c.upload_key.is_not(None)
HAS_WORDS = videos.c.track_id.is_not(None) | sa.exists().where(texts.c.content_id == videos.c.content_id)
IS_INDEXED = videos.c.visual_model.is_not(None)
_FACTS = [column for column in contents.c if column.name not in ("id", "timeline")]
_RECORDS = sa.select(videos, *_FACTS).join_from(videos, contents).order_by(videos.c.created_at, videos.c.id)

Condition = sa.ColumnElement[bool]


def select(
    connection: sa.Connection, *conditions: Condition, limit: int | None = None, offset: int = 0
) -> list[VideoRecord]:
    rows = connection.execute(_RECORDS.where(*conditions).limit(limit).offset(offset))
    return [VideoRecord(**row) for row in rows.mappings()]


def count(connection: sa.Connection, *conditions: Condition) -> int:
    return connection.execute(sa.select(sa.func.count()).select_from(videos).where(*conditions)).scalar_one()


def find(connection: sa.Connection, video_id: str, *conditions: Condition) -> VideoRecord | None:
    return next(iter(select(connection, videos.c.id == video_id, *conditions)), None)


def get(connection: sa.Connection, video_id: str, *, one_offs: bool = False) -> VideoRecord:
    visible = IN_LIBRARY | (videos.c.expires_at > time.time()) if one_offs else IN_LIBRARY
    if video := find(connection, video_id, visible):
        return video
    raise NotFoundError(f"There is no video with the id {video_id!r}. GET /videos lists those there are.")


def update(connection: sa.Connection, video: VideoRecord, values: Mapping[str, Any]) -> None:
    connection.execute(videos.update().where(videos.c.id == video.id).values(**values))
    if "track_id" in values:
        _drop_unused_track(connection, video)
    if values.keys() & {"track_id", "metadata", "visual_model", "subtitle_model"}:
        record_changes(connection, [video.id])


def delete(connection: sa.Connection, video: VideoRecord) -> None:
    """Removes all that no other video uses. Its upload is left loose, for `remove_loose_uploads`."""
    connection.execute(videos.delete().where(videos.c.id == video.id))
    _drop_unused_track(connection, video)
    twins = select(connection, videos.c.content_id == video.content_id)
    if not twins:
        connection.execute(contents.delete().where(contents.c.id == video.content_id))
    if video.upload_key and all(twin.upload_key != video.upload_key for twin in twins):
        insert_missing(connection, loose_uploads, [{"key": video.upload_key, "remove_after": 0}])
    if video.expires_at is None:
        record_changes(connection, [video.id])


def delete_expired(connection: sa.Connection) -> list[VideoRecord]:
    """The one-off uploads whose time is up."""
    expired = select(connection, videos.c.expires_at <= time.time())
    for video in expired:
        delete(connection, video)
    return expired


def changed_since(connection: sa.Connection, version: int, limit: int) -> list[tuple[str, int]]:
    """(id, version) of the videos whose search entry has changed or gone, oldest change first."""
    newer = sa.select(changes).where(changes.c.version > version).order_by(changes.c.version).limit(limit)
    return [(row.video_id, row.version) for row in connection.execute(newer)]


def get_timeline(connection: sa.Connection, content_id: str) -> Timeline:
    data = connection.scalar(sa.select(contents.c.timeline).where(contents.c.id == content_id))
    if data is None:
        raise NotFoundError("The video was deleted meanwhile.")
    if not data:
        raise ConflictError("Only this video's vectors were imported, so it has no frames to show.")
    return Timeline.from_bytes(data)


def put_track(connection: sa.Connection, track: Track) -> None:
    insert_missing(connection, tracks, [{**vars(track), "cues": cue_rows(track.cues)}])


def find_track(connection: sa.Connection, track_id: str | None) -> Track | None:
    row = connection.execute(sa.select(tracks).where(tracks.c.id == track_id)).first()
    return Track(row.id, row.content_id, [Cue(*cue) for cue in row.cues], row.is_transcript) if row else None


def _drop_unused_track(connection: sa.Connection, video: VideoRecord) -> None:
    # A transcript is costly and belongs to the file, so it goes only with the file.
    unused = ~sa.exists().where(videos.c.track_id == tracks.c.id) & ~tracks.c.is_transcript
    connection.execute(tracks.delete().where(tracks.c.id == video.track_id, unused))


def record_changes(connection: sa.Connection, video_ids: Sequence[str]) -> None:
    """Have every search index read these videos again."""
    if not video_ids:
        return
    # A version of its own for each change, so that a reader can stop between any two.
    raised = library.update().values(version=library.c.version + len(video_ids)).returning(library.c.version)
    first = connection.execute(raised).scalar_one() - len(video_ids) + 1
    connection.execute(changes.delete().where(changes.c.video_id.in_(video_ids)))
    insert_missing(
        connection, changes, [{"video_id": i, "version": n} for n, i in enumerate(video_ids, first)]
    )
