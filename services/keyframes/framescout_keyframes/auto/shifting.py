"""Moves a belief to just before or just after what a question points at."""

import numpy as np
from scipy.ndimage import correlate1d

from framescout.arrays import Floats
from framescout_keyframes.auto.wording import Direction

SHIFT_S = 6.0  # how soon the thing that is asked about tends to come
UNSHIFTED_SHARE = 0.2


def shifted(chances: Floats, times_s: Floats, direction: Direction) -> Floats:
    """The same total, most of it now beside the likely times and not on them."""
    if direction == "at" or not chances.any():
        return chances
    step_s = 2 * times_s[0]
    reach = min(len(times_s), int(4 * SHIFT_S / step_s) + 1)
    behind = np.exp(-np.arange(reach, 0, -1) * step_s / SHIFT_S)
    kernel = np.concatenate([behind, np.zeros(reach + 1)])
    beside = correlate1d(chances, kernel if direction == "after" else kernel[::-1], mode="constant")
    beside *= np.clip(1 - 4 * chances / chances.max(), 0, 1)
    if not beside.any():
        return chances
    moved: Floats = UNSHIFTED_SHARE * chances + (1 - UNSHIFTED_SHARE) * chances.sum() * beside / beside.sum()
    return moved
