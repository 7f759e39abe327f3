"""The equations of "VSI: Visual-Subtitle Integration for Keyframe Selection", with the paper's constants."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import PchipInterpolator
from scipy.special import expit

from framescout.arrays import Floats, Indices, unit

BOOST_THRESHOLD = 0.5  # theta in equation 8
BOOST_FACTOR = 2.0  # alpha in equation 8
MIN_CUE_SCORE = 0.2  # beta in equations 9 and 10
CUE_REACH_S = 2.0  # W in equations 9 and 10
EPSILON = 1e-6  # in equation 11
TOLERANCE_FRAMES = 200  # in equation 16


def even_sample(count: int, n: int) -> Indices:
    """Equations 1 and 2, first round: the middles of `n` equal stretches of `count` frames, or all frames."""
    n = min(n, count)
    return (2 * np.arange(n, dtype=np.int64) + 1) * count // max(2 * n, 1)


def weighted_sample(weights: Floats, n: int, rng: np.random.Generator) -> Indices:
    """Equations 1 and 2, later rounds: `n` different indices, ascending, drawn in proportion to `weights`.

    An index of weight zero is never drawn, so there may be fewer than `n`.
    """
    eligible = np.flatnonzero(weights > 0)
    if len(eligible) <= n:
        return eligible
    chances = weights[eligible].astype(np.float64)
    return np.sort(rng.choice(eligible, n, replace=False, p=chances / chances.sum()))


def object_score(confidences: Floats, weights: Floats) -> Floats:
    """Equation 4: each frame's best weighted confidence, from `confidences[frames, objects]`."""
    scores: Floats = np.max(confidences * weights, axis=1, initial=0.0)
    return scores


def cosine(query: NDArray[np.floating], cues: NDArray[np.floating]) -> Floats:
    """Equation 7: the similarity of `query` to each row of `cues`. A zero vector scores 0."""
    return (unit(cues) @ unit(query)).astype(np.float64)


def soft_threshold(similarities: Floats) -> Floats:
    """Equation 8: amplify the part of each similarity that lies above the threshold, up to 1."""
    return np.minimum(similarities + BOOST_FACTOR * np.maximum(similarities - BOOST_THRESHOLD, 0.0), 1.0)


def propagate(times_s: Floats, starts_s: Floats, ends_s: Floats, scores: Floats) -> Floats:
    """Equations 9 and 10: at each time, the highest of the Gaussians that the cues in reach spread."""
    strong = scores > MIN_CUE_SCORE
    opens_s, closes_s = starts_s[strong] - CUE_REACH_S, ends_s[strong] + CUE_REACH_S
    order = np.argsort(times_s)
    # A cue touches only the few times in its reach, which spares a matrix of every time by every cue.
    firsts = np.searchsorted(times_s[order], opens_s, side="left")
    stops = np.searchsorted(times_s[order], closes_s, side="right")
    centres_s, sigmas_s = (opens_s + closes_s) / 2, (closes_s - opens_s) / 4
    curve = np.zeros(len(times_s))
    for cue, score in enumerate(scores[strong]):
        reached = order[firsts[cue] : stops[cue]]
        sigmas_away = (times_s[reached] - centres_s[cue]) / sigmas_s[cue]
        curve[reached] = np.maximum(curve[reached], score * np.exp(-(sigmas_away**2) / 2))
    return curve


def z_score(scores: Floats) -> Floats:
    """The normalisation in equation 11. A constant stream becomes zeros."""
    return (scores - float(scores.mean())) / (float(scores.std()) + EPSILON)


def fuse(text: Floats, objects: Floats, text_weight: float) -> Floats:
    """Equation 11: the weighted sum of the two streams' z-scores."""
    return text_weight * z_score(text) + (1 - text_weight) * z_score(objects)


def spline(visited_times: Floats, visited_scores: Floats, times: Floats) -> Floats:
    """Equations 12 and 13: a curve through the visited scores, level before the first and after the last.

    The paper names no kind of spline. This cubic (PCHIP) stays between neighbouring scores, where a natural
    one invents peaks beside two close frames that differ. A time visited twice keeps its latest score.
    """
    knots, latest = np.unique(visited_times[::-1], return_index=True)
    heights = visited_scores[::-1][latest]
    if len(knots) < 2:
        return np.full(len(times), heights[0] if len(knots) else 0.0)
    # The slope's harmonic mean overflows between scores that are all but equal, and rightly gives 0.
    with np.errstate(over="ignore"):
        curve = PchipInterpolator(knots, heights)
    return np.asarray(curve(np.clip(times, knots[0], knots[-1])), dtype=np.float64)


def sampling_distribution(scores: Floats) -> Floats:
    """Equations 14 and 15: floor the scores at 1/N, take the sigmoid and normalise."""
    chances: Floats = expit(np.maximum(scores, 1 / len(scores)))
    return chances / float(chances.sum())


def is_valid_search(frames: Sequence[float], truths: Sequence[float]) -> bool:
    """Equation 16: whether any chosen frame is close to any true one."""
    return any(abs(frame - truth) <= TOLERANCE_FRAMES for frame in frames for truth in truths)


def accuracy(valid: Sequence[bool]) -> float:
    """Equation 17: the share of searches that were valid, or 0 if there were none."""
    return sum(valid) / max(len(valid), 1)
