"""An indexer at work on a search index: which moments each SemID holds now, and which a query leads to."""

import hashlib
import math
import time
from dataclasses import dataclass

import numpy as np
import torch

from framescout.arrays import Indices, Mask, Vectors
from framescout.catalog.moments import Moments
from framescout.metrics import BEAM_SEARCHES, count_lookup, timed
from framescout.models.reference import reference_queries
from framescout.shared_cache import SharedCache
from framescout_retrieval.search.compression import CANDIDATES, Measure, Trial
from framescout_retrieval.search.growing import Growing
from framescout_retrieval.search.index import SearchIndex
from framescout_retrieval.search.question import Sentence
from framescout_retrieval.semid.axes import WIDTH
from framescout_retrieval.semid.indexer import Indexer
from framescout_retrieval.semid.model import Occupancy, priors
from framescout_retrieval.semid.tree import PAPER_BEAMS

_PROPOSAL = np.dtype([("semid", "<i4"), ("log_probability", "<f4")])


@dataclass(frozen=True)
class _State:
    version: int
    semids: Indices
    """Each row's."""
    alive: Mask
    occupancy: Occupancy


class Placement:
    def __init__(self, indexer: Indexer, index: SearchIndex, cache: SharedCache) -> None:
        self.indexer, self.index, self._cache = indexer, index, cache
        self.measure: Measure | None = None
        self._semids, self._counted = Growing(np.empty(0, np.int64)), Growing(np.empty(0, np.bool_))
        self._totals = np.zeros((len(indexer.tree.parents), WIDTH + 1))
        self._state: _State | None = None
        while self._place_some():
            pass

    def candidates(self, text: str, allowed: Mask | None, beams: int | None, rows: int, videos: int) -> Mask:
        """The rows of the best `beams` SemIDs.

        By default those of the paper's 11, then of more for as long as `rows` has room or `videos` lack.
        """
        state = self._now()
        wanted = (
            state.alive
            if allowed is None
            else state.alive & np.pad(allowed, (0, len(state.alive) - len(allowed)))
        )
        sizes = np.bincount(state.semids[wanted], minlength=len(self._totals))
        least, width = beams or PAPER_BEAMS, beams or _width(sizes, rows)
        while sizes.any():
            found = self._propose(text, state, None if allowed is None else sizes, width)
            # Past the first 11, a SemID earns its place by its probability for each moment that it adds.
            worth = found["log_probability"] - np.log(sizes[found["semid"]])
            worth[:least] = np.inf
            ranked = found["semid"][np.argsort(-worth, kind="stable")]
            taken = ranked[: max(least, int(np.searchsorted(sizes[ranked].cumsum(), rows, "right")))]
            members = wanted & np.isin(state.semids, taken)
            slots = self.index.pictures.slots.values[np.flatnonzero(members)]
            if beams or len(np.unique(slots)) >= videos or len(taken) == len(found) < width:
                return members
            least = 2 * max(least, len(taken))
            width = max(width, least)
        return wanted

    def learned_evidence(self, query: Sentence, candidates: Moments, rows: Indices) -> Vectors:
        adapter, prior = self.indexer.adapter, np.zeros(len(rows), np.float32)
        if adapter is None or self.indexer.subtitle_model != query.sentences.model_name:
            return prior
        if adapter.weights[-1]:
            state = self._now()
            sizes = np.bincount(state.semids[state.alive], minlength=len(self._totals))
            if sizes.any():
                found = self._propose(query.text, state, None, _width(sizes, CANDIDATES))
                prior = priors(found["semid"], found["log_probability"], sizes)[state.semids[rows]]
        signals = adapter.signals(query.look[None], query.meaning[None], candidates.pooled, prior[None])
        return adapter.evidence(signals[0])

    def take_measure(self, trial: Trial) -> None:
        queries, state = reference_queries(), self._now()
        started = time.perf_counter()  # apart, since another replica's trial may have filled the cache
        self._generate(queries[0], state.occupancy, PAPER_BEAMS)
        seconds = time.perf_counter() - started
        found = trial.run(lambda n: np.flatnonzero(self.candidates(queries[n], None, None, CANDIDATES, 0)))
        self.measure = Measure(found.recall, max(found.seconds, seconds))

    def _propose(self, text: str, state: _State, sizes: Indices | None, beams: int) -> np.ndarray:
        """`sizes` closes the branches that a filter has emptied."""
        digest = hashlib.sha256(
            text.lower().encode() + b"\0" + (b"" if sizes is None else np.packbits(sizes > 0).tobytes())
        )
        key = f"semids:{self.indexer.id}:{state.version}:{beams}:{digest.hexdigest()}"
        data = self._cache.get(key)
        count_lookup("semids", hit=data is not None)
        if data is None:
            data = self._generate(text, state.occupancy if sizes is None else self._only(state, sizes), beams)
            self._cache.put(key, data)
        return np.frombuffer(data, _PROPOSAL)

    @timed("beam_search")
    def _generate(self, text: str, occupancy: Occupancy, beams: int) -> bytes:
        BEAM_SEARCHES.inc()
        semids, scores = self.indexer.propose(text, beams, occupancy)
        return np.array(list(zip(semids.tolist(), scores.tolist(), strict=True)), _PROPOSAL).tobytes()

    def _only(self, state: _State, sizes: Indices) -> Occupancy:
        semids, log_counts = np.flatnonzero(sizes), state.occupancy.log_counts
        is_open = torch.from_numpy(self.indexer.tree.totals(semids, np.ones(len(semids), np.float32)) > 0)
        return Occupancy(
            state.occupancy.centroids, log_counts.where(is_open.to(log_counts.device), -torch.inf)
        )

    def _now(self) -> _State:
        with self.index.lock:
            if self._state is None or self._state.version != self.index.version:
                while self._place_some():
                    pass
                alive = self.index.pictures.alive.values.copy()
                for gone in np.array_split(
                    np.flatnonzero(self._counted.values & ~alive), 1 + len(alive) // 50_000
                ):
                    if len(gone):
                        self._count(gone, self.index.pictures.vectors(gone), -1)
                occupancy = self.indexer.generator.occupancy(self._totals.astype(np.float32))
                self._state = _State(self.index.version, self._semids.values, alive, occupancy)
            return self._state

    def _place_some(self) -> bool:
        """A moment that came after training takes the SemID of the nearest leaf."""
        table, indexer = self.index.pictures, self.indexer
        with self.index.lock:
            if (rows := next(table.pieces(len(self._semids)), None)) is None:
                return False
            vectors, ids = table.vectors(rows), table.keys.values[rows]
            semids, is_known = indexer.placed(ids)
            semids[~is_known] = indexer.tree.semids_of(vectors[~is_known])
            self._semids.extend(semids)
            self._counted.extend(np.zeros(len(rows)))
            self._count(rows, vectors, 1)
            return True

    def _count(self, rows: Indices, vectors: Vectors, sign: int) -> None:
        summands = self.indexer.generator.summands(vectors)
        self._totals += sign * self.indexer.tree.totals(self._semids.values[rows], summands)
        self._counted.values[rows] = sign > 0


def _width(sizes: Indices, rows: int) -> int:
    """Enough beams to hold half as many moments again as are wanted."""
    return max(PAPER_BEAMS, math.ceil(1.5 * rows * np.count_nonzero(sizes) / max(sizes.sum(), 1)))
