"""A track made ready for questions. Each of its indexes is built when a question first needs it."""

import functools
from typing import Literal, Self

import numpy as np

from framescout.arrays import Floats, Vectors
from framescout.catalog.records import Track
from framescout.models.encoders import SentenceEncoder
from framescout.passages import ALONE, WITH_NEIGHBOURS, passage_texts, passage_vectors
from framescout.resources import Resources
from framescout.schemas.keyframes import MatchedCue
from framescout.subtitles.cues import Cue
from framescout_keyframes.auto.alignment import WordIndex
from framescout_keyframes.auto.keywords import KeywordIndex

_BYTES_PER_CUE = 8192  # its vectors, words and fragments


class Subtitles:
    """The cues between two times, counted from the first of those."""

    def __init__(self, resources: Resources, track: Track, start_s: float, end_s: float) -> None:
        self._resources, self._track, self._start_s = resources, track, start_s
        cues = track.cues_within(end_s)
        self._rows = [row for row, cue in enumerate(cues) if cue.end_s > start_s]
        self.cues = [Cue(c.start_s - start_s, c.end_s - start_s, c.text) for c in cues if c.end_s > start_s]
        self.starts_s = np.array([cue.start_s for cue in self.cues])
        self.ends_s = np.array([cue.end_s for cue in self.cues])
        self._vectors: dict[tuple[str, int], Vectors] = {}
        self._baselines: dict[tuple[str, int], Vectors] = {}

    @classmethod
    def cached(cls, resources: Resources, track: Track, start_s: float, end_s: float) -> Self:
        size_bytes = _BYTES_PER_CUE * len(track.cues)
        return resources.cache.get(
            ("subtitles", track.content_id, track.id, start_s, end_s),
            lambda: cls(resources, track, start_s, end_s),
            size_bytes,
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
            self._vectors[key] = passage_vectors(self._resources, encoder, self._track, context)[self._rows]
        return self._vectors[key]

    def standings(self, encoder: SentenceEncoder, context: int, query: Vectors) -> Floats:
        """How far each passage's match stands out from what any query gets."""
        key = encoder.model_name, context
        passages, reference = self.vectors(encoder, context), encoder.reference()
        if key not in self._baselines:
            self._baselines[key] = reference.baseline(passages)
        return reference.standing(passages @ query, self._baselines[key]).astype(np.float64)

    def matched(self, cue: int, by: Literal["quote", "meaning"]) -> MatchedCue:
        """With its times in the whole video."""
        start_s, end_s = (round(times_s[cue] + self._start_s, 6) for times_s in (self.starts_s, self.ends_s))
        return MatchedCue(start_s=start_s, end_s=end_s, text=self.cues[cue].text, by=by)
