"""Holds the index and the trained indexer that searches use, and replaces each in one step."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from framescout.catalog import trainings
from framescout.catalog.trainings import Serving
from framescout.errors import UnavailableError
from framescout.failures import is_bug
from framescout.resources import Resources
from framescout_retrieval.search import snapshots
from framescout_retrieval.search.index import SearchIndex
from framescout_retrieval.search.upkeep import Upkeep, is_littered

if TYPE_CHECKING:
    from framescout_retrieval.semid.placement import Placement

FOLLOW_EVERY_S = 0.5

logger = logging.getLogger(__name__)


class Keeper:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._index: SearchIndex | None = None
        self._placement: Placement | None = None
        self._upkeep = Upkeep(resources.objects)
        self._opening, self._loading = threading.Lock(), threading.Lock()
        self._stopping = threading.Event()
        self.has_caught_up = False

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
        if wanted == "ann":
            self._upkeep.compress_on_demand(index)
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
                logger.warning(
                    "Search is behind the catalog, and will try again: %s", error, exc_info=is_bug(error)
                )
                self._stopping.wait(self._resources.settings.retry_interval_s)

    def _serving(self) -> Serving:
        with self._resources.database.reading() as catalog:
            return trainings.serving(catalog)

    def _open(self) -> SearchIndex:
        with self._opening:
            if self._index is None:
                serving = self._serving()
                if found := snapshots.load(self._resources, serving):
                    self._upkeep.note_saved(found)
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
        index, serving = self._open(), self._serving()
        if serving.models != index.models or is_littered(index):
            index = self._rebuilt(serving)
        self._upkeep.tend(index, self._placement)

    def _rebuilt(self, serving: Serving) -> SearchIndex:
        """Built beside the old one, which serves meanwhile."""
        index = SearchIndex(self._resources, *serving.models)
        index.catch_up()
        self._upkeep.compress_large(index)
        with self._loading:
            self._placement, self._index = self._placed(index, self._serving()), index
        self._upkeep.note_rebuilt(index)
        return index
