"""Tiny videos for the kills and the soak."""

import io

import av
import numpy as np

SIDE = 64
SCENE_S = 65  # two of them are indexed in two steps, so a kill can fall between


def blocks(look: int, serial: int, padding_bytes: int = 0) -> bytes:
    """An MP4 of two scenes of coloured blocks. `look` decides the pictures, and `serial` only the bytes."""
    file = io.BytesIO()
    with av.open(file, "w", format="mp4") as output:
        stream = output.add_stream("mpeg4", rate=1)
        stream.width = stream.height = SIDE
        for colours in np.random.default_rng(look).integers(256, size=(2, 4, 4, 3), dtype=np.uint8):
            picture = colours.repeat(SIDE // 4, 0).repeat(SIDE // 4, 1)
            for _ in range(SCENE_S):
                output.mux(stream.encode(av.VideoFrame.from_ndarray(picture)))
        output.mux(stream.encode())
    filler = serial.to_bytes(8) + bytes(padding_bytes)
    return file.getvalue() + (8 + len(filler)).to_bytes(4) + b"free" + filler


def saying(words: str) -> bytes:
    """Subtitles that say `words` from start to end."""
    return f"1\n00:00:00,000 --> 00:10:00,000\n{words}\n".encode()
