"""`preset: paper`: VSI as published, with its authors' settings where the paper gives none."""

import math
from typing import Any

import numpy as np

from framescout.arrays import Floats, Indices
from framescout.schemas.keyframes import KeyframeRequest, StopReason
from framescout_keyframes import equations
from framescout_keyframes.excerpt import Excerpt
from framescout_keyframes.grounding import Grounding, name_objects
from framescout_keyframes.loop import Scores, candidate_times
from framescout_keyframes.models import Models
from framescout_keyframes.objects import ObjectSearch
from framescout_keyframes.subtitles import Subtitles

GRID_FRAMES = 16
MAX_BUDGET = 1000
TEXT_WEIGHT = 0.3
SAMPLED_SHARE = 0.25  # equations 14 and 15 alone favour no frame more than twofold
GROUNDING_FRAMES, GROUNDING_SIDE = 4, 256


class PaperStrategy:
    def __init__(
        self, models: Models, excerpt: Excerpt, subtitles: Subtitles | None, options: KeyframeRequest
    ):
        self._times_s = candidate_times(excerpt.timeline.duration_s, 1.0, max(options.k, GRID_FRAMES))
        self._frames = excerpt.timeline.frames_at(self._times_s)
        self.default_budget = min(MAX_BUDGET, len(self._times_s))
        self._text_weight = TEXT_WEIGHT if options.text_weight is None else options.text_weight
        self._object_scores: dict[int, float] = {}

        self._grounding = Grounding(options.targets, options.cues)
        if not options.targets:
            spread = self._frames[equations.even_sample(len(self._frames), GROUNDING_FRAMES)]
            named = name_objects(models.vlm, options.query, excerpt.pictures(spread, GROUNDING_SIDE))
            self._grounding = Grounding(named.targets, options.cues or named.cues, named.problem)
        self._objects = ObjectSearch(models.detector, excerpt, self._grounding.targets, self._grounding.cues)

        self._text: Floats = np.zeros(len(self._times_s))
        self._matched_cue = None
        if subtitles:
            query = models.paper_sentences.embed_query(options.query)
            boosted = equations.soft_threshold(
                equations.cosine(query, subtitles.vectors(models.paper_sentences))
            )
            self._text = equations.propagate(self._times_s, subtitles.starts_s, subtitles.ends_s, boosted)
            if boosted.max() > equations.MIN_CUE_SCORE:
                self._matched_cue = subtitles.matched(int(boosted.argmax()), "meaning")

    def scores(self) -> Scores:
        visited, seen = list(self._object_scores), np.array(list(self._object_scores.values()))
        objects = equations.spline(self._times_s[visited], seen, self._times_s)
        fused = equations.fuse(self._text, objects, self._text_weight)
        return Scores(self._times_s, self._frames, objects, self._text, fused)

    def reason_to_stop(self) -> StopReason | None:
        return "all_found" if self._object_scores and self._objects.all_found else None

    def sample(self, scores: Scores, at_most: int, rng: np.random.Generator) -> Indices:
        count = math.isqrt(min(at_most, GRID_FRAMES)) ** 2
        if not self._object_scores:
            return equations.even_sample(len(self._times_s), count)
        chances = equations.sampling_distribution(scores.fused)
        chances[list(self._object_scores)] = 0
        unvisited = rng.permutation(np.flatnonzero(chances))  # so that ties favour no part of the video
        ranked = unvisited[np.argsort(-scores.fused[unvisited], kind="stable")]
        chances[ranked[max(count, int(SAMPLED_SHARE * len(ranked))) :]] = 0
        return equations.weighted_sample(chances, count, rng)

    def examine(self, candidates: Indices) -> None:
        found = self._objects.score(self._frames[candidates])
        self._object_scores.update(zip(candidates.tolist(), found.tolist(), strict=True))

    def select(self, scores: Scores, k: int) -> tuple[Scores, Indices]:
        # Ties go by multiples of the golden ratio, any number of which are spread over the whole video.
        ranked = np.lexsort((np.arange(len(scores.fused)) * (1 + 5**0.5) / 2 % 1, -scores.fused))
        _, firsts = np.unique(scores.frames[ranked], return_index=True)
        return scores, ranked[np.sort(firsts)[:k]]

    def explain(self) -> dict[str, Any]:
        return {
            "weights": {"meaning": self._text_weight, "objects": 1 - self._text_weight},
            "frames_detected": len(self._object_scores),
            "matched_cue": self._matched_cue,
            "targets": self._grounding.targets,
            "cues": self._grounding.cues,
            "notices": [self._grounding.problem] if self._grounding.problem else [],
        }
