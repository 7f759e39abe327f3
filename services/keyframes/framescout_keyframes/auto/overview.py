"""Tells a question about the whole video from one about a part of it, by meaning and so in any language."""

from framescout.arrays import Vectors
from framescout.models.encoders import SentenceEncoder

_EXAMPLES = (
    "Summarise this video.",
    "Give me an overview of the whole video.",
    "What is this video about?",
    "Describe what happens in this video.",
    "What is the main topic of the video?",
    "What are the key points of this recording?",
)
PAR, GAIN = 6.0, 4.0


class OverviewDetector:
    def __init__(self, encoder: SentenceEncoder) -> None:
        self._examples = encoder.embed_passages(_EXAMPLES)
        self._reference = encoder.reference()
        self._baseline = self._reference.baseline(self._examples)

    def evidence(self, question: Vectors) -> float:
        """Log-odds that the question asks for an overview."""
        return GAIN * (float(self._reference.standing(self._examples @ question, self._baseline).max()) - PAR)
