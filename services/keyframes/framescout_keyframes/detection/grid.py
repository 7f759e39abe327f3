"""Many frames for the price of one: detect in an m x m grid, then map the boxes back to the frames."""

import math
from collections.abc import Sequence

import numpy as np

from framescout.arrays import Floats, Indices, Mask, Pixels
from framescout_keyframes.detection.detector import Detector

# A box with less of its area in one cell was drawn around parts of unrelated frames.
MIN_SHARE_IN_CELL = 0.6


def cell_side(detector: Detector, frame_count: int) -> int:
    """The side of the square at which to decode frames so that their grid fills the detector's input."""
    return max(detector.image_side // _cells_per_side(frame_count), 1)


def tile(frames: Pixels) -> Pixels:
    """Lay `frames[N, h, w, 3]` row by row in the smallest square grid. Spare cells are black."""
    count, height, width, channels = frames.shape
    m = _cells_per_side(count)
    cells = np.zeros((m * m, height, width, channels), dtype=np.uint8)
    cells[:count] = frames
    rows = cells.reshape(m, m, height, width, channels).swapaxes(1, 2)
    return rows.reshape(m * height, m * width, channels)


def detect_in_frames(detector: Detector, frames: Pixels, objects: Sequence[str]) -> Floats:
    """Each object's best confidence in each frame, as `[frames, objects]`, from one run of the detector."""
    best = np.zeros((len(frames), len(objects)))
    if best.size == 0:
        return best
    found = detector.detect(tile(frames), objects)
    cells, contained = _cells_of(found.boxes, _cells_per_side(len(frames)))
    credited = contained & (cells < len(frames))
    np.maximum.at(best, (cells[credited], found.labels[credited]), found.confidences[credited])
    return best


def _cells_per_side(frame_count: int) -> int:
    return max(math.ceil(math.sqrt(frame_count)), 1)


def _cells_of(boxes: Floats, m: int) -> tuple[Indices, Mask]:
    """The cell under each box's centre, and whether the box keeps to that cell."""
    near, far = boxes[:, :2] * m, boxes[:, 2:] * m
    origins = np.minimum((near + far) // 2, m - 1)
    area_inside = (np.minimum(far, origins + 1) - np.maximum(near, origins)).prod(axis=1)
    columns, rows = origins.astype(np.int64).T
    return rows * m + columns, area_inside >= MIN_SHARE_IN_CELL * (far - near).prod(axis=1)
