"""/search from request to reply."""

import math
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
import sqlalchemy as sa

from framescout.arrays import Indices, Mask, Vectors
from framescout.catalog import moments
from framescout.catalog.moments import Moments
from framescout.metrics import timed
from framescout.resources import Resources
from framescout.schemas.search import IndexName, SearchRequest, SearchResponse, SearchStats
from framescout_retrieval.search import reranking
from framescout_retrieval.search.candidates import can_reach, choose, scan
from framescout_retrieval.search.compression import CANDIDATES
from framescout_retrieval.search.index import SearchIndex
from framescout_retrieval.search.keeper import Keeper
from framescout_retrieval.search.question import Example, Sentence, read_question
from framescout_retrieval.search.reranking import Match
from framescout_retrieval.search.results import Shelf, score
from framescout_retrieval.search.second_stage import QueryWeighted, SecondStage, open_second_stage
from framescout_retrieval.search.table import VectorTable, widened

if TYPE_CHECKING:
    from framescout_retrieval.semid.placement import Placement

RANKED_VIDEOS = 100  # ranked this many at a time, so that the pages within come from one ranking
SEMID_VIDEOS = 50  # the same for SemIDs, which cannot add one moment of a video at a time
SPEAKING_VIDEOS = 32
CAPTIONED_VIDEOS = 16  # that join the candidates for their captions alone
SPARE_VIDEOS = 8  # that fill the page if others are deleted during the search
MOST_CANDIDATES = 10_000


class Searcher:
    def __init__(self, resources: Resources, keeper: Keeper) -> None:
        self._resources, self._keeper = resources, keeper
        self._second_stage = open_second_stage(resources)

    def search(self, request: SearchRequest, image: BinaryIO | None = None) -> SearchResponse:
        started = time.perf_counter()
        index, placement = self._keeper.current(request.index)
        name = choose(request, index, placement)
        if (question := read_question(self._resources.database, index, request, image)) is None:
            return SearchResponse(results=[], stats=SearchStats(index=name, candidates=0, elapsed_s=0))
        with self._resources.database.reading() as catalog:
            shelf = Shelf(self._resources, catalog, index)
            search = _Search(request, question, name, index, placement, self._second_stage, catalog, shelf)
            matches, candidates = search.run()
            by_video: dict[str, list[Match]] = {}
            for match in sorted(matches, key=lambda m: (-m.evidence, index.ids[m.slot], m.place)):
                if request.min_score is None or score(match) >= request.min_score:
                    by_video.setdefault(index.ids[match.slot], []).append(match)
            page = list(by_video.values())[request.offset : request.offset + request.k]
            results = shelf.results(page, candidates, question.look) if page else []
        stats = SearchStats(
            index=name, candidates=len(matches) + search.unread, elapsed_s=time.perf_counter() - started
        )
        return SearchResponse(results=results, stats=stats)


