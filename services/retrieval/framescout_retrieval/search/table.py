"""Vectors that belong to videos, in half precision, and the two ways to scan them."""

import threading
from collections.abc import Iterator
from typing import Any

import faiss
import numpy as np

from framescout.arrays import Indices, Mask, Vectors
from framescout_retrieval.search.gpu import GpuScan
from framescout_retrieval.search.growing import Growing

BLOCK_ROWS = 32_768  # so that adding a row never moves more than one block
SHORTLIST = 384  # further rows that the compressed index gives, to be scored exactly
_SPARE_COLUMNS = 8  # one for the baseline; FAISS is fastest on multiples of 8


class VectorTable:
    """Rows are only ever appended or struck out. A row's score is its similarity less its baseline."""

    def __init__(self) -> None:
        self.lock = threading.RLock()  # FAISS cannot be searched while it changes
        self.blocks: list[faiss.Index] = []
        self.slots = Growing(np.empty(0, np.int64))
        """Each row's video, ascending."""
        self.keys = Growing(np.empty(0, np.int64))
        """What the row stands for: a moment's id, a cue's place in its track, or 1 for a user's caption."""
        self.alive = Growing(np.empty(0, np.bool_))
        self.live_rows = 0
        self.compressed: faiss.IndexIVF | None = None
        self.on_gpu: GpuScan | None = None
        """Serves exact scans while it has every row."""

    def __len__(self) -> int:
        return len(self.keys)

    def add(self, slots: Indices, keys: Indices, vectors: Vectors, baselines: Vectors) -> None:
        rows = widened(vectors, -baselines)
        with self.lock:
            if self.compressed:
                self.compressed.add(rows)
            while len(rows):
                if not self.blocks or self.blocks[-1].ntotal == BLOCK_ROWS:
                    self.blocks.append(
                        faiss.index_factory(rows.shape[1], "SQfp16", faiss.METRIC_INNER_PRODUCT)
                    )
                room = BLOCK_ROWS - self.blocks[-1].ntotal
                self.blocks[-1].add(rows[:room])
                rows = rows[room:]
            self.slots.extend(slots)
            self.keys.extend(keys)
            self.alive.extend(np.ones(len(keys)))
            self.live_rows += len(keys)

    def remove(self, slot: int) -> None:
        with self.lock:
            rows = self.rows_of(slot)
            self.alive.values[rows] = False
            self.live_rows -= len(rows)

    def rows_of(self, slot: int) -> Indices:
        first, stop = np.searchsorted(self.slots.values, [slot, slot + 1])
        return np.arange(first, stop)

    def rows_among(self, slots: Mask) -> Mask:
        """The live rows of these videos. Those added since the mask was made are left out."""
        with self.lock:
            rows: Mask = self.alive.values & np.append(slots, False).take(self.slots.values, mode="clip")
            return rows

    def read(self, rows: Indices) -> Vectors:
        """With their spare columns."""
        with self.lock:
            found = np.empty((len(rows), self.blocks[0].d), np.float32)
            blocks, places = np.divmod(rows, BLOCK_ROWS)
            for block in np.unique(blocks):
                found[blocks == block] = self.blocks[block].reconstruct_batch(places[blocks == block])
            return found

    def vectors(self, rows: Indices) -> Vectors:
        return self.read(rows)[:, :-_SPARE_COLUMNS]

    def pieces(self, start: int = 0, size: int = 2048) -> Iterator[Indices]:
        """All rows from `start` on; by default so few at a time that reading them keeps no search waiting."""
        while len(rows := np.arange(start, min(start + size, len(self)))):
            yield rows
            start += len(rows)

    def search(self, query: Vectors, count: int, among: Mask | None, *, ann: bool) -> tuple[Indices, Vectors]:
        """The best live rows and their scores, best first. `query` is `widened`."""
        with self.lock:
            wanted = self.alive.values
            if among is not None:
                wanted = wanted & np.pad(among, (0, len(self) - len(among)))
            bits = np.packbits(wanted, bitorder="little")
            shortlist = count + SHORTLIST
            # A filter that leaves no more than the shortlist leaves nothing to approximate.
            if ann and self.compressed and (among is None or np.count_nonzero(wanted) > shortlist):
                # The rows that a filter lets through may all lie far from the query.
                lists = self.compressed.nprobe if among is None else self.compressed.nlist
                while True:
                    options = faiss.SearchParametersIVF(nprobe=lists)  # type: ignore[call-arg]
                    _, rows = _search(self.compressed, query, shortlist, bits, options)
                    if len(rows) >= count or lists >= self.compressed.nlist:
                        return _best(rows, self.read(rows) @ query, count)
                    lists *= 2
            gpu = self.on_gpu
            if gpu and len(gpu) == len(self) and (best := gpu.search(query, shortlist, wanted)) is not None:
                return _best(best, self.read(best) @ query, count)
            found = [(np.empty(0, np.float32), np.empty(0, np.int64))]
            for first, block in zip(range(0, len(self), BLOCK_ROWS), self.blocks, strict=True):
                if (part := bits[first // 8 : (first + BLOCK_ROWS) // 8]).any():
                    scores, rows = _search(block, query, count, part, faiss.SearchParameters())
                    found.append((scores, first + rows))
            scores, rows = map(np.concatenate, zip(*found, strict=True))
            return _best(rows, scores, count)


def widened(vectors: Vectors, last: Vectors | float) -> Vectors:
    """The baseline rides along as one more dimension. A query has its weight there."""
    rows = np.zeros((*vectors.shape[:-1], vectors.shape[-1] + _SPARE_COLUMNS), np.float32)
    rows[..., :-_SPARE_COLUMNS], rows[..., -1] = vectors, last
    return rows


def _search(
    index: faiss.Index, query: Vectors, count: int, bits: Any, options: Any
) -> tuple[Vectors, Indices]:
    options.sel = selector = faiss.IDSelectorBitmap(bits)  # type: ignore[call-arg]
    scores, rows = index.search(query[None], min(count, index.ntotal), params=options)
    del selector  # it had to live until here
    return scores[rows >= 0], rows[rows >= 0]


def _best(rows: Indices, scores: Vectors, count: int) -> tuple[Indices, Vectors]:
    order = np.lexsort((rows, -scores))[:count]
    return rows[order], scores[order]
