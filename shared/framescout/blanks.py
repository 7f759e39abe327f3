"""Blank frames: black, white or grey, with nothing on them."""

import numpy as np

from framescout.arrays import Pixels

# Wide enough for grain and compression noise. One small word, or any colour, exceeds it.
_MAX_SPREAD = 20


def is_blank(frame: Pixels) -> bool:
    return int(np.ptp(frame)) <= _MAX_SPREAD
