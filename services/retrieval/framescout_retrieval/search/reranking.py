"""The second stage: a close look at each candidate's frames or words, on one scale for both."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from framescout.arrays import Indices, Vectors, unit
from framescout.models.reference import Reference
from framescout.passages import passage
from framescout.words import fragments
from framescout_retrieval.search.index import Candidate, Entry

FRAME_TEMPERATURE = 0.03
# Where each signal stands when it is as likely wrong as right, and how much a unit of it is worth.
PICTURE_PAR, PICTURE_GAIN = 1.0, 2.0
SPEECH_PAR, SPEECH_GAIN = 1.2, 1.2
WORDING_GAIN = 1.5
WORDED_CANDIDATES = 64


@dataclass(frozen=True)
class Match:
    entry: Entry
    matched: Literal["picture", "speech"]
    row: int
    """The best of the video's stretches for the picture, the cue for speech."""
    evidence: float
    """Log-odds, roughly."""


def query_weighted(frames: Vectors, firsts: Indices, query: Vectors) -> tuple[Vectors, Vectors]:
    """Each moment's cosine to the query, its frames pooled by how well they match; and each frame's own.

    Moment i is the frames from `firsts[i]` to the next.
    """
    similarities = frames @ query
    owner = np.repeat(np.arange(len(firsts)), np.diff(firsts, append=len(frames)))
    weights = np.exp((similarities - np.maximum.reduceat(similarities, firsts)[owner]) / FRAME_TEMPERATURE)
    pooling = csr_array((weights, np.arange(len(frames)), np.append(firsts, len(frames))))
    return unit(pooling @ frames) @ query, similarities


def rerank_pictures(candidates: list[Candidate], query: Vectors, reference: Reference) -> list[Match]:
    spans = [slice(*found.entry.moment_edges[found.row : found.row + 2].tolist()) for found in candidates]
    groups = [found.entry.frame_vectors[span] for found, span in zip(candidates, spans, strict=True)]
    edges = np.cumsum([0, *map(len, groups)])
    frames = np.concatenate(groups, dtype=np.float32)
    scores, similarities = query_weighted(frames, edges[:-1], query)
    similarities[~frames.any(axis=1)] = -1  # a blank makes no thumbnail
    baselines = np.array([found.entry.moment_baselines[found.row] for found in candidates])
    evidence = PICTURE_GAIN * (reference.standing(scores, baselines) - PICTURE_PAR)
    return [
        Match(found.entry, "picture", span.start + int(similarities[first:stop].argmax()), float(strength))
        for found, span, first, stop, strength in zip(
            candidates, spans, edges, edges[1:], evidence, strict=False
        )
    ]


def rerank_speech(candidates: list[Candidate], query: str, reference: Reference) -> list[Match]:
    """Meaning finds the passages. Those that also have the query's own words gain."""
    asked = set(fragments(query))

    def share_in(text: str) -> float:
        return len(asked.intersection(fragments(text))) / max(len(asked), 1)

    matches = []
    for rank, found in enumerate(candidates):
        evidence = SPEECH_GAIN * (found.margin / reference.spread - SPEECH_PAR)
        row, cues = found.row, found.entry.cues
        if rank < WORDED_CANDIDATES:
            near = passage(cues, row)
            evidence += WORDING_GAIN * share_in(" ".join(cue.text for cue in near)) ** 3
        matches.append(Match(found.entry, "speech", row, evidence))
    return matches
