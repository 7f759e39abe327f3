"""What a large index needs now and then: compressing, measuring, a copy on the GPU and a snapshot."""

import logging
import threading
import time
from typing import TYPE_CHECKING

from framescout.objects import Objects
from framescout_retrieval.search import snapshots
from framescout_retrieval.search.compression import FEWEST_ROWS, Trial, compress, measure_scan, suitable_lists
from framescout_retrieval.search.gpu import empty_gpu_scan, has_gpu_faiss
from framescout_retrieval.search.index import SearchIndex
from framescout_retrieval.search.table import BLOCK_ROWS, VectorTable

if TYPE_CHECKING:
    from framescout_retrieval.semid.placement import Placement

LARGE_ROWS = 20_000  # below this a scan takes a few milliseconds, and reading the catalog a few seconds
QUIET_S = 5.0  # without a change, before upkeep that a running import would make stale
OVERDUE_S = 3600.0
FORGET_WITHIN_S = 24 * 3600.0

logger = logging.getLogger(__name__)


class Upkeep:
    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._compressing = threading.Lock()
        self._uses_gpu = True
        self._saved_slots = 0
        self._saved_removal_at: float | None = None
        self._seen_version, self._changed_at, self._tended_at = 0, 0.0, time.monotonic()

    def tend(self, index: SearchIndex, placement: "Placement | None") -> None:
        now = time.monotonic()
        if self._uses_gpu and len(index.pictures) >= LARGE_ROWS and has_gpu_faiss():
            self._copy_to_gpu(index)
        if index.version != self._seen_version:
            self._seen_version, self._changed_at = index.version, now
        if now - self._changed_at < QUIET_S and now - self._tended_at < OVERDUE_S:
            return
        self._tended_at = now
        self.compress_large(index)
        if placement and index.measures and placement.measure is None:
            placement.take_measure(Trial(index.pictures, index.visual.reference().queries))
        # With the time of the first removal too, or each restart would put off forgetting it.
        slots, removal_at = len(index.ids), index.first_removal_at
        if _is_large(index) and (slots > 1.1 * self._saved_slots or removal_at != self._saved_removal_at):
            snapshots.save(index, self._objects)
            self._saved_slots, self._saved_removal_at = slots, removal_at
            logger.info("Saved the search index of %d videos", len(index.slot_of))

    def note_saved(self, index: SearchIndex) -> None:
        self._saved_slots, self._saved_removal_at = len(index.ids), index.first_removal_at

    def note_rebuilt(self, index: SearchIndex) -> None:
        self._saved_slots = 0
        if not _is_large(index):
            snapshots.remove(self._objects, index.version)

    def compress_on_demand(self, index: SearchIndex) -> None:
        if _has_outgrown(index.pictures, FEWEST_ROWS):
            self._compress(index, index.pictures)

    def _copy_to_gpu(self, index: SearchIndex) -> None:
        table, is_new = index.pictures, index.pictures.on_gpu is None
        try:
            table.on_gpu = table.on_gpu or empty_gpu_scan(table.blocks[0].d)
            for piece in table.pieces(len(table.on_gpu), BLOCK_ROWS):  # each add moves all that is there
                table.on_gpu.add(table.read(piece))
        except RuntimeError as error:
            logger.warning("The search index stays off the GPU: %s", error)
            table.on_gpu, self._uses_gpu = None, False
        if index.measures and (is_new or not self._uses_gpu):
            index.measures = index.measures | {"exact": measure_scan(table)}

    def compress_large(self, index: SearchIndex) -> None:
        for table in index.tables.values():
            if _has_outgrown(table, LARGE_ROWS) or (
                table is index.pictures and len(table) >= LARGE_ROWS and not index.measures
            ):
                self._compress(index, table)

    def _compress(self, index: SearchIndex, table: VectorTable) -> None:
        before = table.compressed
        with self._compressing:
            if table.compressed is before:
                encoder = index.visual if table is index.pictures else index.sentences
                trial = Trial(table, encoder.reference().queries)
                measure, self._saved_slots = compress(table, trial), 0
                if table is index.pictures and len(table) >= LARGE_ROWS:
                    index.measures = {"ann": measure, "exact": measure_scan(table)}


def _has_outgrown(table: VectorTable, fewest_rows: int) -> bool:
    """The lists are made again each time that the table has about doubled."""
    lists = table.compressed.nlist if table.compressed else 0
    return len(table) >= fewest_rows and suitable_lists(len(table)) > 1.4 * lists


def _is_large(index: SearchIndex) -> bool:
    return sum(map(len, index.tables.values())) >= LARGE_ROWS


def is_littered(index: SearchIndex) -> bool:
    """Rows that were struck out take memory, and stay in the snapshot, until the index is built again."""
    rows, live = sum(map(len, index.tables.values())), sum(t.live_rows for t in index.tables.values())
    is_overdue = index.first_removal_at is not None and time.time() - index.first_removal_at > FORGET_WITHIN_S
    return rows - live > max(live / 2, 1000) or is_overdue
