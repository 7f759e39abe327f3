"""Names for the arrays that cross module borders, and the arithmetic that every scorer shares."""

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]  # RGB, channels last
Vectors = NDArray[np.float32]  # unit length, one a row
Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]


def unit(vectors: NDArray[np.floating]) -> Vectors:
    rows = vectors.astype(np.float32)
    lengths: Vectors = np.linalg.norm(rows, axis=-1, keepdims=True)
    rows /= np.maximum(lengths, 1e-12)
    return rows


def nearest(ascending: Floats, values: Floats) -> Indices:
    """For each value, the position of the closest one in `ascending`."""
    return np.searchsorted((ascending[1:] + ascending[:-1]) / 2, values)


def summing_to_one(weights: Floats) -> Floats:
    """All zeros stay zeros."""
    return weights / max(float(weights.sum()), 1e-300)


def bell(distances_s: Floats, width_s: float) -> Floats:
    """A Gaussian that peaks at 1 and never quite reaches 0."""
    return np.exp(-np.minimum((distances_s / width_s) ** 2 / 2, 50))
