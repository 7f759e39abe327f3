"""/search from request to reply."""

import math
import time

import numpy as np
from scipy.special import expit

from framescout.passages import passage, words_between
from framescout.resources import Resources
from framescout.schemas.search import Moment, SearchRequest, SearchResponse, SearchResult, SearchStats
from framescout_retrieval.search.index import SearchIndex
from framescout_retrieval.search.moments import same_look
from framescout_retrieval.search.reranking import Match, rerank_pictures, rerank_speech

CANDIDATES = 256
RANKED_VIDEOS = 100  # ranked this many at a time, so that the pages within come from one ranking
SPEAKING_VIDEOS = 32
THUMBNAIL_SIDE = 480
OTHER_MOMENTS = 4
OTHER_MOMENT_SLACK = 1.0  # how far behind the best, in evidence, another moment may be


class Searcher:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._index = SearchIndex(resources)

    def search(self, request: SearchRequest) -> SearchResponse:
        started = time.perf_counter()
        self._index.catch_up()
        matches = self._matches(request)
        by_video: dict[str, list[Match]] = {}
        for match in sorted(matches, key=lambda match: (-match.evidence, match.entry.video.id, match.row)):
            if request.min_score is None or _score(match) >= request.min_score:
                by_video.setdefault(match.entry.video.id, []).append(match)
        page = list(by_video.values())[request.offset : request.offset + request.k]
        results = [self._result(found) for found in page]
        stats = SearchStats(index="exact", candidates=len(matches), elapsed_s=time.perf_counter() - started)
        return SearchResponse(results=results, stats=stats)

    def _matches(self, request: SearchRequest) -> list[Match]:
        visual, sentences, index = self._resources.visual, self._resources.sentences, self._index
        videos = RANKED_VIDEOS * math.ceil((request.offset + request.k) / RANKED_VIDEOS)
        wanted = max(CANDIDATES, 2 * videos), videos, request.filter
        matches = []
        assert request.query
        if index.pictures:
            query = visual.embed_query(request.query)
            if found := index.candidates(index.pictures, query, *wanted):
                matches += rerank_pictures(found, query, visual.reference())
        if index.speech:
            query = sentences.embed_query(request.query)
            # Every video has a picture, so that index alone fills the page.
            found = index.candidates(index.speech, query, wanted[0], SPEAKING_VIDEOS, request.filter)
            matches += rerank_speech(found, request.query, sentences.reference())
        return matches

    def _result(self, matches: list[Match]) -> SearchResult:
        """From one video's matches, best first."""
        best, others = self._moment(matches[0]), list[Moment]()
        for match in matches[1:]:
            if len(others) == OTHER_MOMENTS or match.evidence < matches[0].evidence - OTHER_MOMENT_SLACK:
                break
            moment = self._moment(match)
            if all(moment.end_s <= kept.start_s or moment.start_s >= kept.end_s for kept in [best, *others]):
                others.append(moment)
        video = matches[0].entry.video
        return SearchResult(
            **dict(best), video_id=video.id, name=video.name, metadata=video.metadata, moments=others
        )

    def _moment(self, match: Match) -> Moment:
        entry, stretches = match.entry, match.entry.stretches
        if match.matched == "picture":
            stretch = match.row
            first, last = same_look(entry.frame_vectors, entry.moment_edges, stretch)
            start_s, end_s = np.round([stretches.starts_s[first], stretches.ends_s[last]], 3).tolist()
            subtitle = words_between(entry.cues, start_s, end_s)
        else:
            cues = passage(entry.cues, match.row)
            start_s, end_s = cues[0].start_s, max(cue.end_s for cue in cues)
            stretch = int(
                np.searchsorted(stretches.starts_s[1:], entry.cues[match.row].start_s, side="right")
            )
            subtitle = " ".join(cue.text for cue in cues)
        return Moment(
            score=_score(match),
            start_s=start_s,
            end_s=round(min(end_s, entry.video.duration_s), 3),
            thumbnail_url=self._resources.links.frame(
                entry.video.id, stretches.frames[stretch], THUMBNAIL_SIDE
            ),
            subtitle=subtitle,
            matched=match.matched,
        )


def _score(match: Match) -> float:
    return round(float(expit(match.evidence)), 6)
