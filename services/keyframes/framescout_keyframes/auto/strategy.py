"""`preset: auto` in the loop: which frames are worth embedding, and when to stop."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.ndimage import maximum_filter1d

from framescout.arrays import Floats, Indices, nearest
from framescout.schemas.keyframes import KeyframeRequest, StopReason
from framescout_keyframes.auto.beliefs import Belief, choose
from framescout_keyframes.auto.fusion import Evidence
from framescout_keyframes.auto.gallery import Gallery
from framescout_keyframes.auto.question import read_question
from framescout_keyframes.equations import even_sample, weighted_sample
from framescout_keyframes.excerpt import Excerpt
from framescout_keyframes.loop import Scores, candidate_times
from framescout_keyframes.models import Models
from framescout_keyframes.objects import ObjectSearch
from framescout_keyframes.subtitles import Subtitles

STEP_S, MAX_CANDIDATES = 0.5, 16_000
SWEEP_STEP_S = (0.5, 8.0)  # a 32nd of the video, within these
MAX_SWEEP = 1000
REFINING_SHARE = 0.3  # of the sweep, spent afterwards near the best frames
ROUND_FRAMES = 16
SAME_SHOT_S = 1.5
SURE_PICTURE = 5.0
GLANCES, GLANCE_SHARE, GLANCE_GAP_S = 8, 0.1, 3.0
DETECTOR_FRAMES, DETECTOR_GRID_FRAMES = 48, 4
BLANK_WORTH, BLANK_REACH_S = 0.02, 15.0


class AutoStrategy:
    def __init__(
        self, models: Models, excerpt: Excerpt, subtitles: Subtitles | None, options: KeyframeRequest
    ):
        duration_s = excerpt.timeline.duration_s
        step_s = max(STEP_S, duration_s / MAX_CANDIDATES)
        times_s = candidate_times(duration_s, step_s, at_least=max(4 * options.k, 64))
        self._models, self._excerpt, self._options = models, excerpt, options
        self._reading = reading = read_question(models, subtitles, options)
        self._gallery = gallery = Gallery(excerpt, models.visual.reference(), times_s)
        self._evidence = Evidence(times_s, reading, subtitles, gallery, options.text_weight, 0 * times_s)
        self._rounds = self._frames_detected = 0

        # When the words settle it, frames are only glanced at: to tell repeats apart, and to avoid blanks.
        must_look = options.targets or options.text_weight is not None
        self._only_glances = not reading.scenes or (reading.is_settled and not must_look)
        self._sweep = self._glances() if self._only_glances else self._unswept()
        refining = 0 if self._only_glances else int(REFINING_SHARE * len(self._sweep))
        self.default_budget = len(self._sweep) + refining

    def scores(self) -> Scores:
        self._fusion = fusion = self._evidence.fuse(self._options.k)
        visual, subtitle = (_to_peak(self._gains(beliefs)) for beliefs in (fusion.visual, fusion.subtitle))
        fused = np.minimum(self._gains(fusion.beliefs) * self._worth(), 1)
        return Scores(self._evidence.times_s, self._gallery.candidate_frames.copy(), visual, subtitle, fused)

    def reason_to_stop(self) -> StopReason | None:
        if len(self._sweep) and not self._rounds:
            return None
        if not (self._reading.scenes or self._fusion.subtitle):
            return "no_search"
        if self._only_glances or (self._rounds and self._fusion.picture_evidence >= SURE_PICTURE):
            return "decisive"
        return "covered" if not self._rounds and self._options.budget is None else None

    def sample(self, scores: Scores, at_most: int, rng: np.random.Generator) -> Indices:
        if len(self._sweep) and not self._rounds:
            keep = min(at_most, max(ROUND_FRAMES, int(at_most / (1 + REFINING_SHARE)) + 1))
            return self._sweep[even_sample(len(self._sweep), keep)]
        # Beside a promising frame, in proportion to how much is unseen there.
        step_s = 2 * scores.times_s[0]
        promise = maximum_filter1d(scores.fused, int(2 * SWEEP_STEP_S[1] / step_s) + 1)
        unseen_s = np.where(self._gallery.gap_s >= min(SAME_SHOT_S, 3 * step_s), self._gallery.gap_s, 0)
        drawn = weighted_sample(promise * np.minimum(unseen_s, 60) ** 2, min(at_most, ROUND_FRAMES), rng)
        return drawn[np.diff(scores.times_s[drawn], prepend=-np.inf) >= min(SAME_SHOT_S, 3 * step_s)]

    def examine(self, candidates: Indices) -> None:
        self._gallery.add(self._cheap_to_decode(candidates))
        self._rounds += 1

    def select(self, scores: Scores, k: int) -> tuple[Scores, Indices]:
        options = self._options
        if (options.targets or options.cues) and options.budget != 0 and options.text_weight != 1:
            self._look_for_objects()
            scores = self.scores()
        return scores, self._choose(self._fusion.beliefs, k)

    def _look_for_objects(self) -> None:
        """Show the detector the most promising frames, a small grid at a time, until it has found all."""
        options = self._options
        objects = ObjectSearch(self._models.detector, self._excerpt, options.targets, options.cues)
        count = min(DETECTOR_FRAMES, options.budget or DETECTOR_FRAMES)
        promising = self._choose(self._evidence.fuse(count).beliefs, count)
        sightings = np.zeros(len(self._evidence.times_s))
        while self._frames_detected < len(promising) and not objects.all_found:
            grid = promising[self._frames_detected :][:DETECTOR_GRID_FRAMES]
            sightings[grid] = objects.score(self._gallery.candidate_frames[grid])
            self._frames_detected += len(grid)
        if objects.any_found:
            self._evidence = replace(self._evidence, sightings=sightings)

    def explain(self) -> dict[str, Any]:
        return {
            "frames_reused": self._gallery.reused,
            "frames_detected": self._frames_detected,
            "weights": {name: round(weight, 4) for name, weight in self._fusion.weights.items()},
            "matched_cue": self._reading.matched_cue,
            "visual_queries": list(self._reading.scenes),
            "targets": self._options.targets,
            "cues": self._options.cues,
        }

    def _unswept(self) -> Indices:
        """The middle of each slot of time that no stored frame speaks for."""
        times_s, duration_s = self._evidence.times_s, self._excerpt.timeline.duration_s
        step_s = max(float(np.clip(duration_s / 32, *SWEEP_STEP_S)), duration_s / MAX_SWEEP)
        middles = even_sample(len(times_s), max(1, round(duration_s / step_s)))
        return middles[~self._gallery.indexed[middles] & (self._gallery.gap_s[middles] > step_s / 2)]

    def _glances(self) -> Indices:
        """The likely picks that nobody has seen yet."""
        fusion = self._evidence.fuse(self._options.k)
        gains = self._gains(fusion.beliefs)
        likely = self._choose(fusion.beliefs, max(GLANCES, min(self._options.k, 4 * GLANCES)))
        unseen = ~self._gallery.indexed & (self._gallery.gap_s > GLANCE_GAP_S)
        glances, times_s = [], self._evidence.times_s
        for candidate in likely[gains[likely] >= GLANCE_SHARE * gains.max()]:
            if unseen[candidate]:
                glances.append(candidate)
                unseen &= np.abs(times_s - times_s[candidate]) > GLANCE_GAP_S
        return np.sort(np.array(glances, np.int64))

    def _cheap_to_decode(self, candidates: Indices) -> Indices:
        """Each candidate's frame, or a keyframe if there is one close by, which needs no others decoded."""
        timeline, frames = self._excerpt.timeline, self._gallery.candidate_frames[candidates]
        keys_s, wanted_s = timeline.times_s[timeline.keyframes], timeline.times_s[frames]
        key = nearest(keys_s, wanted_s)
        slack_s = 0 if self._only_glances or self._rounds else min(SAME_SHOT_S, timeline.duration_s / 128)
        return np.where(np.abs(keys_s[key] - wanted_s) <= slack_s, timeline.keyframes[key], frames)

    def _choose(self, beliefs: list[Belief], k: int) -> Indices:
        return choose(beliefs, self._evidence.times_s, self._gallery.candidate_frames, self._worth(), k)

    def _gains(self, beliefs: list[Belief]) -> Floats:
        return sum((belief.gains() for belief in beliefs), 0 * self._evidence.times_s)

    def _worth(self) -> Floats:
        gallery = self._gallery
        if not len(gallery):
            return np.ones(len(gallery.gap_s))
        known = gallery.indexed | (gallery.gap_s <= BLANK_REACH_S)
        return np.where(gallery.blank[gallery.row_of] & known, BLANK_WORTH, 1)


def _to_peak(curve: Floats) -> Floats:
    return curve / max(float(curve.max()), 1e-300)
