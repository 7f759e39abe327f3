"""The frames of a video, by index, as upright RGB pictures."""

import io
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from framescout.media.container import Opener, open_container
from framescout.media.decoding import FrameDecoder
from framescout.media.pictures import PictureMaker
from framescout.media.timeline import Timeline

_JPEG_QUALITY = 90


def iter_frames(
    opener: Opener,
    timeline: Timeline,
    indices: Sequence[int],
    size: tuple[int, int] | None,
    device: str | None = None,
) -> Iterator[tuple[int, NDArray[np.uint8]]]:
    """Each asked frame once, in ascending order, as (index, height x width x 3 picture).

    `size` is the upright (width, height) to stretch to, or None for the display size. A frame that damage
    has made undecodable is replaced by the nearest one that decodes. `device` is a hardware decoder's.
    """
    wanted = sorted({int(index) for index in indices})
    if not wanted:
        return
    if wanted[0] < 0 or wanted[-1] >= timeline.frame_count:
        raise IndexError(f"Frame indices must be from 0 to {timeline.frame_count - 1}.")
    pictures = PictureMaker(timeline, size or (timeline.width, timeline.height))
    with open_container(opener, device) as container:
        for index, frame in FrameDecoder(container, timeline).decode(wanted):
            yield index, pictures.make(frame)


def read_frames(
    opener: Opener,
    timeline: Timeline,
    indices: Sequence[int],
    size: tuple[int, int] | None,
    device: str | None = None,
) -> NDArray[np.uint8]:
    """The pictures of `iter_frames` in one array, in the order of `indices`, which may repeat."""
    width, height = size or (timeline.width, timeline.height)
    order = np.asarray(indices)
    pictures = np.empty((len(order), height, width, 3), dtype=np.uint8)
    for index, picture in iter_frames(opener, timeline, indices, size, device):
        pictures[order == index] = picture
    return pictures


def render_jpeg(opener: Opener, timeline: Timeline, index: int, max_side: int | None) -> bytes:
    """One frame in its display shape, shrunk to fit `max_side` but never enlarged."""
    scale = min(max_side / max(timeline.width, timeline.height), 1) if max_side else 1
    size = max(round(timeline.width * scale), 1), max(round(timeline.height * scale), 1)
    [(_, picture)] = iter_frames(opener, timeline, [index], size)
    buffer = io.BytesIO()
    Image.fromarray(picture).save(buffer, "JPEG", quality=_JPEG_QUALITY)
    return buffer.getvalue()
