"""When each frame of a video is shown, and where its decoding starts."""

import io
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

# A frame's time that was rounded to the millisecond must still name that frame.
_ROUNDING_S = 0.000_501


@dataclass(frozen=True, eq=False)
class Timeline:
    """What one pass over a file's packets found. Frames count in showing order, packets in file order."""

    times_s: NDArray[np.float64]
    """When each frame appears; the first at 0.0."""
    keyframes: NDArray[np.int64]
    """The frames where decoding can start, ascending from 0."""
    duration_s: float
    width: int
    """With `height`, the upright display size."""
    height: int

    transposed: bool
    """With the two flips, which come after it, what turns a decoded picture upright."""
    flipped_x: bool
    flipped_y: bool
    interlaced: bool

    stream_index: int
    frame_packets: NDArray[np.int64]
    """The packet that holds each frame. A packet that is named nowhere is decoded but never shown."""
    order_known: bool
    """False where the file has no showing times (B-frames in AVI), so only the decoder knows the order."""
    keyframe_packets: NDArray[np.int64]
    keyframe_stamps: NDArray[np.int64]
    """The timestamp to seek to for each keyframe, in the stream's own units."""
    keyframe_extents: NDArray[np.int64]
    """The byte offset and size of each keyframe, which tell where a seek has landed."""
    clock_offsets: NDArray[np.int64]
    """The byte offsets where the file's clock starts: 0, and each splice of a broadcast recording."""
    clock_origins_s: NDArray[np.float64]
    """What to take from the file's times, from each of those offsets on, to get this timeline's."""

    @property
    def frame_count(self) -> int:
        return len(self.times_s)

    @property
    def fps(self) -> float:
        """The average frame rate."""
        return self.frame_count / self.duration_s

    def size_within(self, max_side: int | None) -> tuple[int, int]:
        """The display size, shrunk to fit but never enlarged."""
        scale = min(max_side / max(self.width, self.height), 1) if max_side else 1
        return max(round(self.width * scale), 1), max(round(self.height * scale), 1)

    def frames_at(self, times_s: ArrayLike) -> NDArray[np.int64]:
        """The frame on screen at each time; the first or the last one for times outside the video."""
        moments_s = np.asarray(times_s, dtype=np.float64) + _ROUNDING_S
        return np.asarray(np.searchsorted(self.times_s[1:], moments_s, side="right"), dtype=np.int64)

    def keyframe_before(self, frame: int) -> int:
        """The position in `keyframes` of the one that `frame` is decoded from."""
        return int(np.searchsorted(self.keyframes[1:], frame, side="right"))

    def from_file_clock(self, time_s: float, byte_offset: int) -> float:
        """The time on this timeline of a sound or a subtitle that the file stamps with `time_s`."""
        clock = np.searchsorted(self.clock_offsets[1:], byte_offset, side="right")
        return time_s - float(self.clock_origins_s[clock])

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez_compressed(buffer, **{field.name: getattr(self, field.name) for field in fields(self)})
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with np.load(io.BytesIO(data), allow_pickle=False) as archive:
            arrays = {field.name: archive[field.name] for field in fields(cls)}
        return cls(**{name: array if array.ndim else array.item() for name, array in arrays.items()})
