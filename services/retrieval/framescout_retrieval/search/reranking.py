"""A close look at each candidate's frames, words and captions, on one scale for all three."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from framescout.arrays import Indices, Vectors
from framescout.catalog.moments import Moments
from framescout.passages import passage
from framescout.subtitles.cues import Cue
from framescout.words import fragments
from framescout_retrieval.search.question import Example
from framescout_retrieval.search.second_stage import query_weighted

# Where each signal stands when it is as likely wrong as right, and how much a unit of it is worth.
SPEECH_PAR, SPEECH_GAIN = 1.2, 1.2
LIKENESS_PAR, LIKENESS_GAIN = 0.75, 20.0
WORDING_GAIN = 1.5
WORDED_CANDIDATES = 64
CAPTION_PAR, CAPTIONS_ALONE_PAR = 0.5, 2.0
GENERATED_SHARE = 0.5  # a small model's queries say less than a user's captions, and repeat the picture
CAPTIONS_COUNTED = 5


@dataclass(frozen=True)
class Match:
    slot: int
    matched: Literal["picture", "speech", "caption"]
    place: int
    """For speech the cue, and otherwise the moment's place among the candidates."""
    evidence: float
    """Log-odds."""


def likeness(example: Example, candidates: Moments) -> Vectors:
    return np.float32(LIKENESS_GAIN) * (query_weighted(candidates, example.look) - np.float32(LIKENESS_PAR))


def caption_evidence(slots: Indices, is_users: Indices, standings: Vectors) -> dict[int, float]:
    """What its captions add to each video, from the matching captions, best first.

    A caption that does not match takes nothing away, so a video loses nothing by having none.
    """
    gains = (standings - CAPTION_PAR) * np.where(is_users, 1, GENERATED_SHARE)
    by_slot: dict[int, list[float]] = {}
    for slot, gain in zip(slots[gains > 0].tolist(), gains[gains > 0].tolist(), strict=True):
        by_slot.setdefault(slot, []).append(gain)
    return {slot: float(np.linalg.norm(found[:CAPTIONS_COUNTED])) for slot, found in by_slot.items()}


def picture_matches(
    slots: Indices, places: Indices, evidence: Vectors, captions: Mapping[int, float]
) -> list[Match]:
    matches = []
    for slot, place, seen in zip(slots.tolist(), places.tolist(), evidence[places].tolist(), strict=True):
        told = captions.get(slot, 0.0)
        # A close caption holds whatever the picture says, since it may name what no picture shows.
        total = max(seen + told, told - CAPTIONS_ALONE_PAR) if told else seen
        matches.append(Match(slot, "caption" if seen < 0 <= total else "picture", place, total))
    return matches


def speech_matches(
    query: str, slots: Indices, cues: Indices, standings: Vectors, cues_of: Callable[[int], list[Cue]]
) -> list[Match]:
    """Meaning finds the passages, best first. Those that also have the query's own words gain."""
    asked, matches = set(fragments(query)), []
    for rank, (slot, cue, standing) in enumerate(zip(slots.tolist(), cues.tolist(), standings, strict=True)):
        evidence = SPEECH_GAIN * (float(standing) - SPEECH_PAR)
        if rank < WORDED_CANDIDATES and (track := cues_of(slot)):
            said = fragments(" ".join(near.text for near in passage(track, cue)))
            evidence += WORDING_GAIN * (len(asked.intersection(said)) / max(len(asked), 1)) ** 3
        matches.append(Match(slot, "speech", cue, evidence))
    return matches
