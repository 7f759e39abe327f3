"""Algorithm 1 of VSI: sample, score, interpolate, fuse, and sample again until the budget is spent."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from framescout.arrays import Floats, Indices
from framescout.calls import stop_if_abandoned
from framescout.metrics import timed
from framescout.schemas.keyframes import StopReason


@dataclass(frozen=True)
class Scores:
    """Each candidate's time and frame, and what is believed of it so far."""

    times_s: Floats
    frames: Indices
    visual: Floats
    subtitle: Floats
    fused: Floats


class Strategy(Protocol):
    """What a preset decides. It works on candidates: positions in its `Scores`."""

    default_budget: int

    def scores(self) -> Scores:
        """Interpolate between the examined frames, and fuse that with the subtitle branch."""

    def reason_to_stop(self) -> StopReason | None: ...

    def sample(self, scores: Scores, at_most: int, rng: np.random.Generator) -> Indices:
        """The candidates to examine next; none if none is worth it."""

    def examine(self, candidates: Indices) -> None: ...

    def select(self, scores: Scores, k: int) -> tuple[Scores, Indices]:
        """The final scores, and up to k candidates with different frames, best first."""

    def explain(self) -> dict[str, Any]:
        """Its own fields of the reply's `stats`."""


@dataclass(frozen=True)
class Outcome:
    scores: Scores
    chosen: Indices
    frames_examined: int
    rounds: int
    stop_reason: StopReason
    explanation: dict[str, Any]


@timed("keyframe_search")
def search(strategy: Strategy, k: int, budget: int | None, rng: np.random.Generator) -> Outcome:
    budget = strategy.default_budget if budget is None else budget
    examined = rounds = 0
    while True:
        stop_if_abandoned()
        scores = strategy.scores()
        reason = strategy.reason_to_stop() or ("budget" if examined >= budget else None)
        if reason is None and len(batch := strategy.sample(scores, budget - examined, rng)):
            strategy.examine(batch)
            examined, rounds = examined + len(batch), rounds + 1
        else:
            return Outcome(
                *strategy.select(scores, k), examined, rounds, reason or "covered", strategy.explain()
            )


def candidate_times(duration_s: float, step_s: float, at_least: int) -> Floats:
    """The middles of equal slices of the video."""
    count = max(round(duration_s / step_s), at_least)
    return (np.arange(count) + 0.5) * (duration_s / count)