@dataclass
class _Search:
    request: SearchRequest
    question: Sentence | Example
    name: IndexName
    index: SearchIndex
    placement: "Placement | None"
    second_stage: SecondStage
    catalog: sa.Connection
    shelf: Shelf
    unread: int = 0
    """Candidates that could not reach the page."""

    def run(self) -> tuple[list[Match], Moments]:
        pictures, among = self.index.pictures, self._allowed_slots()
        rows = self._first_stage(among)
        if isinstance(self.question, Example):
            return self._rerank(rows, {})
        if self.name == "semid" or self.request.candidates:  # then the first stage has the last word
            among = np.zeros(len(self.index.ids), bool)
            among[pictures.slots.values[rows]] = True
        captions = self._captions(self.question, among)
        told = sorted(captions, key=captions.__getitem__, reverse=True)[:CAPTIONED_VIDEOS]
        for slot in np.setdiff1d(told, pictures.slots.values[rows]):
            if len(own := pictures.rows_of(slot)):
                rows = np.append(rows, own[(pictures.read(own) @ widened(self.question.look, 1)).argmax()])
        matches, candidates = self._rerank(rows, captions)
        return matches + self._speech(self.question, among), candidates

    def _allowed_slots(self) -> Mask | None:
        own_id = self.question.video_id if isinstance(self.question, Example) else None
        if not self.request.filter and own_id is None:
            return None
        with self.index.lock:
            allowed = self.index.passing(self.request.filter)
            if own_id in self.index.slot_of:
                allowed[self.index.slot_of[own_id]] = False
        return allowed

    def _first_stage(self, among: Mask | None) -> Indices:
        request, question, pictures = self.request, self.question, self.index.pictures
        videos = RANKED_VIDEOS * math.ceil((request.offset + request.k) / RANKED_VIDEOS)
        rows = max(CANDIDATES, videos + min(videos, 1000))
        if request.candidates:
            rows, videos = request.candidates, 0
        allowed = None if among is None else pictures.rows_among(among)
        query = widened(question.look, isinstance(question, Sentence))  # baselines are for sentences
        with timed("candidates"):
            if self.name == "semid" and self.placement and isinstance(question, Sentence):
                needed = (
                    SEMID_VIDEOS * math.ceil((request.offset + request.k) / SEMID_VIDEOS) if videos else 0
                )
                allowed = self.placement.candidates(question.text, allowed, request.beams, rows, needed)
                rows, videos = max(rows, MOST_CANDIDATES), needed
                if np.count_nonzero(allowed) <= rows:
                    return np.flatnonzero(allowed)
            found, scores = scan(pictures, query, allowed, rows, videos, ann=self.name == "ann")
        if self.placement or self.index.captions.live_rows or type(self.second_stage) is not QueryWeighted:
            return found
        kept = found[can_reach(request.offset + request.k + SPARE_VIDEOS, self.index, found, scores)]
        self.unread = len(found) - len(kept)
        return kept

    @timed("rerank")
    def _rerank(self, rows: Indices, captions: dict[int, float]) -> tuple[list[Match], Moments]:
        pictures = self.index.pictures
        candidates = moments.by_id(self.catalog, pictures.keys.values[rows])
        if not candidates:
            return [], candidates
        rows = rows[np.isin(pictures.keys.values[rows], candidates.ids)]
        places = np.searchsorted(candidates.ids, pictures.keys.values[rows])
        if isinstance(self.question, Example):
            evidence = reranking.likeness(self.question, candidates)
        else:
            evidence = self.second_stage.score(self.question, candidates)
            if self.placement:
                some_row = rows[np.unique(places, return_index=True)[1]]
                evidence = evidence + self.placement.learned_evidence(self.question, candidates, some_row)
        return reranking.picture_matches(pictures.slots.values[rows], places, evidence, captions), candidates

    def _captions(self, query: Sentence, among: Mask | None) -> dict[int, float]:
        if not self.index.captions.live_rows:
            return {}
        return reranking.caption_evidence(*self._words(self.index.captions, query, among, 0))

    def _speech(self, query: Sentence, among: Mask | None) -> list[Match]:
        if not self.index.speech.live_rows:
            return []
        # Every video has a picture, so that index alone fills the page.
        slots, cues, standings = self._words(self.index.speech, query, among, SPEAKING_VIDEOS)
        self.shelf.fetch(slots[: reranking.WORDED_CANDIDATES].tolist())
        return reranking.speech_matches(query.text, slots, cues, standings, self.shelf.cues)

    def _words(
        self, table: VectorTable, query: Sentence, among: Mask | None, videos: int
    ) -> tuple[Indices, Indices, Vectors]:
        """The slots, keys and standings of the best rows."""
        allowed = None if among is None else table.rows_among(among)
        ann = self.request.index != "exact"
        rows, margins = scan(table, widened(query.meaning, 1), allowed, CANDIDATES, videos, ann=ann)
        spread = np.float32(self.index.sentences.reference().spread)
        return table.slots.values[rows], table.keys.values[rows], margins / spread
