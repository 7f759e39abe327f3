"""The frames of a video, by index, as upright RGB pictures."""

from collections.abc import Sequence

import numpy as np

from framescout.arrays import Pixels
from framescout.jpeg import as_jpeg
from framescout.media.container import Opener, open_container
from framescout.media.decoding import FrameDecoder
from framescout.media.pictures import PictureMaker
from framescout.media.timeline import Timeline


def read_frames(
    opener: Opener,
    timeline: Timeline,
    indices: Sequence[int],
    size: tuple[int, int],
    device: str | None = None,
) -> Pixels:
    """The pictures in the order of `indices`, which may repeat.

    `size` is the upright (width, height) to stretch to. A frame that damage has made undecodable is
    replaced by the nearest one that decodes. `device` is a hardware decoder's.
    """
    order, maker = np.asarray(indices), PictureMaker(timeline, size)
    pictures = np.empty((len(order), size[1], size[0], 3), np.uint8)
    with open_container(opener, device) as container:
        for index, frame in FrameDecoder(container, timeline).decode(np.unique(order).tolist()):
            pictures[order == index] = maker.make(frame)
    return pictures


def render_jpeg(opener: Opener, timeline: Timeline, index: int, max_side: int | None) -> bytes:
    return as_jpeg(read_frames(opener, timeline, [index], timeline.size_within(max_side))[0])
