"""Reading and writing vectors, each under the name of the model that made it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import sqlalchemy as sa

from framescout.arrays import Floats, Indices, Vectors
from framescout.catalog.database import insert_missing, written_out
from framescout.catalog.tables import frame_vectors, stretches, track_vectors

STORED = np.dtype("<f2")


@dataclass(frozen=True)
class Stretches:
    """Ingest's frames in time order, each standing for the time from its start to its end."""

    frames: Indices
    starts_s: Floats
    ends_s: Floats


def as_stored(vectors: Vectors) -> Vectors:
    """Rounded as storing rounds them, so that an answer is the same before and after."""
    return vectors.astype(STORED).astype(np.float32)


def put_frames(
    connection: sa.Connection, content_id: str, model: str, frames: Indices, vectors: Vectors
) -> None:
    rows = [
        {"content_id": content_id, "model": model, "frame_index": frame, "vector": vector.tobytes()}
        for frame, vector in zip(frames.tolist(), vectors.astype(STORED), strict=True)
    ]
    insert_missing(connection, frame_vectors, rows)


def get_frames(
    connection: sa.Connection, content_id: str, model: str, among: Iterable[int] | None = None
) -> tuple[Indices, Vectors]:
    """The frames that have a vector, ascending, and their vectors."""
    columns = frame_vectors.c
    query = sa.select(columns.frame_index, columns.vector).filter_by(content_id=content_id, model=model)
    if among is not None:
        query = query.where(columns.frame_index.in_(written_out(among)))
    rows = connection.execute(query.order_by(columns.frame_index)).all()
    vectors = decode(b"".join(row.vector for row in rows)).reshape(len(rows), -1 if rows else 0)
    return np.array([row.frame_index for row in rows], np.int64), vectors


def put_stretches(connection: sa.Connection, content_id: str, model: str, new: Stretches) -> None:
    rows = [
        {"content_id": content_id, "model": model, "frame_index": frame, "start_s": start_s, "end_s": end_s}
        for frame, start_s, end_s in zip(new.frames.tolist(), new.starts_s, new.ends_s, strict=True)
    ]
    insert_missing(connection, stretches, rows)


def get_stretches(connection: sa.Connection, content_id: str, model: str) -> Stretches:
    query = sa.select(stretches.c.frame_index, stretches.c.start_s, stretches.c.end_s)
    rows = connection.execute(query.filter_by(content_id=content_id, model=model).order_by("start_s"))
    frames, starts_s, ends_s = np.array([tuple(row) for row in rows], np.float64).reshape(-1, 3).T
    return Stretches(frames.astype(np.int64), starts_s, ends_s)


def put_passages(
    connection: sa.Connection, track_id: str, model: str, context: int, vectors: Vectors
) -> None:
    row = {"track_id": track_id, "model": model, "context": context, "dimensions": vectors.shape[1]}
    insert_missing(connection, track_vectors, [{**row, "vectors": vectors.astype(STORED).tobytes()}])


def find_passages(connection: sa.Connection, track_id: str, model: str, context: int) -> Vectors | None:
    row = connection.execute(_passages(track_id, model, context)).first()
    return decode(row.vectors).reshape(-1, row.dimensions) if row else None


def passage_width(connection: sa.Connection, track_id: str, model: str, context: int) -> int | None:
    """None unless they are stored."""
    width: int | None = connection.scalar(
        _passages(track_id, model, context).with_only_columns(track_vectors.c.dimensions)
    )
    return width


def _passages(track_id: str, model: str, context: int) -> sa.Select[Any]:
    return sa.select(track_vectors).filter_by(track_id=track_id, model=model, context=context)


def decode(data: bytes) -> Vectors:
    return np.frombuffer(data, STORED).astype(np.float32)
