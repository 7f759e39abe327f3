"""Matches as a user sees them: one result a video, with its moments."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import sqlalchemy as sa
from scipy.special import expit

from framescout.arrays import Vectors
from framescout.catalog import moments, tables, videos
from framescout.catalog.moments import Moments
from framescout.catalog.records import VideoRecord
from framescout.passages import passage, words_between
from framescout.resources import Resources
from framescout.schemas.search import Moment, SearchResult
from framescout.subtitles.cues import Cue
from framescout_retrieval.moments import same_look
from framescout_retrieval.search.index import SearchIndex
from framescout_retrieval.search.reranking import Match

THUMBNAIL_SIDE = 480
OTHER_MOMENTS = 4
OTHER_MOMENT_SLACK = 1.0  # how far behind the best, in evidence, another moment may be
_BYTES_PER_CUE = 300


def score(match: Match) -> float:
    return round(float(expit(match.evidence)), 6)


class Shelf:
    """What one search reads of the videos in the index's slots. One that has just gone is absent."""

    def __init__(self, resources: Resources, catalog: sa.Connection, index: SearchIndex) -> None:
        self._resources, self._catalog, self._index = resources, catalog, index
        self._videos: dict[int, VideoRecord | None] = {}

    def fetch(self, slots: Iterable[int]) -> None:
        if missing := {self._index.ids[slot]: slot for slot in slots if slot not in self._videos}:
            found = {v.id: v for v in videos.select(self._catalog, tables.videos.c.id.in_(missing))}
            self._videos |= {slot: found.get(video_id) for video_id, slot in missing.items()}

    def video(self, slot: int) -> VideoRecord | None:
        self.fetch([slot])
        return self._videos.get(slot)

    def cues(self, slot: int) -> list[Cue]:
        video = self.video(slot) if slot in self._index.track_ids else None
        if not video or video.track_id != self._index.track_ids[slot]:
            return []

        def read() -> list[Cue]:
            track = videos.find_track(self._catalog, video.track_id)
            return track.cues_within(video.duration_s) if track else []

        size_bytes = _BYTES_PER_CUE * (len(self._index.speech.rows_of(slot)) + 1)
        return self._resources.cache.get(("cues", video.track_id), read, size_bytes)

    def results(self, page: list[list[Match]], candidates: Moments, look: Vectors) -> list[SearchResult]:
        """From each video's matches, best first."""
        self.fetch(matches[0].slot for matches in page)
        return [result for matches in page if (result := self._result(matches, candidates, look))]

    def _result(self, matches: list[Match], candidates: Moments, look: Vectors) -> SearchResult | None:
        if not (video := self.video(matches[0].slot)):
            return None
        shown: list[Moment] = []
        for match in matches:
            if len(shown) > OTHER_MOMENTS or match.evidence < matches[0].evidence - OTHER_MOMENT_SLACK:
                break
            is_said = match.matched == "speech"
            moment = self._said(match, video) if is_said else self._seen(match, video, candidates, look)
            if moment and all(moment.end_s <= s.start_s or moment.start_s >= s.end_s for s in shown):
                shown.append(moment)
        about: dict[str, Any] = {"video_id": video.id, "name": video.name, "metadata": video.metadata}
        return SearchResult(**dict(shown[0]) | about, moments=shown[1:]) if shown else None

    def _seen(self, match: Match, video: VideoRecord, candidates: Moments, look: Vectors) -> Moment | None:
        if candidates.content_ids[match.place] != video.content_id:
            return None
        first, stop = candidates.edges[match.place : match.place + 2]
        frames, stretches = candidates.vectors[first:stop], candidates.stretches
        best = first + int(np.where(frames.any(axis=1), frames @ look, -1).argmax())  # a blank shows nothing
        first, last = same_look(candidates.vectors, candidates.edges, best)
        start_s, end_s = np.round([stretches.starts_s[first], stretches.ends_s[last]], 3).tolist()
        subtitle = words_between(self.cues(match.slot), start_s, end_s)
        return self._moment(match, video, start_s, end_s, stretches.frames[best], subtitle)

    def _said(self, match: Match, video: VideoRecord) -> Moment | None:
        if not (track := self.cues(match.slot)):
            return None
        cues, model = passage(track, match.place), self._index.visual.model_name
        frame = moments.frame_at(self._catalog, video.content_id, model, track[match.place].start_s)
        words = " ".join(cue.text for cue in cues)
        return self._moment(match, video, cues[0].start_s, max(cue.end_s for cue in cues), frame, words)

    def _moment(
        self, match: Match, video: VideoRecord, start_s: float, end_s: float, frame: int, words: str | None
    ) -> Moment:
        return Moment(
            score=score(match),
            start_s=start_s,
            end_s=round(min(end_s, video.duration_s), 3),
            thumbnail_url=self._resources.links.frame(video.id, frame, THUMBNAIL_SIDE)
            if video.has_file
            else None,
            subtitle=words,
            matched=match.matched,
        )
