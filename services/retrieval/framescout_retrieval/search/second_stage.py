"""Models that score candidate moments for a sentence. The setting `second_stage` names one, or your own."""

import pkgutil
from typing import Protocol

import numpy as np

from framescout.arrays import Vectors, unit
from framescout.catalog.moments import Moments
from framescout.errors import InvalidRequestError
from framescout.resources import Resources
from framescout_retrieval.search.question import Sentence

FRAME_TEMPERATURE = 0.03
# Where a match stands when it is as likely wrong as right, and how much a unit of standing is worth.
PICTURE_PAR, PICTURE_GAIN = 1.0, 2.0
BLANK_EVIDENCE = -20.0  # below the worst match of a real picture


class SecondStage(Protocol):
    def __init__(self, resources: Resources) -> None: ...

    def score(self, query: Sentence, candidates: Moments) -> Vectors:
        """For each moment, the log-odds that it is what the query means."""
        ...


class QueryWeighted:
    """Pools a moment's frames by how well each matches, so that one good frame is not drowned."""

    def __init__(self, resources: Resources) -> None:
        pass

    def score(self, query: Sentence, candidates: Moments) -> Vectors:
        return _evidence(query_weighted(candidates, query.look), query, candidates)


class MeanPooled:
    """The mean of the frames, as in "CLIP4Clip"."""

    def __init__(self, resources: Resources) -> None:
        pass

    def score(self, query: Sentence, candidates: Moments) -> Vectors:
        return _evidence(candidates.pooled @ query.look, query, candidates)


def open_second_stage(resources: Resources) -> SecondStage:
    name = resources.settings.second_stage
    try:
        kind: type[SecondStage] = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InvalidRequestError(
            f"FRAMESCOUT_SECOND_STAGE names no class as `module:name`: {error}."
        ) from error
    return kind(resources)


def query_weighted(moments: Moments, query: Vectors) -> Vectors:
    """Each moment's cosine to the query, with its frames pooled by a softmax of their own."""
    similarities = moments.vectors @ query
    best = np.maximum.reduceat(similarities, moments.edges[:-1])
    return unit(moments.sums(np.exp((similarities - best[moments.owners]) / FRAME_TEMPERATURE))) @ query


def _evidence(similarities: Vectors, query: Sentence, candidates: Moments) -> Vectors:
    reference = query.visual.reference()
    standing = reference.standing(similarities, reference.baseline(candidates.pooled))
    evidence = np.float32(PICTURE_GAIN) * (standing - np.float32(PICTURE_PAR))
    evidence[~candidates.pooled.any(axis=1)] = BLANK_EVIDENCE
    return evidence
