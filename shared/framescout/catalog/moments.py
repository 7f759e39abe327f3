"""Reading and writing moments: the runs of frames that search ranks."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
import sqlalchemy as sa

from framescout.arrays import Floats, Indices, Vectors, unit
from framescout.catalog.database import Database, insert_missing, written_out
from framescout.catalog.tables import moments
from framescout.catalog.vectors import STORED, Stretches, decode

_STRETCH = np.dtype(("<f8", 3))
_AT_ONCE = 4096


@dataclass(frozen=True)
class Moments:
    """Several moments, with their frames end to end: moment i has those from edge i to edge i + 1."""

    ids: Indices
    content_ids: list[str]
    edges: Indices
    stretches: Stretches
    vectors: Vectors

    @classmethod
    def of_rows(cls, rows: Sequence[sa.Row[Any]]) -> Self:
        ids, content_ids, _, _, stretches, vectors = zip(*rows, strict=True) if rows else [()] * 6
        edges = np.cumsum([0, *(len(data) // _STRETCH.itemsize for data in stretches)])
        frames, starts_s, ends_s = np.frombuffer(b"".join(stretches), _STRETCH).T
        return cls(
            np.array(ids, np.int64),
            list(content_ids),
            edges,
            Stretches(frames.astype(np.int64), starts_s, ends_s),
            decode(b"".join(vectors)).reshape(edges[-1], -1 if rows else 0),
        )

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def pooled(self) -> Vectors:
        """Each moment's mean frame. That of a blank moment is zero."""
        return unit(self.sums(np.ones(len(self.vectors), np.float32)))

    @cached_property
    def owners(self) -> Indices:
        """For each frame, its moment."""
        return np.repeat(np.arange(len(self)), np.diff(self.edges))

    @property
    def starts_s(self) -> Floats:
        return self.stretches.starts_s[self.edges[:-1]]

    def sums(self, weights: Vectors) -> Vectors:
        """Each moment's frames, weighted and added up."""
        from scipy.sparse import csr_array  # here, since the gateway reads the catalog too

        shape = len(self), len(weights)
        sums: Vectors = csr_array((weights, np.arange(len(weights)), self.edges), shape) @ self.vectors
        return sums


def as_rows(
    content_id: str, model: str, edges: Iterable[int], stretches: Stretches, vectors: Vectors
) -> list[dict[str, Any]]:
    """One video's moments, for `put`."""
    table = np.column_stack([stretches.frames, stretches.starts_s, stretches.ends_s]).astype(_STRETCH.base)
    stored = vectors.astype(STORED)
    return [
        {"content_id": content_id, "model": model, "start_s": float(table[first, 1])}
        | {"stretches": table[first:stop].tobytes(), "vectors": stored[first:stop].tobytes()}
        for first, stop in pairwise(edges)
    ]


def put(connection: sa.Connection, rows: Sequence[dict[str, Any]]) -> None:
    insert_missing(connection, moments, rows)


def by_id(connection: sa.Connection, ids: Collection[int]) -> Moments:
    """Those that still exist, by ascending id."""
    query = sa.select(moments).where(moments.c.id.in_(written_out(ids))).order_by(moments.c.id)
    return Moments.of_rows(connection.execute(query).all())


def of_contents(connection: sa.Connection, content_ids: Collection[str], model: str) -> Moments:
    """Each file's are together, in time order."""
    query = sa.select(moments).filter_by(model=model).where(moments.c.content_id.in_(content_ids))
    return Moments.of_rows(connection.execute(query.order_by("content_id", "start_s")).all())


def all_of(database: Database, model: str) -> Iterator[Moments]:
    """The whole library's, a few thousand at a time, by ascending id."""
    query, last_id = sa.select(moments).filter_by(model=model).order_by(moments.c.id).limit(_AT_ONCE), -1
    while True:
        with database.reading() as catalog:
            batch = Moments.of_rows(catalog.execute(query.where(moments.c.id > last_id)).all())
        if not batch:
            return
        yield batch
        last_id = int(batch.ids[-1])


def frame_at(connection: sa.Connection, content_id: str, model: str, time_s: float) -> int:
    """The indexed frame that stands for this time."""
    query = sa.select(moments.c.stretches).filter_by(content_id=content_id, model=model)
    data = connection.scalar(
        query.where(moments.c.start_s <= time_s).order_by(moments.c.start_s.desc()).limit(1)
    )
    frames, starts_s, _ = np.frombuffer(data or b"", _STRETCH).T
    return int(frames[starts_s <= time_s].max(initial=0))


def exist(content_id: sa.ColumnElement[str] | str, model: str) -> sa.Exists:
    return sa.exists().where(moments.c.content_id == content_id, moments.c.model == model)
