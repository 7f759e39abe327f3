"""Decodes chosen frames, and as few others as the codec allows."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, cast

import av
import numpy as np
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

from framescout.media.container import DECODER_OPTIONS, Container, damaged
from framescout.media.timeline import Timeline

NumberedFrames = Iterator[tuple[int, av.VideoFrame]]

_HIDDEN = -1
_MAX_REORDERED_FRAMES = 16


def open_decoder(stream: VideoStream) -> VideoCodecContext:
    decoder = stream.codec_context
    if not decoder.is_open:
        # More threads cost more CPU time for the same frames, and inference wants the other cores.
        decoder.thread_count = 1
        decoder.options = dict(DECODER_OPTIONS)
        # Opened before any skipping is asked for: the AV1 decoder would keep that setting for good.
        decoder.open()
    return decoder


def decode_packet(
    decoder: VideoCodecContext, packet: "av.Packet[Any] | None", label: int = _HIDDEN
) -> list[av.VideoFrame]:
    """The frames that are ready, none if damaged; `None` drains. A frame's `pts` is its packet's `label`."""
    if packet is not None:
        packet.pts, packet.dts = label, None
    try:
        return decoder.decode(packet)
    except av.FFmpegError:
        if decoder.is_hwaccel:  # the fault may be the device's
            raise
        return []


@dataclass
class _Run:
    """Wanted frames that are decoded in one go, from one keyframe."""

    keyframe: int
    last_packet: int
    frames: deque[int]


class FrameDecoder:
    def __init__(self, container: Container, timeline: Timeline) -> None:
        self._container = container
        self._timeline = timeline
        self._next_packet = 0
        self._packet_frames = np.full(timeline.frame_packets.max() + 1, _HIDDEN)
        self._packet_frames[timeline.frame_packets] = np.arange(timeline.frame_count)

    def decode(self, wanted: Sequence[int]) -> NumberedFrames:
        """Each of the ascending, distinct `wanted`, or the nearest decodable frame in its place."""
        # The two fields of an interlaced frame may be two packets, and neither may be skipped.
        can_skip = self._timeline.order_known and not self._timeline.interlaced
        for run in self._plan(wanted):
            keyframe = run.keyframe
            if can_skip:
                yield from self._take_exact(run)
                if run.frames:
                    # The keyframe may only begin a gradual refresh, so start one earlier.
                    keyframe = max(self._timeline.keyframe_before(run.frames[0]) - 1, 0)
            if run.frames:
                yield from self._take_nearest(run.frames, keyframe)

    def _plan(self, wanted: Sequence[int]) -> list[_Run]:
        timeline = self._timeline
        margin = 0 if timeline.order_known else _MAX_REORDERED_FRAMES
        runs: list[_Run] = []
        for frame in wanted:
            keyframe = timeline.keyframe_before(frame - margin)
            packet = int(timeline.frame_packets[frame])
            if not runs or timeline.keyframe_packets[keyframe] > runs[-1].last_packet + 1:
                runs.append(_Run(keyframe, packet, deque()))
            runs[-1].last_packet = max(runs[-1].last_packet, packet)
            runs[-1].frames.append(frame)
        return runs

    def _take_exact(self, run: _Run) -> NumberedFrames:
        """Take frames off the run until it is done or one of them fails to come out."""
        for index, frame in self._decode_sparsely(run):
            if index > run.frames[0] or frame.is_corrupt:
                return
            if index == run.frames[0]:
                yield run.frames.popleft(), frame
                if not run.frames:
                    return

    def _take_nearest(self, wanted: deque[int], keyframe: int) -> NumberedFrames:
        previous: tuple[int, av.VideoFrame] | None = None
        for index, frame in self._decode_fully(keyframe):
            while wanted and wanted[0] <= index:
                target = wanted.popleft()
                yield target, previous[1] if previous and target - previous[0] <= index - target else frame
            if not wanted:
                return
            previous = index, frame
        if previous:
            yield from ((target, previous[1]) for target in wanted)
        elif keyframe:
            yield from self._take_nearest(wanted, keyframe // 2)
        else:
            raise damaged("none of its frames is readable")

    def _decode_sparsely(self, run: _Run) -> NumberedFrames:
        """The run's frames and those they refer to. It drains the decoder rather than reading ahead."""
        wanted = set(run.frames)
        decoder, packets = self._start_at(run.keyframe)
        for number, packet in packets:
            label = int(self._packet_frames[number])
            decoder.skip_frame = "DEFAULT" if label in wanted else "NONREF"
            yield from _shown(decode_packet(decoder, packet, label))
            if number >= run.last_packet:
                break
        yield from _shown(decode_packet(decoder, None))

    def _decode_fully(self, keyframe: int) -> NumberedFrames:
        """Every frame from the keyframe on."""
        decoder, packets = self._start_at(keyframe)
        decoder.skip_frame = "DEFAULT"

        def frames() -> Iterator[av.VideoFrame]:
            for number, packet in packets:
                yield from decode_packet(decoder, packet, int(self._packet_frames[number]))
            yield from decode_packet(decoder, None)

        if self._timeline.order_known:
            yield from _shown(frames())
            return
        # Frames can only be counted. The first to come out lags the packets by the decoder's delay.
        index = None
        for frame in frames():
            if index is None:
                lagging_packet = self._next_packet - 1 - decoder.reorder_depth
                index = max(int(self._packet_frames[max(lagging_packet, 0)]), 0) if keyframe else 0
            yield index, frame
            index += 1

    def _start_at(self, keyframe: int) -> tuple[VideoCodecContext, Iterator[tuple[int, "av.Packet[Any]"]]]:
        """A fresh decoder, and the numbered packets from the keyframe to the last one shown."""
        first = int(self._timeline.keyframe_packets[keyframe])
        landed = self._seek(keyframe)
        decoder = open_decoder(self._stream)
        decoder.flush_buffers()

        def packets() -> Iterator[tuple[int, "av.Packet[Any]"]]:
            remaining = len(self._packet_frames) - self._next_packet
            for packet in islice(chain(landed, self._container.packets(self._stream)), remaining):
                self._next_packet += 1
                if self._next_packet > first:
                    yield self._next_packet - 1, packet

        return decoder, packets()

    def _seek(self, keyframe: int) -> list["av.Packet[Any]"]:
        """Go to the keyframe or before it. Returns the packet, if any, that was read to learn the place."""
        timeline = self._timeline
        if self._next_packet == timeline.keyframe_packets[keyframe]:
            return []
        # Demuxers land early, late or between keyframes, so aim ever earlier until one lands in time.
        for aim in sorted({max(keyframe - back, 0) for back in (0, 1, 4, 16)}, reverse=True):
            if not self._container.seek(timeline, aim):
                break
            landing = self._read_to_keyframe()
            if landing and landing[0] <= keyframe:
                self._next_packet = int(timeline.keyframe_packets[landing[0]])
                return [landing[1]]
        self._container.rewind()
        self._next_packet = 0
        return []

    def _read_to_keyframe(self) -> tuple[int, "av.Packet[Any]"] | None:
        offsets, sizes = self._timeline.keyframe_extents.T
        for packet in self._container.packets(self._stream):
            if packet.is_keyframe:
                matches = np.flatnonzero((offsets == packet.pos) & (sizes == packet.size))
                if len(matches) == 1:
                    return int(matches[0]), packet
        return None

    @property
    def _stream(self) -> VideoStream:
        return cast(VideoStream, self._container.input.streams[self._timeline.stream_index])


def _shown(frames: Iterable[av.VideoFrame]) -> NumberedFrames:
    return ((frame.pts, frame) for frame in frames if frame.pts is not None and frame.pts != _HIDDEN)
