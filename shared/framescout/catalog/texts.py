"""Reading and writing the sentences that describe videos, and their vectors."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Self

import sqlalchemy as sa

from framescout.arrays import Vectors
from framescout.catalog.database import insert_missing
from framescout.catalog.records import VideoRecord, key_of
from framescout.catalog.tables import text_vectors, texts, videos
from framescout.catalog.vectors import STORED, decode


@dataclass(frozen=True)
class Text:
    id: str
    content_id: str
    video_id: str | None
    """Set on a user's caption."""
    time_s: float | None
    """Set on a generated query."""
    text: str

    @classmethod
    def caption(cls, video: VideoRecord, text: str) -> Self:
        return cls(_key(video.content_id, video.id, text), video.content_id, video.id, None, text)

    @classmethod
    def generated(cls, content_id: str, turn: int, time_s: float, text: str) -> Self:
        return cls(_key(content_id, turn), content_id, None, time_s, text)


def replace_captions(connection: sa.Connection, video: VideoRecord, sentences: Iterable[str]) -> None:
    """Those that stay keep their vectors."""
    captions = [Text.caption(video, sentence) for sentence in sentences]
    known = connection.scalars(sa.select(texts.c.id).where(texts.c.video_id == video.id))
    for gone in set(known) - {caption.id for caption in captions}:
        connection.execute(texts.delete().where(texts.c.id == gone))
    put(connection, captions)


def put(connection: sa.Connection, new: Sequence[Text]) -> None:
    insert_missing(connection, texts, [asdict(text) for text in new])


def select(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[Text]:
    query = sa.select(texts).where(texts.c.text != "", *conditions)
    return sorted((Text(*row) for row in connection.execute(query)), key=lambda text: text.id)


def counts(connection: sa.Connection, *, generated: bool) -> Counter[str]:
    """For each file, its captions, or the queries that were asked for, whether or not they were usable."""
    query = sa.select(texts.c.content_id, sa.func.count()).where(texts.c.video_id.is_(None) == generated)
    return Counter(dict(connection.execute(query.group_by(texts.c.content_id)).tuples().all()))


def owners(connection: sa.Connection, text_ids: Collection[str]) -> list[str]:
    """The ids of the videos whose files these texts are about."""
    about = sa.select(texts.c.content_id).where(texts.c.id.in_(text_ids))
    return list(connection.scalars(sa.select(videos.c.id).where(videos.c.content_id.in_(about))))


def put_vectors(connection: sa.Connection, text_ids: Sequence[str], model: str, vectors: Vectors) -> None:
    """Texts that were deleted meanwhile are passed over."""
    present = set(connection.scalars(sa.select(texts.c.id).where(texts.c.id.in_(text_ids))))
    rows = [
        {"text_id": text_id, "model": model, "vector": vector.tobytes()}
        for text_id, vector in zip(text_ids, vectors.astype(STORED), strict=True)
        if text_id in present
    ]
    insert_missing(connection, text_vectors, rows)


def get_vectors(connection: sa.Connection, text_ids: Collection[str], model: str) -> dict[str, Vectors]:
    query = sa.select(text_vectors).filter_by(model=model).where(text_vectors.c.text_id.in_(text_ids))
    return {row.text_id: decode(row.vector) for row in connection.execute(query)}


def with_vectors(
    connection: sa.Connection, content_ids: Collection[str], model: str
) -> list[tuple[Text, Vectors]]:
    query = sa.select(texts, text_vectors.c.vector).join(text_vectors).where(text_vectors.c.model == model)
    rows = connection.execute(query.where(texts.c.content_id.in_(content_ids)))
    return [(Text(*row[:-1]), decode(row.vector)) for row in rows]


def _key(*parts: object) -> str:
    return key_of(*parts)[:32]
