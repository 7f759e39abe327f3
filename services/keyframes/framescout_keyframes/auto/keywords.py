"""BM25 over pieces of words, for the names and terms that a sentence encoder blurs."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from framescout.arrays import Floats
from framescout.words import fragments

SATURATION, LENGTH_PENALTY = 1.2, 0.3  # BM25's k1 and b


class KeywordIndex:
    def __init__(self, passages: Sequence[str]) -> None:
        counted = [Counter(fragments(passage)) for passage in passages]
        postings = defaultdict(list)
        for row, counts in enumerate(counted):
            for fragment, count in counts.items():
                postings[fragment].append((row, count))
        self._postings = {fragment: np.array(rows, np.int32).T for fragment, rows in postings.items()}
        lengths = np.array([counts.total() for counts in counted])
        self._damping = SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * lengths / max(lengths.mean(), 1))

    def scores(self, query: str) -> Floats:
        total = np.zeros(len(self._damping))
        for fragment in sorted(self._postings.keys() & fragments(query)):
            rows, counts = self._postings[fragment]
            rarity = np.log1p((len(total) - len(rows) + 0.5) / (len(rows) + 0.5))
            total[rows] += rarity * counts * (SATURATION + 1) / (counts + self._damping[rows])
        return total
