"""The library as search sees it. It follows the catalog's changes, and so can be thrown away at any time."""

import itertools
import threading
from dataclasses import dataclass

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from framescout.arrays import Indices, Vectors, unit
from framescout.catalog import tables, vectors, videos
from framescout.catalog.records import VideoRecord
from framescout.passages import WITH_NEIGHBOURS
from framescout.resources import Resources
from framescout.schemas.search import Filter
from framescout.subtitles.cues import Cue
from framescout_retrieval.search.candidates import CandidateIndex
from framescout_retrieval.search.filters import passes
from framescout_retrieval.search.moments import moment_edges

_CHANGES_AT_ONCE = 500


@dataclass(frozen=True, eq=False)
class Entry:
    video: VideoRecord
    stretches: vectors.Stretches
    frame_vectors: NDArray[np.float16]
    moment_edges: Indices
    moment_baselines: Vectors
    cues: list[Cue]


@dataclass(frozen=True)
class Candidate:
    entry: Entry
    row: int
    """A moment of the video for the picture, a cue for speech."""
    margin: float


class SearchIndex:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._lock = threading.Lock()  # FAISS cannot be searched while it changes
        self._version = 0
        self._entries: dict[int, Entry] = {}
        self._slots: dict[str, int] = {}
        self._fresh_slots = itertools.count()
        self.pictures = CandidateIndex()
        self.speech = CandidateIndex()

    def catch_up(self) -> None:
        """Apply every change that was committed before this call, whichever process made it."""
        with self._lock, self._resources.database.reading() as catalog:
            while changes := videos.changed_since(catalog, self._version, _CHANGES_AT_ONCE):
                columns = tables.videos.c
                indexed = columns.visual_model == self._resources.visual.model_name
                found = videos.select(catalog, columns.id.in_([video_id for video_id, _ in changes]), indexed)
                current = {video.id: video for video in found}
                for video_id, version in changes:
                    self._remove(video_id)
                    if video_id in current:
                        self._add(catalog, current[video_id])
                    self._version = version

    def candidates(
        self, index: CandidateIndex, query: Vectors, rows: int, videos: int, conditions: Filter
    ) -> list[Candidate]:
        with self._lock:
            among = None
            if conditions:
                entries = self._entries.items()
                among = {slot for slot, e in entries if passes(conditions, e.video.id, e.video.metadata)}
            found = (values.tolist() for values in index.search(query, rows, videos, among))
            return [
                Candidate(self._entries[slot], row, score) for slot, row, score in zip(*found, strict=True)
            ]

    def _add(self, catalog: sa.Connection, video: VideoRecord) -> None:
        visual, sentences = self._resources.visual, self._resources.sentences
        stretches = vectors.get_stretches(catalog, video.content_id, visual.model_name)
        frames, stored = vectors.get_frames(catalog, video.content_id, visual.model_name, stretches.frames)
        frame_vectors = stored[np.searchsorted(frames, stretches.frames)]
        edges = moment_edges(frame_vectors, stretches.starts_s, stretches.ends_s)
        pooled = unit(np.add.reduceat(frame_vectors, edges[:-1]))
        baselines = visual.reference().baseline(pooled)
        baselines[~pooled.any(axis=1)] = 1  # a blank moment matches nothing

        track = videos.find_track(catalog, video.track_id)
        passages = vectors.find_passages(catalog, video.track_id or "", sentences.model_name, WITH_NEIGHBOURS)
        cues = [cue for cue in track.cues if cue.start_s < video.duration_s] if track else []
        speech = None
        if passages is not None and cues:
            speech = passages[: len(cues)], sentences.reference().baseline(passages[: len(cues)])

        slot = self._slots[video.id] = next(self._fresh_slots)
        self._entries[slot] = Entry(
            video, stretches, frame_vectors.astype(np.float16), edges, baselines, cues
        )
        self.pictures.add(slot, pooled, baselines)
        if speech:
            self.speech.add(slot, *speech)

    def _remove(self, video_id: str) -> None:
        if (slot := self._slots.pop(video_id, None)) is not None:
            self.pictures.remove(slot)
            self.speech.remove(slot)
            del self._entries[slot]
