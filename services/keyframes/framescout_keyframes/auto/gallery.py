"""The frames of a video that have a vector, and which of them stands for each candidate."""

import numpy as np
from scipy.sparse import diags_array

from framescout.arrays import Floats, Indices, Mask, Vectors, bell, nearest, unit
from framescout.models.reference import Reference
from framescout_keyframes.excerpt import Excerpt

LOOK_ALIKE = (0.88, 0.96)  # the cosines between which two frames go from distinct to the same
RELATED = (0.55, 0.7)  # likewise, from unrelated to another view of one thing
CONTEXT_SHARE, CONTEXT_REACH_S, CONTEXT_FRAMES = 0.6, 6.0, 5


class Gallery:
    def __init__(self, excerpt: Excerpt, reference: Reference, times_s: Floats) -> None:
        self._excerpt, self._reference, self._times_s = excerpt, reference, times_s
        self._stretches = excerpt.stretches()
        self.frames, vectors = excerpt.stored_vectors()
        self.vectors = vectors.reshape(len(self.frames), reference.queries.shape[1])
        self.reused = len(self.frames)
        self.indexed: Mask = times_s < self._stretches.ends_s.max(initial=0)
        self._arrange()

    def __len__(self) -> int:
        return len(self.frames)

    def add(self, frames: Indices) -> None:
        if len(new := np.setdiff1d(frames, self.frames)):
            vectors = np.concatenate([self.vectors, self._excerpt.embed(new)])
            self.frames, order = np.unique(np.concatenate([self.frames, new]), return_index=True)
            self.vectors = vectors[order]
            self._arrange()

    def standing(self, query: Vectors) -> Floats:
        """How far each frame's match stands out from what any query gets."""
        standing: Floats = self._reference.standing(self._meanings @ query, self._baseline).astype(np.float64)
        standing[self.blank] = standing.min()
        return standing

    def likeness(self, row: int) -> Floats:
        """From 0 to 1, how much each frame looks like this one."""
        return np.asarray(np.interp(self.vectors @ self.vectors[row], LOOK_ALIKE, (0, 1)))

    def _arrange(self) -> None:
        timeline, times_s = self._excerpt.timeline, self._times_s
        self.times_s = timeline.times_s[self.frames]
        self.blank: Mask = np.count_nonzero(self.vectors, axis=1) == 0
        self._meanings = _in_context(self.vectors, self.times_s)
        self._baseline = self._reference.baseline(self._meanings)

        self.candidate_frames = timeline.frames_at(times_s)
        self.row_of: Indices = nearest(self.times_s, times_s)
        self.gap_s: Floats = np.full(len(times_s), np.inf)
        if not len(self):
            return
        # Ingest knows where the cuts are, which beats the nearest frame.
        stretch = np.searchsorted(self._stretches.ends_s, times_s[self.indexed], side="right")
        self.row_of[self.indexed] = np.searchsorted(self.frames, self._stretches.frames[stretch])
        # A candidate that has an examined frame in its slice of time is that frame.
        own = nearest(times_s, self.times_s)
        self.candidate_frames[own], self.row_of[own] = self.frames, np.arange(len(self))
        self.gap_s = np.abs(timeline.times_s[self.candidate_frames] - self.times_s[self.row_of])


def _in_context(vectors: Vectors, times_s: Floats) -> Vectors:
    """Each frame with a share of the related ones around it, since a sentence describes a whole scene."""
    steps = np.arange(1, min(CONTEXT_FRAMES + 1, len(vectors)))
    if not len(steps):
        return vectors
    weights = [
        np.interp(np.vecdot(vectors[step:], vectors[:-step]), RELATED, (0, 1))
        * bell(times_s[step:] - times_s[:-step], CONTEXT_REACH_S)
        for step in steps
    ]
    around = diags_array(weights * 2, offsets=[*steps, *-steps], dtype=np.float32) @ vectors
    return unit(vectors + CONTEXT_SHARE * unit(vectors + around))
