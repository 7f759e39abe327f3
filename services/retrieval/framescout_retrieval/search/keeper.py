"""Holds the index and the trained indexer that searches use, and replaces each in one step."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from framescout.catalog import trainings
from framescout.catalog.trainings import Serving
from framescout.errors import UnavailableError
from framescout.failures import explained
from framescout.resources import Resources
from framescout_retrieval.search import snapshots
from framescout_retrieval.search.compression import FEWEST_ROWS, Trial, compress
from framescout_retrieval.search.gpu import empty_gpu_scan, has_gpu_faiss
from framescout_retrieval.search.index import SearchIndex
from framescout_retrieval.search.table import BLOCK_ROWS, VectorTable

if TYPE_CHECKING:
    from framescout_retrieval.semid.placement import Placement

FOLLOW_EVERY_S = 0.5
LARGE_ROWS = 20_000  # below this a scan takes a few milliseconds, and reading the catalog a few seconds
QUIET_S = 5.0  # without a change, before upkeep that a running import would make stale
OVERDUE_S = 3600.0
FORGET_WITHIN_S = 24 * 3600.0

logger = logging.getLogger(__name__)


class Keeper:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._index: SearchIndex | None = None
        self._placement: Placement | None = None
        self._opening, self._loading, self._compressing = (threading.Lock() for _ in range(3))
        self._stopping = threading.Event()
        self.has_caught_up = False
        self._uses_gpu = True
        self._saved_slots = 0
        self._saved_removal_at: float | None = None
        self._seen_version, self._changed_at, self._tended_at = 0, 0.0, time.monotonic()

    def start(self) -> None:
        """Catch up, and then follow the catalog in the background."""
        with suppress(UnavailableError):  # searches will say which model is missing
            self._open().catch_up()
            self.has_caught_up = True
        for step in (self.refresh, self.tend):
            threading.Thread(target=self._repeat, args=(step,), name="search-keeper", daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()

    def current(self, wanted: str) -> tuple[SearchIndex, "Placement | None"]:
        """With every committed change. While a new indexer loads, the old one serves."""
        if wanted == "semid" and self._placement is None:
            self.refresh()
        index, placement = self._open(), self._placement
        index.catch_up()
        if wanted == "ann" and _has_outgrown(index.pictures, FEWEST_ROWS):
            self._compress(index, index.pictures)
        return index, placement if placement and placement.index is index else None

    def refresh(self) -> None:
        """Return once the catalog's indexer serves."""
        with self._loading:
            index = self._open()
            index.catch_up()
            self.has_caught_up = True
            self._placement = self._placed(index, self._serving())

    def _repeat(self, step: Callable[[], None]) -> None:
        while not self._stopping.wait(FOLLOW_EVERY_S):
            try:
                step()
            except Exception as error:
                is_bug = not isinstance(explained(error), UnavailableError)
                logger.warning("Search is behind the catalog, and will try again: %s", error, exc_info=is_bug)
                self._stopping.wait(self._resources.settings.retry_interval_s)

    def _serving(self) -> Serving:
        with self._resources.database.reading() as catalog:
            return trainings.serving(catalog)

    def _open(self) -> SearchIndex:
        with self._opening:
            if self._index is None:
                serving = self._serving()
                if found := snapshots.load(self._resources, serving):
                    self._saved_slots, self._saved_removal_at = len(found.ids), found.first_removal_at
                self._index = found or SearchIndex(self._resources, *serving.models)
            return self._index

    def _placed(self, index: SearchIndex, serving: Serving) -> "Placement | None":
        placement = self._placement
        if serving.visual_model != index.visual.model_name:  # until the index is rebuilt
            return placement
        if serving.training_id is None:
            return None
        from framescout_retrieval.semid.indexer import Indexer
        from framescout_retrieval.semid.placement import Placement

        if placement is None or placement.indexer.id != serving.training_id:
            indexer = Indexer.load(self._resources.objects, serving.training_id)
        elif placement.index is index:
            return placement
        else:
            indexer = placement.indexer
        return Placement(indexer, index, self._resources.shared_cache)

    def tend(self) -> None:
        """Rebuild, compress, measure and save, as each falls due."""
        index, serving, now = self._open(), self._serving(), time.monotonic()
        if serving.models != index.models or _is_littered(index):
            index = self._rebuilt(serving)
        if self._uses_gpu and len(index.pictures) >= LARGE_ROWS and has_gpu_faiss():
            self._copy_to_gpu(index)
        if index.version != self._seen_version:
            self._seen_version, self._changed_at = index.version, now
        if now - self._changed_at < QUIET_S and now - self._tended_at < OVERDUE_S:
            return
        self._tended_at = now
        self._compress_large(index)
        if (placement := self._placement) and index.measures and placement.measure is None:
            placement.take_measure(Trial(index.pictures, index.visual.reference().queries))
        # With the time of the first removal too, or each restart would put off forgetting it.
        slots, removal_at = len(index.ids), index.first_removal_at
        if _is_large(index) and (slots > 1.1 * self._saved_slots or removal_at != self._saved_removal_at):
            snapshots.save(index, self._resources.objects)
            self._saved_slots, self._saved_removal_at = slots, removal_at
            logger.info("Saved the search index of %d videos", len(index.slot_of))

    def _rebuilt(self, serving: Serving) -> SearchIndex:
        """Built beside the old one, which serves meanwhile."""
        index = SearchIndex(self._resources, *serving.models)
        index.catch_up()
        self._compress_large(index)
        with self._loading:
            self._placement, self._index = self._placed(index, self._serving()), index
        self._saved_slots = 0
        if not _is_large(index):
            snapshots.remove(self._resources.objects, index.version)
        return index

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
            index.measures = index.measures | {"exact": Trial(table, index.visual.reference().queries).scan()}

    def _compress_large(self, index: SearchIndex) -> None:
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
                    index.measures = {"ann": measure, "exact": trial.scan()}


def _has_outgrown(table: VectorTable, fewest_rows: int) -> bool:
    """Lists suit a table of about the square of their number, so they are made again as it grows."""
    return len(table) >= fewest_rows and (not table.compressed or len(table) > 4 * table.compressed.nlist**2)


def _is_large(index: SearchIndex) -> bool:
    return sum(map(len, index.tables.values())) >= LARGE_ROWS


def _is_littered(index: SearchIndex) -> bool:
    """Rows that were struck out take memory, and stay in the snapshot, until the index is built again."""
    rows, live = sum(map(len, index.tables.values())), sum(t.live_rows for t in index.tables.values())
    is_overdue = index.first_removal_at is not None and time.time() - index.first_removal_at > FORGET_WITHIN_S
    return rows - live > max(live / 2, 1000) or is_overdue
