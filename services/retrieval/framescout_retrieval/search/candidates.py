"""The first stage: an exact FAISS index of vectors that belong to videos. The caller holds the lock."""

from collections.abc import Collection

import faiss
import numpy as np

from framescout.arrays import Indices, Vectors

_ROW_BITS = 24  # a FAISS id is the video's slot, then the row within the video


class CandidateIndex:
    """Scores are similarity less baseline: the baseline rides along as one more dimension."""

    def __init__(self) -> None:
        self._index: faiss.IndexIDMap | None = None
        self._rows: dict[int, int] = {}

    def __bool__(self) -> bool:
        return bool(self._rows)

    def add(self, slot: int, vectors: Vectors, baseline: Vectors) -> None:
        if self._index is None:
            self._index = faiss.IndexIDMap(faiss.IndexFlatIP(vectors.shape[1] + 1))
        self._rows[slot] = len(vectors)
        self._index.add_with_ids(np.column_stack([vectors, -baseline]), self._ids(slot))

    def remove(self, slot: int) -> None:
        if self._index is not None and self._rows.pop(slot, 0):
            self._index.remove_ids(faiss.IDSelectorRange(slot << _ROW_BITS, (slot + 1) << _ROW_BITS))

    def search(
        self, query: Vectors, rows: int, videos: int, among: Collection[int] | None
    ) -> tuple[Indices, Indices, Vectors]:
        """The slots, rows and scores of the best `rows`, and of the best of further videos up to `videos`."""
        slots = self._rows.keys() if among is None else self._rows.keys() & among
        if self._index is None or not slots:
            return np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.float32)
        parameters = None
        if among is not None:
            selector = faiss.IDSelectorBatch(np.concatenate([self._ids(slot) for slot in slots]))
            parameters = faiss.SearchParameters()
            parameters.sel = selector
        extended = np.append(query, np.float32(1))[None]
        depth = rows
        while True:
            scores, ids = self._index.search(extended, min(depth, self._index.ntotal), params=parameters)
            scores, ids = scores[ids >= 0], ids[ids >= 0]
            # One long video can fill the list by itself.
            firsts = np.unique(ids >> _ROW_BITS, return_index=True)[1]
            if len(firsts) >= min(videos, len(slots)) or depth >= self._index.ntotal:
                kept = np.union1d(np.arange(min(rows, len(ids))), np.sort(firsts)[:videos])
                return ids[kept] >> _ROW_BITS, ids[kept] & ((1 << _ROW_BITS) - 1), scores[kept]
            depth *= 4

    def _ids(self, slot: int) -> Indices:
        return (slot << _ROW_BITS) + np.arange(self._rows[slot], dtype=np.int64)
