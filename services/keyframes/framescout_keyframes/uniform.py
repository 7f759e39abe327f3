"""`preset: uniform`: evenly spaced frames, the baseline that most video pipelines use."""

from typing import Any

import numpy as np

from framescout.arrays import Indices
from framescout.media.timeline import Timeline
from framescout.schemas.keyframes import StopReason
from framescout_keyframes.loop import Scores, candidate_times


class UniformStrategy:
    default_budget = 0

    def __init__(self, timeline: Timeline, k: int) -> None:
        times_s = candidate_times(timeline.duration_s, timeline.duration_s, k)
        self._scores = Scores(times_s, timeline.frames_at(times_s), *np.zeros((3, k)))

    def scores(self) -> Scores:
        return self._scores

    def reason_to_stop(self) -> StopReason | None:
        return "no_search"

    def sample(self, scores: Scores, at_most: int, rng: np.random.Generator) -> Indices:
        return np.empty(0, np.int64)

    def examine(self, candidates: Indices) -> None:
        """It looks at nothing."""

    def select(self, scores: Scores, k: int) -> tuple[Scores, Indices]:
        return scores, np.unique(scores.frames, return_index=True)[1]

    def explain(self) -> dict[str, Any]:
        return {}
