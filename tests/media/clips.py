"""Small videos whose frames carry their own number, as ten black or white bars."""

from fractions import Fraction
from functools import partial

import av
import numpy as np

from framescout.media.frames import read_frames

WIDTH, HEIGHT, FPS = 160, 96, 25
BARS = 10
TONE_HZ = 440
B_FRAMES = {"x264-params": "keyint=20:min-keyint=20:scenecut=0:bframes=3:b-adapt=0"}
ASS_HEADER = (
    b"[Script Info]\nScriptType: v4.00+\n\n[Events]\n"
    b"Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n"
)


def opener(path):
    return partial(open, path, "rb")


def painted(number):
    bits = (number >> np.arange(BARS)) & 1
    row = np.repeat(bits * 255, WIDTH // BARS).astype(np.uint8)
    return np.tile(row[None, :, None], (HEIGHT, 1, 3))


def number_in(picture):
    height, width, _ = picture.shape
    centres = ((np.arange(BARS) + 0.5) * width / BARS).astype(int)
    return int((picture[height // 2, centres, 1] > 127) @ (1 << np.arange(BARS)))


def read_numbers(path, timeline, indices):
    return [number_in(picture) for picture in read_frames(opener(path), timeline, indices, (80, 48))]


def write_clip(
    path, count=100, *, codec="libx264", options=B_FRAMES, ticks=None, paint=painted, prepare=None,
    extras=(), muxer_options=None, pix_fmt="yuv420p",
):  # fmt: skip
    """`ticks` are the frames' times in 1/FPS s. Each of `extras` adds a stream and returns its packets."""
    with av.open(path, "w", options=muxer_options) as output:
        video = output.add_stream(codec, rate=FPS, options=dict(options))
        video.height, video.width, _ = paint(0).shape
        video.pix_fmt, video.thread_count = pix_fmt, 1
        if prepare:
            prepare(video)
        packets = [packet for extra in extras for packet in extra(output)]
        for number, tick in enumerate(ticks or range(count)):
            frame = av.VideoFrame.from_ndarray(paint(number))
            frame.pts, frame.time_base = tick, Fraction(1, FPS)
            packets += video.encode(frame)
        packets += video.encode(None)
        output.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def tone(*spans_s, codec="aac", rate=48_000, silent_s=(0, 0)):
    """A stereo track that holds packets only within the spans, with a sine at half of full scale."""

    def add(output):
        stream = output.add_stream(codec, rate=rate, layout="stereo")
        packets = []
        for start_s, end_s in spans_s:
            for first in range(int(start_s * rate), int(end_s * rate), rate // 10):
                times_s = (first + np.arange(rate // 10)) / rate
                audible = (times_s < silent_s[0]) | (times_s >= silent_s[1])
                wave = (0.5 * np.sin(2 * np.pi * TONE_HZ * times_s) * audible).astype(np.float32)
                frame = av.AudioFrame.from_ndarray(np.stack([wave, wave]), "fltp", "stereo")
                frame.sample_rate, frame.pts, frame.time_base = rate, first, Fraction(1, rate)
                packets += stream.encode(frame)
        return packets + stream.encode(None)

    return add


def subtitles(codec, payload, *, language="und", disposition=0, start_s=1.0):
    """A track with one cue of 1.5 s."""

    def add(output):
        stream = output.add_stream(codec)
        stream.codec_context.subtitle_header = ASS_HEADER
        stream.codec_context.time_base = Fraction(1, 1000)
        stream.metadata["language"], stream.disposition = language, disposition
        packet = av.Packet(payload)
        packet.stream, packet.time_base = stream, Fraction(1, 1000)
        packet.pts = packet.dts = round(start_s * 1000)
        packet.duration = 1500
        return [packet]

    return add


def video_packets(path):
    with av.open(path) as container:
        return [packet for packet in container.demux(video=0) if packet.size]
