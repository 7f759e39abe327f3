"""Builds a table's compressed index, and measures a first stage against the exact scan."""

import logging
import math
import statistics
import time
import timeit
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import faiss
import numpy as np

from framescout.arrays import Indices, Vectors
from framescout_retrieval.search.table import VectorTable, widened

CANDIDATES = 256
FEWEST_ROWS = 64
WANTED_RECALL = 0.98  # on the reference queries, which are harder than those that a library can answer
_BEST = 10
_ROWS_PER_LIST = 48  # to train on

logger = logging.getLogger(__name__)


class Measure(NamedTuple):
    recall: float
    """The share of the exact scan's best ten that are among the candidates."""
    seconds: float


class Trial:
    """Queries whose best rows are known."""

    def __init__(self, table: VectorTable, queries: Vectors) -> None:
        self.queries = widened(queries, 1)
        best = faiss.ResultHeap(len(queries), _BEST, keep_max=True)
        for piece in table.pieces():
            rows = piece[table.alive.values[piece]]
            if len(rows):
                best.add_result_subset(np.arange(len(queries)), self.queries @ table.read(rows).T, rows)
        best.finalize()
        self._best: Indices = best.I

    def run(self, candidates: Callable[[int], Indices]) -> Measure:
        """`candidates` gives the rows for the query of that number."""
        recalls, seconds = [], []
        for number, best in enumerate(self._best):
            started = time.perf_counter()
            rows = candidates(number)
            seconds.append(time.perf_counter() - started)
            recalls.append(np.isin(best[best >= 0], rows).mean())
        return Measure(float(np.mean(recalls)), float(np.median(seconds)))


def measure_scan(table: VectorTable) -> Measure:
    """The exact scan, of which only the time is in question."""
    scan = partial(table.search, table.read(np.arange(1))[0], CANDIDATES, None, ann=False)
    return Measure(1.0, statistics.median(timeit.repeat(scan, number=1, repeat=3)))


def suitable_lists(rows: int) -> int:
    """A sentence is near no list, so it takes many small ones to pass over most of the rows."""
    return max(1, min(math.isqrt(4 * rows), rows // _ROWS_PER_LIST))


def compress(table: VectorTable, trial: Trial) -> Measure:
    """Give the table inverted lists of 4-bit codes, with as few probed as keep the recall."""
    lists = suitable_lists(len(table))
    sample = np.random.default_rng(0).permutation(len(table))[: max(_ROWS_PER_LIST * lists, 4096)]
    rows = table.read(np.sort(sample))
    width = rows.shape[1]
    index = faiss.IndexIVFPQFastScan(
        faiss.IndexFlatIP(width), width, lists, width // 2, 4, faiss.METRIC_INNER_PRODUCT
    )
    index.by_residual = True
    index.cp.min_points_per_centroid = index.pq.cp.min_points_per_centroid = 1
    index.train(rows)
    index.nprobe = lists
    for piece in table.pieces():
        index.add(table.read(piece))
    with table.lock:
        for piece in table.pieces(index.ntotal):
            index.add(table.read(piece))
        table.compressed = index

    probed = min(lists, max(lists // 32, math.ceil(2 * CANDIDATES * lists / len(table))))
    while True:
        measure = trial.run(partial(_probing, table, index, probed, trial))
        if measure.recall >= WANTED_RECALL or probed == lists:
            index.nprobe = probed
            logger.info(
                "Compressed %d vectors: %d of %d lists give a recall of %.3f",
                len(table),
                probed,
                lists,
                measure.recall,
            )
            return measure
        probed = min(lists, math.ceil(1.25 * probed))


def _probing(table: VectorTable, index: faiss.IndexIVF, lists: int, trial: Trial, number: int) -> Indices:
    with table.lock:  # so that no search sees a setting that is only being tried
        before, index.nprobe = index.nprobe, lists
        rows, _ = table.search(trial.queries[number], CANDIDATES, None, ann=True)
        index.nprobe = before
    return rows
