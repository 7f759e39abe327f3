"""Looking for target and cue objects in frames: equation 4 of VSI, on grids."""

from collections.abc import Sequence

import numpy as np

from framescout.arrays import Floats, Indices
from framescout.calls import stop_if_abandoned
from framescout.metrics import timed
from framescout_keyframes import equations
from framescout_keyframes.detection import Detector, cell_side, detect_in_frames
from framescout_keyframes.excerpt import Excerpt

TARGET_WEIGHT, CUE_WEIGHT = 1.0, 0.5
GRID_DISCOUNT = 0.5  # an object in a grid's cell scores about half of what it does on its own frame


class ObjectSearch:
    """One question's search, so that two questions never share objects."""

    def __init__(
        self, detector: Detector, excerpt: Excerpt, targets: Sequence[str], cues: Sequence[str]
    ) -> None:
        self._detector, self._excerpt = detector, excerpt
        self._names = [*targets, *cues]
        self._weights = np.array([TARGET_WEIGHT] * len(targets) + [CUE_WEIGHT] * len(cues))
        self._found = np.zeros(len(self._names), bool)

    @property
    def all_found(self) -> bool:
        return bool(self._found.all())

    @property
    def any_found(self) -> bool:
        return bool(self._found.any())

    def score(self, frames: Indices) -> Floats:
        """One grid. The best sighting of each object that is still missing is checked on its own frame."""
        confidences = self._detect(frames)
        sighted = (confidences.max(axis=0) >= GRID_DISCOUNT * self._detector.threshold) & ~self._found
        for cell in np.unique(confidences.argmax(axis=0)[sighted]):
            if len(frames) > 1:
                confidences[cell] = self._detect(frames[[cell]])[0]
            self._found |= confidences[cell] >= self._detector.threshold
        return equations.object_score(confidences, self._weights)

    def _detect(self, frames: Indices) -> Floats:
        stop_if_abandoned()
        pictures = self._excerpt.pictures(frames, cell_side(self._detector, len(frames)))
        with timed("detect"):
            return detect_in_frames(self._detector, pictures, self._names)
