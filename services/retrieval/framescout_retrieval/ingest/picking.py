"""Chooses which of a stretch's sampled frames are worth a vector, by what their pixels show."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_dilation
from scipy.spatial.distance import cdist

from framescout.arrays import Floats, Mask, Pixels
from framescout.blanks import is_blank

Grey = NDArray[np.int16]

MAX_GAP_S = 12.0  # the floor on coverage
MIN_NEW_S = 1.0  # a pick must stand for this much footage that no other pick does
SHORT_VIDEO_SHARE = 1 / 12  # or, in a short video, for this share of it
RESEMBLANCE_FADES_S = 40.0  # frames this far apart may share colours and show different things
PIXEL_CHANGE = 24  # above noise, below the contrast of lettering
WORD_PIXELS = 5
STILL_SHARE = 0.8


@dataclass(frozen=True)
class Pick:
    sample: int
    first_sample: int
    """Where the run of samples that this pick stands for begins."""
    same_as: int | None
    """An earlier picked sample that looks the same, whose vector serves for both."""


def pick(frames: Pixels, times_s: Floats, duration_s: float) -> list[Pick]:
    """`frames` are evenly spaced samples of `duration_s` seconds. The picks cover them all, in order."""
    grey = frames[..., 1].astype(np.int16)
    blank = np.array([is_blank(frame) for frame in frames])
    difference = _differences(frames, blank)
    likeness = (1 - difference) * np.exp(-np.abs(times_s[:, None] - times_s) / RESEMBLANCE_FADES_S)
    step_s = duration_s / len(frames)

    slide_starts = _slide_starts(grey)
    chosen = _slides(grey, slide_starts) | _blank_runs(blank, step_s)
    min_new = min(MIN_NEW_S, duration_s * SHORT_VIDEO_SHARE) / step_s
    _add_representatives(chosen, likeness, blank, min_new)
    _fill_gaps(chosen, len(frames), max(1, int(MAX_GAP_S / step_s)))

    samples = sorted(chosen)
    jumps = np.diagonal(difference, 1) + np.isin(np.arange(1, len(frames)), slide_starts)
    firsts = [0, *(_border(difference, jumps, left, right) for left, right in pairwise(samples))]
    originals: list[int] = []
    picks = []
    for sample, first in zip(samples, firsts, strict=True):
        near = (other for other in originals if difference[sample, other] < 0.1)
        twin = next((other for other in near if _look_the_same(frames[sample], frames[other])), None)
        if twin is None:
            originals.append(sample)
        picks.append(Pick(sample, first, twin))
    return picks


def _differences(frames: Pixels, blank: Mask) -> Floats:
    """From 0 to 1, another shot. Colours survive motion within a shot; layout tells alike shots apart."""
    count, side = len(frames), frames.shape[1] // 32 * 8
    small = frames[:, : 4 * side : 4, : 4 * side : 4]
    layout = small.reshape(count, 8, side // 8, 8, side // 8, 3).mean(axis=(2, 4)).reshape(count, -1)
    bins = (small // 52).astype(np.int64) @ np.array([25, 5, 1])
    colours = np.stack([np.bincount(frame.ravel(), minlength=125) for frame in bins]) / side**2
    colour_change = cdist(np.sqrt(colours), np.sqrt(colours)) / np.sqrt(2)
    layout_change = cdist(layout, layout, "cityblock") / layout.shape[1]
    difference: Floats = np.minimum(1.3 * colour_change + layout_change / 110, 1)
    difference[blank[:, None] != blank] = 1
    return difference


def _changed(a: Grey, b: Grey) -> Mask:
    changed: Mask = np.abs(a - b) > PIXEL_CHANGE
    return changed


def _look_the_same(a: Pixels, b: Pixels) -> bool:
    change = np.abs(a.astype(np.int16) - b)
    return bool(change.mean() < 3 and np.count_nonzero(change.max(axis=2) > PIXEL_CHANGE) < WORD_PIXELS)


def _slide_starts(grey: Grey) -> list[int]:
    """The samples at which a still picture has changed, if only by a word, and then stays.

    Whatever keeps moving, such as a speaker in a corner, is left out of the comparison.
    """
    moved = _changed(grey[1:], grey[:-1])
    starts = []
    for step in np.flatnonzero(moved.sum(axis=(1, 2))[:-1] >= WORD_PIXELS):
        near = [other for other in (step - 1, step + 1, step + 2) if 0 <= other < len(moved)]
        restless = _around(moved[near].max(axis=0))
        if 1 - restless.mean() >= STILL_SHARE and (moved[step] & ~restless).sum() >= WORD_PIXELS:
            starts.append(int(step) + 1)
    return starts


def _around(pixels: Mask) -> Mask:
    """The marked pixels' blocks, and the blocks beside those."""
    edges = np.linspace(0, len(pixels), 17).astype(int)
    blocks = np.logical_or.reduceat(np.logical_or.reduceat(pixels, edges[:-1], 0), edges[:-1], 1)
    grown: Mask = binary_dilation(blocks, np.ones((3, 3), bool))
    return grown.repeat(np.diff(edges), 0).repeat(np.diff(edges), 1)


def _slides(grey: Grey, starts: list[int]) -> set[int]:
    """A sample just inside each slide, and the last before the first change."""
    return {starts[0] // 2, *(min(start + 1, len(grey) - 1) for start in starts)} if starts else set()


def _blank_runs(blank: Mask, step_s: float) -> set[int]:
    """One sample for each blank of a second or more. It is not embedded; it marks the time as empty."""
    edges = np.flatnonzero(np.diff(blank, prepend=False, append=False)).reshape(-1, 2)
    return {int(start + end) // 2 for start, end in edges if (end - start) * step_s >= 1}


def _add_representatives(chosen: set[int], likeness: Floats, blank: Mask, min_new: float) -> None:
    """Greedy facility location: keep taking the sample that stands for the most that is not yet covered."""
    covered = likeness[sorted(chosen)].max(axis=0, initial=0)
    while True:
        gains = np.maximum(likeness - covered, 0)[:, ~blank].sum(axis=1)
        best = int(gains.argmax())
        shows_something = any(not blank[sample] for sample in chosen)
        if chosen and gains[best] < (min_new if shows_something else 1e-9):
            return
        chosen.add(best)
        covered = np.maximum(covered, likeness[best])


def _fill_gaps(chosen: set[int], count: int, max_gap: int) -> None:
    # The ends get half a gap each, so that the floor holds from one window to the next.
    for left, right in pairwise([-max_gap // 2, *sorted(chosen), count - 1 + max_gap // 2]):
        extra = np.linspace(left, right, -(-(right - left) // max_gap) + 1)[1:-1]
        chosen.update(extra.round().clip(0, count - 1).astype(int).tolist())


def _border(difference: Floats, jumps: Floats, left: int, right: int) -> int:
    """The first sample that belongs with `right`: where the resemblance tips over, best at a cut."""
    favours_left = np.cumsum(difference[right, left:right] - difference[left, left:right])
    off_centre = np.abs(np.linspace(-0.01, 0.01, right - left))
    return left + 1 + int((favours_left + jumps[left:right] - off_centre).argmax())
