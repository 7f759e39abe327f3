"""A track made ready for questions. Each of its indexes is built when a question first needs it."""

import functools
from dataclasses import replace
from typing import Literal, Self

import numpy as np

from framescout.arrays import Vectors
from framescout.catalog.records import Track
from framescout.models.encoders import SentenceEncoder
from framescout.passages import ALONE, WITH_NEIGHBOURS, passage_texts, passage_vectors
from framescout.resources import Resources
from framescout.schemas.keyframes import MatchedCue
from framescout_keyframes.auto.alignment import WordIndex
from framescout_keyframes.auto.keywords import KeywordIndex

_BYTES_PER_CUE = 8192  # its vectors, words and fragments


class Subtitles:
    def __init__(self, resources: Resources, track: Track, duration_s: float) -> None:
        self._resources, self._track = resources, track
        in_time = (cue for cue in track.cues if cue.start_s < duration_s)
        self.cues = [replace(cue, end_s=min(cue.end_s, duration_s)) for cue in in_time]
        self.starts_s = np.array([cue.start_s for cue in self.cues])
        self.ends_s = np.array([cue.end_s for cue in self.cues])
        self._vectors: dict[tuple[str, int], Vectors] = {}

    @classmethod
    def cached(cls, resources: Resources, track: Track, duration_s: float) -> Self:
        size_bytes = _BYTES_PER_CUE * len(track.cues)
        return resources.cache.get(
            ("subtitles", track.id), lambda: cls(resources, track, duration_s), size_bytes
        )

    @functools.cached_property
    def words(self) -> WordIndex:
        return WordIndex(self.cues)

    @functools.cached_property
    def keywords(self) -> KeywordIndex:
        return KeywordIndex(passage_texts(self.cues, WITH_NEIGHBOURS))

    def vectors(self, encoder: SentenceEncoder, context: int = ALONE) -> Vectors:
        key = encoder.model_name, context
        if key not in self._vectors:
            self._vectors[key] = passage_vectors(self._resources, encoder, self._track, context)[
                : len(self.cues)
            ]
        return self._vectors[key]

    def matched(self, cue: int, by: Literal["quote", "meaning"]) -> MatchedCue:
        return MatchedCue(**vars(self.cues[cue]), by=by)
