"""The stretch of a video that a question is about. To a preset it looks like a whole video."""

import functools
from dataclasses import replace

import numpy as np

from framescout.arrays import Indices, Pixels, Vectors
from framescout.catalog.vectors import Stretches
from framescout.errors import InvalidRequestError
from framescout.footage import Footage


class Excerpt:
    """Its times count from `start_s`, and its frames from `first_frame`."""

    def __init__(self, footage: Footage, start_s: float, end_s: float | None) -> None:
        whole = footage.timeline
        if start_s >= whole.duration_s:
            raise InvalidRequestError(f"`start_s` must be under the video's length, {whole.duration_s:g} s.")
        self._footage = footage
        self.start_s, self.end_s = start_s, min(end_s or whole.duration_s, whole.duration_s)
        first, stop = np.searchsorted(whole.times_s, [start_s, end_s or np.inf]).tolist()
        if start_s and (first == stop or whole.fps < 1):
            first = int(np.searchsorted(whole.times_s, start_s, side="right")) - 1  # the one that is still up
        self.first_frame: int = first
        keyframes = whole.keyframes[(whole.keyframes >= first) & (whole.keyframes < stop)]
        self.timeline = replace(
            whole,
            times_s=np.maximum(whole.times_s[first:stop] - start_s, 0),
            keyframes=np.union1d(keyframes - first, [0]),
            duration_s=self.end_s - start_s,
        )

    def pictures(self, frames: Indices, side: int) -> Pixels:
        return self._footage.pictures(frames + self.first_frame, side)

    def embed(self, frames: Indices) -> Vectors:
        return self._footage.embed(frames + self.first_frame)

    def stretches(self) -> Stretches:
        whole = self._stretches
        return Stretches(
            self._inside(whole.frames), whole.starts_s - self.start_s, whole.ends_s - self.start_s
        )

    def stored_vectors(self) -> tuple[Indices, Vectors]:
        """A stretch that crosses an edge may have its frame beyond it, which then counts as the edge's."""
        first, last = self.first_frame, self.first_frame + self.timeline.frame_count - 1
        standing_in = self._stretches.frames
        frames, vectors = self._footage.stored_vectors()
        begin, stop = np.searchsorted(frames, [first, last + 1]).tolist()
        begin -= bool(np.any(standing_in < first) and first not in frames)
        stop += bool(np.any(standing_in > last) and last not in frames)
        return self._inside(frames[begin:stop]), vectors[begin:stop]

    @functools.cached_property
    def _stretches(self) -> Stretches:
        whole = self._footage.stretches()
        kept = (whole.ends_s > self.start_s) & (whole.starts_s < self.end_s)
        return Stretches(whole.frames[kept], whole.starts_s[kept], whole.ends_s[kept])

    def _inside(self, frames: Indices) -> Indices:
        return np.clip(frames - self.first_frame, 0, self.timeline.frame_count - 1)
