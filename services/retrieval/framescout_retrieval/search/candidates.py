"""The first stage: which index gives the candidates, and how many it gives."""

from typing import TYPE_CHECKING

import numpy as np

from framescout.arrays import Indices, Mask, Vectors
from framescout.errors import ConflictError
from framescout.schemas.search import IndexName, SearchRequest
from framescout_retrieval.search.compression import FEWEST_ROWS, WANTED_RECALL
from framescout_retrieval.search.index import SearchIndex
from framescout_retrieval.search.table import VectorTable

if TYPE_CHECKING:
    from framescout_retrieval.semid.placement import Placement

_ROUNDING = 1e-3  # of a score in half precision


def choose(request: SearchRequest, index: SearchIndex, placement: "Placement | None") -> IndexName:
    """`auto` is the fastest that kept its recall when it was measured on this library."""
    if request.index == "semid" and placement is None:
        raise ConflictError(
            f"No generative index has been trained on {index.visual.model_name}'s vectors. "
            "Run `framescout train`, or wait for it to finish; or leave `index` out."
        )
    if request.index == "ann" and len(index.pictures) < FEWEST_ROWS:
        return "exact"
    if request.index != "auto":
        return request.index
    measures = dict(index.measures)
    if placement and placement.measure and request.query:
        measures["semid"] = placement.measure
    sound = {name: measure.seconds for name, measure in measures.items() if measure.recall >= WANTED_RECALL}
    return min(sound, key=sound.__getitem__, default="exact")


def scan(
    table: VectorTable, query: Vectors, among: Mask | None, rows: int, videos: int, *, ann: bool
) -> tuple[Indices, Vectors]:
    """The best `rows` with their scores, and the best row of further videos until there are `videos`."""
    depth = rows
    while True:
        found, scores = table.search(query, depth, among, ann=ann)
        # One long video can fill the list by itself.
        firsts = np.unique(table.slots.values[found], return_index=True)[1]
        if len(firsts) >= videos or len(found) < depth:
            kept = np.union1d(np.arange(min(rows, len(found))), np.sort(firsts)[:videos])
            return found[kept], scores[kept]
        depth *= 4


def can_reach(wanted: int, index: SearchIndex, rows: Indices, scores: Vectors) -> Mask:
    """Which of a scan's rows may be among the best `wanted` videos, if only their frames will count.

    A closer look at a still finds what the scan found, so those that enough others beat need not be read.
    """
    are_stills = index.stills.values[index.pictures.slots.values[rows]]
    bar = scores[are_stills][wanted - 1 :].max(initial=-np.inf) - _ROUNDING
    return np.asarray(~are_stills | (scores >= bar))
