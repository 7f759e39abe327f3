"""A video's sound, as speech recognition takes it."""

from collections.abc import Iterator

import av
import numpy as np
from av.audio.stream import AudioStream
from av.stream import Disposition
from numpy.typing import NDArray

from framescout.media.container import Container, Opener, open_container
from framescout.media.timeline import Timeline

SAMPLE_RATE = 16_000

# Sound is stored a little before or after its picture, and a decoder needs a moment to settle.
_LEAD_S = 2.0
# Timestamps wobble, Vorbis's by tens of milliseconds. Following each one would chop the sound up.
_JITTER_S = 0.1


def audio_stream(container: Container) -> AudioStream | None:
    """The default sound track, else the first, among those that can be decoded."""
    decodable = [stream for stream in container.input.streams.audio if stream.codec_context is not None]
    return max(decodable, key=lambda stream: Disposition.default in stream.disposition, default=None)


def read_audio(opener: Opener, timeline: Timeline, start_s: float, end_s: float) -> NDArray[np.float32]:
    """Mono samples at `SAMPLE_RATE` for exactly this span of the timeline, silent where the file has none."""
    samples = np.zeros(max(round((end_s - start_s) * SAMPLE_RATE), 0), dtype=np.float32)
    with open_container(opener) as container:
        _seek(container, timeline, start_s - _LEAD_S)
        for time_s, chunk in _resample(_decode(container, timeline, end_s)):
            position = round((time_s - start_s) * SAMPLE_RATE)
            first, last = max(position, 0), min(position + len(chunk), len(samples))
            if first < last:
                samples[first:last] = chunk[first - position : last - position]
    return samples


def _seek(container: Container, timeline: Timeline, time_s: float) -> None:
    keyframe = timeline.keyframe_before(int(timeline.frames_at(time_s)))
    if keyframe and not container.seek(timeline, keyframe):
        container.rewind()


def _decode(container: Container, timeline: Timeline, end_s: float) -> Iterator[tuple[float, av.AudioFrame]]:
    """Frames with their times on the timeline, until `end_s` is well past."""
    stream = audio_stream(container)
    if stream is None:
        return
    byte_offset, time_s = 0, 0.0
    for packet in container.packets(stream):
        byte_offset = packet.pos or byte_offset
        try:
            frames = stream.decode(packet)
        except av.FFmpegError:
            continue
        for frame in frames:
            if frame.time is not None:
                time_s = timeline.from_file_clock(frame.time, byte_offset)
            if time_s > end_s + _LEAD_S:
                return
            yield time_s, frame
            time_s += frame.samples / frame.sample_rate


def _resample(frames: Iterator[tuple[float, av.AudioFrame]]) -> Iterator[tuple[float, NDArray[np.float32]]]:
    """Timed chunks of mono samples. A gap or a change of format starts a new, unbroken stretch."""
    stretch: _Stretch | None = None
    for time_s, frame in frames:
        if stretch is None or not stretch.is_continued_by(time_s, frame):
            if stretch:
                yield from stretch.resample(None)
            stretch = _Stretch(time_s, frame)
        yield from stretch.resample(frame)
    if stretch:
        yield from stretch.resample(None)


class _Stretch:
    def __init__(self, start_s: float, frame: av.AudioFrame) -> None:
        self._input_end_s = self._output_end_s = start_s
        self._format = _format_of(frame)
        # To 16-bit samples, for which FFmpeg scales the mix of channels so that it cannot clip.
        self._resampler = av.AudioResampler("s16", "mono", SAMPLE_RATE)

    def is_continued_by(self, time_s: float, frame: av.AudioFrame) -> bool:
        return abs(time_s - self._input_end_s) < _JITTER_S and _format_of(frame) == self._format

    def resample(self, frame: av.AudioFrame | None) -> Iterator[tuple[float, NDArray[np.float32]]]:
        if frame is not None:
            self._input_end_s += frame.samples / frame.sample_rate
        for chunk in self._resampler.resample(frame):
            yield self._output_end_s, chunk.to_ndarray()[0].astype(np.float32) / 2**15
            self._output_end_s += chunk.samples / SAMPLE_RATE


def _format_of(frame: av.AudioFrame) -> tuple[str, str, int]:
    return frame.format.name, frame.layout.name, frame.sample_rate
