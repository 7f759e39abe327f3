"""Weighs the signals by their evidence, and turns them into beliefs and score curves."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from framescout.arrays import Floats, summing_to_one
from framescout_keyframes.auto.beliefs import Anywhere, Belief, InPicture, InTime
from framescout_keyframes.auto.gallery import Gallery
from framescout_keyframes.auto.meaning import over_time
from framescout_keyframes.auto.question import Reading
from framescout_keyframes.auto.shifting import shifted
from framescout_keyframes.subtitles import Subtitles

PICTURE_PAR, PICTURE_GAIN = 0.5, 2.5
PICTURE_TEMPERATURE = 0.35
DECIDING_TEMPERATURE = 0.4  # of the picture, among the places where a quotation is said
ANYWHERE_EVIDENCE, SUMMARY_EVIDENCE = -2.0, 3.0
PART_PRIOR = -1.0  # a part of the description, against the whole
OBJECT_EVIDENCE = 3.0
MAX_EVIDENCE = 5.0  # no loose match is so sure that the other signals get no second thought
QUOTE_REACH_S, MEANING_REACH_S, OBJECT_REACH_S = 2.0, 3.5, 2.0
SUBTITLE_SIGNALS = ("quote", "meaning")


@dataclass(frozen=True)
class Fusion:
    weights: dict[str, float]
    subtitle: list[Belief]
    visual: list[Belief]
    anywhere: Belief
    picture_evidence: float

    @property
    def beliefs(self) -> list[Belief]:
        return [*self.subtitle, *self.visual, self.anywhere]


@dataclass(frozen=True)
class Evidence:
    """What is known about one question on one video."""

    times_s: Floats
    reading: Reading
    subtitles: Subtitles | None
    gallery: Gallery
    text_weight: float | None
    sightings: Floats
    """The detector's score at each candidate; all 0 unless it has found something."""

    def fuse(self, k: int) -> Fusion:
        reading, gallery = self.reading, self.gallery
        standings = [gallery.standing(query) for query in reading.scenes.values()] if len(gallery) else []
        scenes = np.minimum(
            [PICTURE_GAIN * (standing.max() - PICTURE_PAR) for standing in standings], MAX_EVIDENCE
        )
        scenes[1:] += PART_PRIOR
        evidence = {"anywhere": SUMMARY_EVIDENCE if reading.wants_summary else ANYWHERE_EVIDENCE}
        if reading.quotes:
            evidence["quote"] = max(quote.evidence for quote in reading.quotes)
        if reading.meaning:
            evidence["meaning"] = min(reading.meaning.evidence, MAX_EVIDENCE)
        if standings:
            evidence["picture"] = float(scenes.max())
        if reading.wants_several:
            evidence["quote"] = max(0, *(value for name, value in evidence.items() if name != "quote"))
        if self.sightings.any():
            evidence["objects"] = max(evidence.get("picture", 0), 0) + OBJECT_EVIDENCE
        weights = _weights(evidence, self.text_weight)

        subtitle: list[Belief] = []
        deciding = [] if reading.wants_several else standings
        for quote, share in zip(
            reading.quotes, _shares([quote.evidence for quote in reading.quotes]), strict=True
        ):
            chances = _decided_by_picture(quote.belief(self.times_s), gallery, deciding)
            subtitle.append(InTime(self.times_s, weights["quote"] * share * chances, QUOTE_REACH_S))
        if reading.meaning and self.subtitles:
            chances = over_time(self.subtitles, reading.meaning.chances, self.times_s)
            chances = shifted(chances, self.times_s, reading.meaning_direction)
            subtitle.append(InTime(self.times_s, weights["meaning"] * chances, MEANING_REACH_S))

        visual: list[Belief] = []
        for standing, share in zip(standings, _shares(scenes.tolist()), strict=True):
            visual += self._in_picture(weights["picture"] * share * softmax(standing / PICTURE_TEMPERATURE))
        if "objects" in weights:
            chances = self.sightings**2 / np.sum(self.sightings**2)
            visual.append(InTime(self.times_s, weights["objects"] * chances, OBJECT_REACH_S))
        anywhere = Anywhere(gallery, self.times_s, k, weights["anywhere"])
        return Fusion(weights, subtitle, visual, anywhere, evidence.get("picture", -np.inf))

    def _in_picture(self, chances: Floats) -> list[Belief]:
        """Asked what comes before or after a scene, half stays on the scene itself: a model needs both."""
        gallery, direction = self.gallery, self.reading.scene_direction
        if direction == "at":
            return [InPicture(gallery, self.times_s, chances)]
        spread = chances[gallery.row_of] / np.bincount(gallery.row_of)[gallery.row_of]
        beside = InTime(self.times_s, shifted(spread / 2, self.times_s, direction), MEANING_REACH_S)
        return [InPicture(gallery, self.times_s, chances / 2), beside]


def _weights(evidence: dict[str, float], text_weight: float | None) -> dict[str, float]:
    """The chance that each signal is the one to follow; within each branch only, if their split is given."""
    said = {name: value for name, value in evidence.items() if name in SUBTITLE_SIGNALS}
    shown = {name: value for name, value in evidence.items() if name not in SUBTITLE_SIGNALS}
    if text_weight is None or not said:
        return _softmax(evidence, 1)
    return _softmax(said, text_weight) | _softmax(shown, 1 - text_weight + 1e-9)


def _softmax(evidence: dict[str, float], total: float) -> dict[str, float]:
    return dict(zip(evidence, (total * softmax(list(evidence.values()))).tolist(), strict=True))


def _shares(evidence: list[float]) -> Floats:
    """Several quotations or scenes are all wanted, so each that is likely gets about the same."""
    return summing_to_one(expit(np.array(evidence) - 1))


def _decided_by_picture(chances: Floats, gallery: Gallery, standings: list[Floats]) -> Floats:
    if not standings:
        return chances
    standing = standings[0][gallery.row_of]
    return summing_to_one(chances * np.exp((standing - standing.max()) / DECIDING_TEMPERATURE))
