"""Decoding for ingest, a bounded window at a time. `scan` runs in a decoder process."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from framescout.arrays import Floats, Indices, Pixels
from framescout.errors import UnreadableVideoError
from framescout.media.container import Opener
from framescout.media.frames import read_frames
from framescout.media.timeline import Timeline
from framescout_retrieval.ingest.picking import pick

SAMPLE_STEP_S = 0.5
MIN_SAMPLES = 8
WINDOW_RANGE_S = (10.0, 120.0)
WINDOW_PIXELS = 8e9  # two minutes of 1080p: a window of any video decodes in about the same time


@dataclass(frozen=True)
class Scan:
    """The picked frames of one window. Those that look the same share a picture."""

    frames: Indices
    edges_s: Floats
    """Frame i stands for the time from edge i to edge i + 1."""
    picture_of: Indices
    pictures: Pixels
    picture_frames: Indices


def windows(timeline: Timeline, from_s: float) -> list[tuple[float, float]]:
    longest_s = np.clip(WINDOW_PIXELS / (timeline.width * timeline.height * timeline.fps), *WINDOW_RANGE_S)
    # One grid whatever `from_s` is, so that two workers on the same file store the same rows.
    edges_s = np.linspace(0, timeline.duration_s, int(np.ceil(timeline.duration_s / longest_s)) + 1).tolist()
    return [(start_s, end_s) for start_s, end_s in pairwise(edges_s) if end_s > from_s + 1e-6]


def scan(
    opener: Opener, timeline: Timeline, start_s: float, end_s: float, side: int, device: str | None
) -> Scan:
    edges_s = np.linspace(start_s, end_s, max(MIN_SAMPLES, round((end_s - start_s) / SAMPLE_STEP_S)) + 1)
    times_s = (edges_s[:-1] + edges_s[1:]) / 2
    frames = timeline.frames_at(times_s)
    read = partial(read_frames, opener, timeline, frames.tolist(), (side, side))
    try:
        pictures = read(device)
    except UnreadableVideoError:
        if not device:
            raise
        pictures = read()  # only the CPU can tell damage from a device that is full
    picks = pick(pictures, times_s, end_s - start_s)
    shown_by = [one.sample if one.same_as is None else one.same_as for one in picks]
    originals, picture_of = np.unique(shown_by, return_inverse=True)
    return Scan(
        frames=frames[[one.sample for one in picks]],
        edges_s=edges_s[[*(one.first_sample for one in picks), -1]],
        picture_of=picture_of,
        pictures=pictures[originals],
        picture_frames=frames[originals],
    )
