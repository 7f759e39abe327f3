"""Finds a run of a question's words in the subtitles, across cues and despite small misquotes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from framescout.subtitles.cues import Cue
from framescout.words import Word, is_character, words

# A word counts for its surprise in this track, in nats. The cap keeps a rare word from passing for a phrase.
SURPRISE_RANGE = (3.0, 7.0)
CHARACTER_SHARE = 0.6
SLIP_COST = 3.0  # of a word that is added, dropped or replaced
TYPO_SHARE = 0.7
NEAR_BEST = 8.0
MAX_OCCURRENCES = 64


@dataclass(frozen=True)
class Occurrence:
    score: float
    start_s: float
    end_s: float
    cue: int


@dataclass(frozen=True)
class Alignment:
    occurrences: list[Occurrence]
    """Best first."""
    span: tuple[int, int]
    """The characters of the question that the best one matches."""
    completeness: float
    """The share of a perfect score that it has."""


class WordIndex:
    """The track as one sequence of words, each timed by its place in its cue."""

    def __init__(self, cues: Sequence[Cue]) -> None:
        spoken: list[str] = []
        places = []
        for number, cue in enumerate(cues):
            pace_s = (cue.end_s - cue.start_s) / len(cue.text)
            for word in words(cue.text):
                spoken.append(word.folded)
                places.append((number, cue.start_s + pace_s * word.start, cue.start_s + pace_s * word.end))
        self._counts = Counter(spoken)
        self._vocabulary = list(self._counts)
        self._codes = {word: code for code, word in enumerate(self._vocabulary)}
        self._sequence = np.array([self._codes[word] for word in spoken], np.int32)
        self._cues, self._starts_s, self._ends_s = np.array(places).reshape(-1, 3).T

    def align(self, asked: Sequence[Word]) -> Alignment | None:
        """Smith-Waterman, one question word at a time over the whole track."""
        size = len(self._sequence)
        # For the best run that ends at each track word: its score, first track word and first question word.
        score, origin = np.zeros(size + 1, np.float32), np.zeros((size + 1, 2), np.int32)
        best, best_origin, last_asked = score.copy(), origin.copy(), np.zeros(size + 1, np.int32)
        for position, word in enumerate(asked):
            gains = self._gains(word.folded)
            ends = np.flatnonzero(gains) + 1
            # The run goes on from the last track word, or skips up to two that the question left out.
            before = np.maximum(ends[:, None] - [1, 2, 3], 0)
            carried = score[before] - SLIP_COST * np.array([0, 1, 1.5], np.float32)
            parent = before[np.arange(len(ends)), carried.argmax(axis=1)]
            carry = carried.max(axis=1)
            fresh = np.column_stack([ends - 1, np.full(len(ends), position)])
            matched = gains[ends - 1] + carry
            matched_origin = np.where(carry[:, None] > 0, origin[parent], fresh)

            # Elsewhere the question's word is extra, or stands in for the track's.
            replaced = np.flatnonzero(score[:-1] > score[1:])
            score[replaced + 1], origin[replaced + 1] = score[replaced], origin[replaced]
            score = np.maximum(score - SLIP_COST, 0)
            score[ends], origin[ends] = matched, matched_origin
            better = ends[matched > best[ends]]
            best[better], best_origin[better], last_asked[better] = score[better], origin[better], position

        if not best.any():
            return None
        top = int(best.argmax())
        span = asked[best_origin[top, 1]].start, asked[last_asked[top]].end
        perfect = sum(self._surprise(word.folded) for word in asked)
        return Alignment(self._occurrences(best, best_origin[:, 0]), span, float(best[top]) / perfect)

    def _occurrences(self, scores: np.ndarray, firsts: np.ndarray) -> list[Occurrence]:
        """The best runs that share no word."""
        ends = np.flatnonzero(scores > max(scores.max() - NEAR_BEST, 0))
        taken = np.zeros(len(scores), bool)
        found: list[Occurrence] = []
        for end in ends[np.argsort(-scores[ends], kind="stable")]:
            run = slice(firsts[end], end)
            if len(found) < MAX_OCCURRENCES and not taken[run].any():
                taken[run] = True
                start_s, end_s = self._starts_s[run].min(), self._ends_s[run].max()
                found.append(Occurrence(float(scores[end]), start_s, end_s, int(self._cues[run][0])))
        return found

    def _gains(self, word: str) -> np.ndarray:
        """What matching this word is worth at each place in the track."""
        by_code = np.zeros(len(self._codes), np.float32)
        if len(word) >= 5:
            typos = process.extract(word, self._vocabulary, scorer=OSA.distance, score_cutoff=1, limit=None)
            for _, _, code in typos:
                by_code[code] = TYPO_SHARE * self._surprise(word)
        if word in self._codes:
            by_code[self._codes[word]] = self._surprise(word)
        return by_code[self._sequence]

    def _surprise(self, word: str) -> float:
        # Short tracks are padded, or their every word would look common.
        nats = np.clip(np.log((len(self._sequence) + 500) / (self._counts[word] + 0.5)), *SURPRISE_RANGE)
        return float(nats) * (CHARACTER_SHARE if is_character(word) else 1)
