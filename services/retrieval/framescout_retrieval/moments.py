"""Groups a video's picked frames into moments: a short clip is one, a long video many."""

import numpy as np

from framescout.arrays import Floats, Indices, Vectors

LONGEST_MOMENT_S = 32.0
SAME_LOOK = 0.93


def moment_edges(vectors: Vectors, starts_s: Floats, ends_s: Floats) -> Indices:
    """Moment i is the frames from edge i to edge i + 1. Long runs part where the picture changes most."""
    change = 1 - np.einsum("ij,ij->i", vectors[:-1], vectors[1:])
    edges = [0, len(vectors)]
    runs = [(0, len(vectors))]
    while runs:
        first, stop = runs.pop()
        if stop - first > 1 and ends_s[stop - 1] - starts_s[first] > LONGEST_MOMENT_S:
            # Where nothing changes, the middle is the best place.
            off_centre = np.abs(np.linspace(-0.01, 0.01, stop - first - 1))
            cut = first + 1 + int((change[first : stop - 1] - off_centre).argmax())
            edges.append(cut)
            runs += [(first, cut), (cut, stop)]
    return np.sort(np.array(edges, np.int64))


def same_look(vectors: Vectors, edges: Indices, frame: int) -> tuple[int, int]:
    """The first and last frames of the unbroken run around `frame`, within its moment, that look like it."""
    moment = np.searchsorted(edges, frame, side="right")
    start, stop = edges[moment - 1 : moment + 1]
    cosines = vectors[start:stop] @ vectors[frame]
    unlike = start + np.flatnonzero(cosines < SAME_LOOK)
    before, after = unlike[unlike < frame].max(initial=start - 1), unlike[unlike > frame].min(initial=stop)
    return int(before) + 1, int(after) - 1
