"""Ordinary queries, against which a match is judged: a frame that suits them all proves little."""

import functools
from dataclasses import dataclass
from importlib.resources import files
from typing import Self

import numpy as np

from framescout.arrays import Vectors

_BEST_FITTING = 16
_OWN_SHARE = 0.65  # not all: the reference queries that fit a vector best are partly about it after all


@functools.cache
def reference_queries() -> list[str]:
    """Model-written sentences on everyday subjects, taken from no data set."""
    return files("framescout.models").joinpath("reference_queries.txt").read_text("utf-8").splitlines()


@dataclass(frozen=True)
class Reference:
    """Puts one model's similarities on a common scale: (similarity - baseline) / spread."""

    queries: Vectors
    typical_fit: float
    spread: float

    @classmethod
    def measure(cls, queries: Vectors, probes: Vectors) -> Self:
        """`probes` are any few vectors of the kind that will be searched."""
        similarities = probes @ queries.T
        return cls(queries, float(_fit(similarities).mean()), float(similarities.std(axis=1).mean()))

    def baseline(self, vectors: Vectors) -> Vectors:
        """The similarity that each vector reaches with queries that are not about it."""
        own = _fit(vectors @ self.queries.T)
        return own + np.float32(1 - _OWN_SHARE) * (np.float32(self.typical_fit) - own)

    def standing(self, similarities: Vectors, baseline: Vectors) -> Vectors:
        return (similarities - baseline) / np.float32(self.spread)


def _fit(similarities: Vectors) -> Vectors:
    fit: Vectors = np.partition(similarities, -_BEST_FITTING, axis=1)[:, -_BEST_FITTING:].mean(axis=1)
    return fit
