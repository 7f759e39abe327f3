"""The words that a question quotes, and the times at which they are said."""

from dataclasses import dataclass

import numpy as np

from framescout.arrays import Floats, bell, summing_to_one
from framescout.words import words
from framescout_keyframes.auto import wording
from framescout_keyframes.auto.alignment import Alignment, WordIndex
from framescout_keyframes.auto.shifting import shifted

# Evidence is in nats: a run of words has its score less what chance gives, and these on top.
CHANCE_SCORE = 22.0
MARKED, REPORTED, MARKED_AND_REPORTED = 10.0, 10.0, 38.0
EVIDENCE_PER_NAT = 0.5
MIN_EVIDENCE = -2.0
MIN_COMPLETENESS = 0.45
TIE_NATS = 1.5
SURE = 3.0  # from here on words count as quoted: they leave the picture's query, and settle the question


@dataclass(frozen=True)
class Quote:
    span: wording.Span
    alignment: Alignment
    direction: wording.Direction
    evidence: float

    @property
    def is_sure(self) -> bool:
        return self.evidence >= SURE

    def belief(self, times_s: Floats) -> Floats:
        """How likely the answer is at each time, summing to 1."""
        occurrences = self.alignment.occurrences
        belief = np.zeros(len(times_s))
        for heard in occurrences:
            middle_s, width_s = (heard.start_s + heard.end_s) / 2, max((heard.end_s - heard.start_s) / 4, 0.5)
            window = summing_to_one(bell(times_s - middle_s, width_s))
            belief += window * np.exp((heard.score - occurrences[0].score) / TIE_NATS)
        return shifted(summing_to_one(belief), times_s, self.direction)


def find_quotes(question: str, index: WordIndex) -> list[Quote]:
    """Each marked quotation that is in the subtitles; failing that, the best unmarked run of words."""
    asked = words(question)
    quotes = []
    for span in wording.marked_quotes(question):
        found = index.align([word for word in asked if span[0] <= word.start < span[1]])
        if found and found.completeness >= MIN_COMPLETENESS:
            bonus = MARKED_AND_REPORTED if wording.is_reported_speech(question, span) else MARKED
            quotes.append(_quote(question, span, found, bonus * min(1, found.completeness + 0.25)))
    if all(quote.evidence < MIN_EVIDENCE for quote in quotes) and (found := index.align(asked)):
        bonus = REPORTED if wording.is_reported_speech(question, found.span) else 0
        quotes = [_quote(question, found.span, found, bonus)]
    return [quote for quote in quotes if quote.evidence >= MIN_EVIDENCE]


def _quote(question: str, span: wording.Span, found: Alignment, bonus: float) -> Quote:
    evidence = EVIDENCE_PER_NAT * (found.occurrences[0].score + bonus - CHANCE_SCORE)
    if wording.is_written(question, span):
        evidence = min(evidence, 0)  # a speaker may well read a slide aloud
    return Quote(span, found, wording.direction(question, span), evidence)
