"""Where the subtitles mean what a question asks."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import softmax

from framescout.arrays import Floats, nearest
from framescout.models.encoders import SentenceEncoder
from framescout.passages import ALONE, WITH_NEIGHBOURS
from framescout_keyframes.equations import z_score
from framescout_keyframes.subtitles import Subtitles

ALONE_WEIGHT, KEYWORD_WEIGHT, TOPIC_WEIGHT = 0.8, 0.6, 0.3
TOPIC_CUES = 20
TEMPERATURE = 0.7
PAR, GAIN = 1.0, 2.5


@dataclass(frozen=True)
class Meaning:
    chances: Floats
    """For each cue, summing to 1."""
    evidence: float


def match_meaning(subtitles: Subtitles, encoder: SentenceEncoder, text: str) -> Meaning:
    query = encoder.embed_query(text)
    in_context, by_itself = (
        subtitles.standings(encoder, context, query) for context in (WITH_NEIGHBOURS, ALONE)
    )
    combined = (
        z_score(in_context)
        + ALONE_WEIGHT * z_score(by_itself)
        + KEYWORD_WEIGHT * z_score(subtitles.keywords.scores(text))
    )
    # A line counts for more when the talk around it is on the subject too.
    combined = z_score(combined) + TOPIC_WEIGHT * z_score(gaussian_filter1d(combined, TOPIC_CUES))
    standing = float(max(in_context.max(), by_itself.max()))
    return Meaning(softmax(combined / TEMPERATURE), GAIN * (standing - PAR))


def over_time(subtitles: Subtitles, chances: Floats, times_s: Floats) -> Floats:
    """Each cue's chance, put at the candidate nearest to its middle."""
    candidates = nearest(times_s, (subtitles.starts_s + subtitles.ends_s) / 2)
    return np.bincount(candidates, chances, len(times_s)).astype(np.float64)
