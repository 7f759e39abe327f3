"""Builds a timeline from a video stream's packets, since the counts in headers cannot be trusted."""

from array import array
from typing import Any

import av
import numpy as np
from av.video.stream import VideoStream
from numpy.typing import NDArray

from framescout.errors import UnreadableVideoError
from framescout.media import formats
from framescout.media.container import MAX_SIDE, damaged
from framescout.media.decoding import decode_packet, open_decoder
from framescout.media.pictures import display_size, orientation
from framescout.media.timeline import Timeline

_MAX_DURATION_S = 24 * 3600
_MAX_FRAMES = _MAX_DURATION_S * 120
_USUAL_FPS = 25
_MAX_PACKETS_TO_FIRST_FRAME = 3000
# In a broadcast stream, a step outside these bounds is a splice. They allow for reordered frames.
_MIN_STEP_S, _MAX_STEP_S = -1.0, 10.0
_VP8_SHOW_FRAME = 0x10


def check_size(width: int, height: int) -> None:
    if width * height > MAX_SIDE**2:
        raise UnreadableVideoError(
            f"The picture is {width}x{height}, more pixels than the limit of {MAX_SIDE}x{MAX_SIDE}. "
            "Scale the video down."
        )


def _check_length(duration_s: float, frame_count: int) -> None:
    if duration_s > _MAX_DURATION_S or frame_count > _MAX_FRAMES:
        raise UnreadableVideoError(
            f"The video is longer than the limit of {_MAX_DURATION_S // 3600} hours "
            f"or {_MAX_FRAMES:,} frames. Split it into parts."
        )


class Scanner:
    """Takes every packet of one video stream in file order, and decodes only up to the first frame."""

    def __init__(self, stream: VideoStream, demuxer: str) -> None:
        check_size(stream.width, stream.height)
        self._stream = stream
        self._decoder = open_decoder(stream)
        self._tick_s = float(stream.time_base or 1)
        self._usual_step_s = 1 / float(stream.guessed_rate or _USUAL_FPS)
        self._has_showing_times = demuxer not in formats.WITHOUT_SHOWING_TIMES
        self._may_be_spliced = demuxer in formats.BROADCAST_STREAMS
        self._is_vp8 = self._decoder.name == "vp8"
        self._first_frame: av.VideoFrame | None = None
        self._times_s, self._lengths_s = array("d"), array("d")
        self._shown = array("b")
        # Four numbers for each keyframe: its packet, timestamp, byte offset and size.
        self._starts = array("q")
        self._clock_offsets, self._clock_shifts_s = [0], [0.0]
        self.ends_mid_packet = False

    @property
    def packet_count(self) -> int:
        return len(self._shown)

    def add(self, packet: "av.Packet[Any]") -> None:
        number = self.packet_count
        stamp = packet.pts if self._has_showing_times else packet.dts
        self._times_s.append(self._time_s(stamp, packet.pos))
        _check_length(self._times_s[-1] - self._times_s[0], number + 1)  # before the rest is read and held
        self._lengths_s.append((packet.duration or 0) * self._tick_s)
        is_reference_only = self._is_vp8 and not memoryview(packet)[0] & _VP8_SHOW_FRAME
        self._shown.append(not packet.is_discard and not is_reference_only)
        self.ends_mid_packet = packet.is_corrupt
        if number == 0 or (packet.is_keyframe and packet.pos is not None):
            self._starts.extend((number, stamp or 0, packet.pos or 0, packet.size))
        if self._first_frame is None and number < _MAX_PACKETS_TO_FIRST_FRAME:
            self._first_frame = next(iter(decode_packet(self._decoder, packet, number)), None)

    def _time_s(self, stamp: int | None, byte_offset: int | None) -> float:
        if not self._times_s:
            return (stamp or 0) * self._tick_s
        previous_s = self._times_s[-1]
        length_s = self._lengths_s[-1] or self._usual_step_s
        if stamp is None:
            return previous_s + length_s
        time_s = stamp * self._tick_s + self._clock_shifts_s[-1]
        if self._may_be_spliced and not _MIN_STEP_S < time_s - previous_s < _MAX_STEP_S:
            time_s = max(self._times_s[-32:]) + length_s
            self._clock_offsets.append(byte_offset or self._clock_offsets[-1])
            self._clock_shifts_s.append(time_s - stamp * self._tick_s)
        return time_s

    def finish(self) -> Timeline:
        first_frame = self._first_frame or next(iter(decode_packet(self._decoder, None)), None)
        if first_frame is None and not self._stream.width:  # most decoders forget a size that they refused
            raise damaged(f"it is damaged, or has more pixels than the limit of {MAX_SIDE}x{MAX_SIDE}")
        if first_frame is None:
            raise damaged("it is damaged, is encrypted or refers to other files")
        order_known = self._has_showing_times or not self._decoder.has_b_frames
        packet_times_s = np.asarray(self._times_s)
        frame_packets = self._shown_packets(first_frame.pts or 0)
        origin_s = packet_times_s[frame_packets[0]]
        times_s = packet_times_s[frame_packets] - origin_s
        last_length_s = self._lengths_s[frame_packets[-1]] or self._usual_step_s
        duration_s = float(times_s[-1] + last_length_s)
        _check_length(duration_s, len(times_s))
        transposed, flipped_x, flipped_y = orientation(first_frame)
        width, height = display_size(first_frame, self._stream.sample_aspect_ratio, transposed)
        check_size(width, height)
        keyframes, starts = self._keyframes(frame_packets)
        return Timeline(
            times_s=times_s,
            keyframes=keyframes,
            duration_s=duration_s,
            width=width,
            height=height,
            transposed=transposed,
            flipped_x=flipped_x,
            flipped_y=flipped_y,
            interlaced=first_frame.interlaced_frame,
            stream_index=self._stream.index,
            frame_packets=frame_packets,
            order_known=order_known,
            keyframe_packets=starts[:, 0],
            keyframe_stamps=starts[:, 1],
            keyframe_extents=starts[:, 2:],
            clock_offsets=np.array(self._clock_offsets, dtype=np.int64),
            clock_origins_s=origin_s - np.array(self._clock_shifts_s),
        )

    def _shown_packets(self, first: int) -> NDArray[np.int64]:
        """In showing order, from the first one that gave a frame: a recording may start between keyframes."""
        times_s = np.asarray(self._times_s)
        shown = np.asarray(self._shown, dtype=bool) & (times_s >= times_s[first])
        shown[-1] &= not self.ends_mid_packet
        shown[first] = True
        packets = np.flatnonzero(shown)
        return packets[np.argsort(times_s[packets], kind="stable")]

    def _keyframes(self, frame_packets: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The frames where decoding can start, and the row of `_starts` for each."""
        starts = np.asarray(self._starts).reshape(-1, 4)
        packet_frames = np.full(self.packet_count, -1)
        packet_frames[frame_packets] = np.arange(len(frame_packets))
        frames = packet_frames[starts[:, 0]]
        # The first frame may depend on a keyframe that an edit list hides.
        frames[np.searchsorted(starts[:, 0], frame_packets[0], side="right") - 1] = 0
        ascends = frames > np.maximum.accumulate(np.append(-1, frames[:-1]))
        return frames[ascends], starts[ascends]
