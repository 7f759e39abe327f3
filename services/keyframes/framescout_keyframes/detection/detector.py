"""What every detector offers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from framescout.arrays import Floats, Indices, Pixels

# Far below any threshold, because weak sightings still steer the search.
MIN_CONFIDENCE = 0.001


@dataclass(frozen=True)
class Detections:
    """One row a sighting. Overlapping boxes are not merged, and one box may carry several labels."""

    boxes: Floats  # left, top, right and bottom, as fractions of the image
    labels: Indices  # into the objects that were asked for
    confidences: Floats

    @classmethod
    def from_candidates(cls, centred_boxes: Floats, confidences: Floats) -> Self:
        """From a model's boxes (centre x, centre y, width, height) and `confidences[boxes, objects]`."""
        rows, labels = np.nonzero(confidences >= MIN_CONFIDENCE)
        centres, sizes = centred_boxes[rows, :2], centred_boxes[rows, 2:]
        corners = np.hstack([centres - sizes / 2, centres + sizes / 2])
        return cls(np.clip(corners, 0, 1), labels, confidences[rows, labels])


class Detector(Protocol):
    """Safe to call from several threads, each with its own objects."""

    @property
    def image_side(self) -> int:
        """The side in pixels of the square that the model looks at."""
        ...

    @property
    def threshold(self) -> float:
        """The confidence on a single frame from which an object counts as found."""
        ...

    def detect(self, image: Pixels, objects: Sequence[str]) -> Detections: ...
