"""Turns a decoded frame into the RGB picture that a player shows."""

from fractions import Fraction
from typing import cast

import av
import av.filter
import numpy as np
from av.video.reformatter import Colorspace, Interpolation, VideoReformatter
from numpy.typing import NDArray

from framescout.media.hdr import HDR_TRANSFERS, tone_map
from framescout.media.timeline import Timeline

# Without full chroma, swscale gives each pair of output pixels one colour.
_INTERPOLATION = Interpolation.BILINEAR | Interpolation.FULL_CHR_H_INT | Interpolation.ACCURATE_RND
# The H.273 matrix codes that swscale converts from; it fails on the others.
_SUPPORTED_MATRICES = {0, 1, 2, 4, 5, 6, 7, 9}


def orientation(frame: av.VideoFrame) -> tuple[bool, bool, bool]:
    """Whether to transpose, then flip left to right, then top to bottom; to the nearest quarter turn."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, False, False
    x_to_x, x_to_y, _, y_to_x, y_to_y = np.frombuffer(bytes(matrix), dtype=np.int32)[:5].tolist()
    if abs(x_to_y) > abs(x_to_x):
        return True, y_to_x < 0, x_to_y < 0
    return False, x_to_x < 0, y_to_y < 0


def display_size(frame: av.VideoFrame, pixel_aspect: Fraction | None, transposed: bool) -> tuple[int, int]:
    width = max(round(frame.width * (pixel_aspect or 1)), 1)
    return (frame.height, width) if transposed else (width, frame.height)


class PictureMaker:
    """Makes upright pictures of one size from the frames of one video."""

    def __init__(self, timeline: Timeline, size: tuple[int, int]) -> None:
        self._timeline = timeline
        self._unturned_size = size[::-1] if timeline.transposed else size
        self._reformatter = VideoReformatter()

    def make(self, frame: av.VideoFrame) -> NDArray[np.uint8]:
        if frame.interlaced_frame:
            frame = _top_field(frame)
        if frame.color_trc in HDR_TRANSFERS:
            signal = cast(NDArray[np.uint16], self._scale(frame, "rgb48le").to_ndarray())
            picture = tone_map(signal, frame.color_trc, frame.color_primaries)
        else:
            picture = cast(NDArray[np.uint8], self._scale(frame, "rgb24").to_ndarray())
        if self._timeline.transposed:
            picture = picture.swapaxes(0, 1)
        step_x = -1 if self._timeline.flipped_x else 1
        step_y = -1 if self._timeline.flipped_y else 1
        return picture[::step_y, ::step_x].copy()

    def _scale(self, frame: av.VideoFrame, pixel_format: str) -> av.VideoFrame:
        width, height = self._unturned_size
        matrix = None if frame.colorspace in _SUPPORTED_MATRICES else Colorspace.ITU709
        return self._reformatter.reformat(
            frame, width, height, pixel_format, matrix, matrix, interpolation=_INTERPOLATION, threads=1
        )


def _top_field(frame: av.VideoFrame) -> av.VideoFrame:
    """One field is one instant, so it cannot comb, and it needs no neighbouring frames."""
    graph = av.filter.Graph()
    graph.threads = 1
    source = graph.add_buffer(
        width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1)
    )
    graph.link_nodes(source, graph.add("field", "top"), graph.add("buffersink")).configure()
    graph.vpush(frame)
    return graph.vpull()
