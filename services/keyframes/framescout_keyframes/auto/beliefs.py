"""Beliefs about where the answer lies, and the choice of frames that covers most of them.

A pick is a chance to hit the answer. It uses up the belief around it, so the next goes elsewhere.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from scipy.ndimage import gaussian_filter1d

from framescout.arrays import Floats, Indices, bell
from framescout_keyframes.auto.gallery import Gallery

SCENE_S, SCENE_SHARE = 12.0, 1 / 16  # how far a scene reaches, at most this share of a short video
SAME_SCENE = (0.45, 0.6)  # the cosines between which a nearby frame goes from another scene to the same
APART_S = 1.5  # frames closer than this are nearly the same chance, whatever is believed
UNSEEN_FADES_S = 3.0
LEFT_AFTER_PICK = 0.002  # so that a sure answer gets a second frame before noise gets a first
LOOK_ALIKE_WORTH = 0.2
MIDDLE_BONUS = 0.1  # slight, so that even weak evidence chooses the frame within a part


class Belief(Protocol):
    def gains(self) -> Floats:
        """For each candidate, the chance that picking it hits the answer."""

    def spend(self, candidate: int) -> None: ...


class InTime:
    """The answer is near some time, as when it is spoken."""

    def __init__(self, times_s: Floats, chances: Floats, reach_s: float) -> None:
        self._times_s, self._chances, self._reach_s = times_s, chances.copy(), reach_s
        self._sigma = reach_s / (2 * times_s[0])
        self._gains = self._spread(self._chances)

    def gains(self) -> Floats:
        return self._gains

    def spend(self, candidate: int) -> None:
        self._chances *= _left(bell(self._times_s - self._times_s[candidate], self._reach_s))
        self._gains = self._spread(self._chances)

    def _spread(self, chances: Floats) -> Floats:
        spread: Floats = gaussian_filter1d(chances, self._sigma, mode="constant", truncate=3)
        return spread * float(np.sqrt(2 * np.pi) * self._sigma)


class InPicture:
    """The answer is in one of the examined frames, or in its scene."""

    def __init__(self, gallery: Gallery, times_s: Floats, chances: Floats) -> None:
        self._scene_s = min(SCENE_S, SCENE_SHARE * times_s[-1])
        self._gallery, self._chances = gallery, chances.copy()
        self._seen = np.exp(-gallery.gap_s / UNSEEN_FADES_S)

    def gains(self) -> Floats:
        return self._chances[self._gallery.row_of] * self._seen

    def spend(self, candidate: int) -> None:
        gallery, row = self._gallery, int(self._gallery.row_of[candidate])
        near = np.interp(np.abs(gallery.times_s - gallery.times_s[row]) / self._scene_s, (0.75, 1.25), (1, 0))
        related = np.interp(gallery.vectors @ gallery.vectors[row], SAME_SCENE, (0, 1))
        same_scene = np.maximum(near * related, gallery.likeness(row))
        self._chances *= _left(same_scene * np.sqrt(self._seen[candidate]))


class Anywhere:
    """The answer is anywhere, or is the whole video: one share for each of k equal parts."""

    def __init__(self, gallery: Gallery, times_s: Floats, k: int, chance: float) -> None:
        self._gallery, self._times_s = gallery, times_s
        place = (np.arange(len(times_s)) + 0.5) * k / len(times_s)
        self._part = place.astype(np.int64)
        self._gains = chance / k * (1 - MIDDLE_BONUS * np.abs(place % 1 - 0.5))
        self._repeats = np.zeros(len(times_s))

    def gains(self) -> Floats:
        return self._gains * (1 - (1 - LOOK_ALIKE_WORTH) * self._repeats)

    def spend(self, candidate: int) -> None:
        part_s = self._times_s[-1] / (self._part[-1] + 1)
        self._gains[self._part == self._part[candidate]] *= 0.1
        self._gains *= _left(bell(self._times_s - self._times_s[candidate], part_s / 6))
        if len(self._gallery):
            alike = self._gallery.likeness(int(self._gallery.row_of[candidate]))[self._gallery.row_of]
            self._repeats = np.maximum(self._repeats, alike)


def choose(beliefs: Sequence[Belief], times_s: Floats, frames: Indices, worth: Floats, k: int) -> Indices:
    """Greedily, up to k candidates with different frames. `worth` scales each candidate's gain."""
    open_to_pick = np.ones(len(frames), bool)
    apart_s = min(APART_S, times_s[-1] / (3 * k))
    chosen: list[int] = []
    while len(chosen) < k and open_to_pick.any():
        gains = worth * np.sum([belief.gains() for belief in beliefs], axis=0)
        chosen.append(int(np.where(open_to_pick, gains, -1).argmax()))
        open_to_pick &= frames != frames[chosen[-1]]
        worth = worth * _left(bell(times_s - times_s[chosen[-1]], apart_s))
        for belief in beliefs:
            belief.spend(chosen[-1])
    return np.array(chosen, np.int64)


def _left(covered: Floats) -> Floats:
    return 1 - (1 - LEFT_AFTER_PICK) * covered
