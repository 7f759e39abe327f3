"""Small videos of real pictures, made for one test each."""

import itertools

import av
import numpy as np
from PIL import Image, ImageDraw

from framescout_cli.samples import SIZE, picture, write_srt, write_video

FPS = 4
_serial = itertools.count()
srt = write_srt


def film(path, *scenes):
    """Each scene is (picture, seconds): a scikit-image file name, "black", or "slide:words".

    No two films have the same bytes.
    """
    frames = [frame for name, seconds in scenes for frame in [_still(name)] * round(seconds * FPS)]
    write_video(path, frames, FPS)
    with path.open("ab") as file:
        file.write(b"\0\0\0\x10free" + next(_serial).to_bytes(8))
    return path


def with_sound(path, video, samples):
    """`video` with 16 kHz mono `samples` as its sound."""
    with av.open(str(video)) as source, av.open(str(path), "w") as out:
        picture_stream = out.add_stream_from_template(source.streams.video[0])
        sound = out.add_stream("aac", 16_000, layout="mono")
        for packet in source.demux(video=0):
            if packet.dts is not None:
                packet.stream = picture_stream
                out.mux(packet)
        frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), format="fltp", layout="mono")
        frame.sample_rate, frame.pts = 16_000, 0
        out.mux([*sound.encode(frame), *sound.encode()])
    return path


def _still(name):
    if name == "black":
        return Image.new("RGB", SIZE)
    if name.startswith("slide:"):
        slide = Image.new("RGB", SIZE, "white")
        ImageDraw.Draw(slide).text((40, 140), name.removeprefix("slide:"), font_size=44, fill="black")
        return slide
    return picture(name)
