import io
from fractions import Fraction

import av
import numpy as np
import pytest
from av.video.reformatter import ColorTrc
from PIL import Image

from framescout.media.frames import read_frames, render_jpeg
from framescout.media.probing import probe
from tests.media.clips import HEIGHT, WIDTH, opener, write_clip

COLOURS = np.array([[[200, 40, 40], [40, 200, 40]], [[40, 40, 200], [200, 200, 40]]], dtype=np.uint8)
QUARTERS = COLOURS.repeat(HEIGHT // 2, axis=0).repeat(WIDTH // 2, axis=1)


def first_picture(path, size=None):
    timeline = probe(opener(path)).timeline
    return read_frames(opener(path), timeline, [0], size or timeline.size_within(None))[0].astype(int)


def write_flat(path, yuv, pix_fmt, **tags):
    """One lossless frame of a single colour, given by its code values."""
    with av.open(path, "w") as output:
        video = output.add_stream("libx264", rate=25, options={"qp": "0"})
        video.width, video.height, video.pix_fmt = 64, 64, pix_fmt
        frame = av.VideoFrame(64, 64, pix_fmt)
        for name, value in tags.items():
            setattr(video.codec_context, name, value)
        for plane, code in zip(frame.planes, yuv, strict=True):
            np.frombuffer(plane, np.uint16 if "10" in pix_fmt else np.uint8)[:] = code
        output.mux(video.encode(frame) + video.encode(None))
    return path


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_pictures_are_upright(tmp_path, turns, mirrored):
    path = write_clip(
        tmp_path / "turned.mp4",
        2,
        paint=lambda _: QUARTERS,
        prepare=lambda video: video.set_display_rotation(90 * turns, hflip=mirrored),
    )
    upright = np.rot90(QUARTERS, turns)[:, :: -1 if mirrored else 1]
    found = probe(opener(path))
    assert (found.timeline.height, found.timeline.width, 3) == upright.shape
    assert np.abs(first_picture(path) - upright).mean() < 4
    assert first_picture(path, (30, 20)).shape == (20, 30, 3)


@pytest.mark.parametrize(("max_side", "size"), [(None, (96, 320)), (1000, (96, 320)), (100, (30, 100))])
def test_a_jpeg_has_the_display_shape_and_is_never_enlarged(tmp_path, max_side, size):
    def wide_pixels_on_their_side(video):
        video.codec_context.sample_aspect_ratio = Fraction(2)
        video.set_display_rotation(90)

    path = write_clip(tmp_path / "wide.mp4", 2, paint=lambda _: QUARTERS, prepare=wide_pixels_on_their_side)
    jpeg = Image.open(io.BytesIO(render_jpeg(opener(path), probe(opener(path)).timeline, 1, max_side)))
    assert (jpeg.format, jpeg.size) == ("JPEG", size)
    assert jpeg.getpixel((5, 5)) == pytest.approx(COLOURS[0, 1], abs=8)


def test_scaling_is_antialiased_as_pillow_does_it(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (360, 640, 1), dtype=np.uint8).repeat(3, axis=2)
    path = write_clip(tmp_path / "noise.mp4", 1, paint=lambda _: noise, options={"qp": "0"})
    expected = Image.fromarray(noise).resize((224, 224), Image.Resampling.BILINEAR)
    assert np.abs(first_picture(path, (224, 224)) - np.asarray(expected)).mean() < 1


@pytest.mark.parametrize(
    ("yuv", "tags"),
    [
        ((91, 104, 198), {"colorspace": 6, "color_range": 1}),
        ((80, 112, 198), {"colorspace": 1, "color_range": 1}),
        ((74, 110, 208), {"colorspace": 1, "color_range": 2}),
        ((80, 112, 198), {"colorspace": 10, "color_range": 1}),
    ],
    ids=["bt601", "bt709", "bt709 full range", "a matrix that swscale lacks"],
)
def test_the_colour_matrix_and_range_are_followed(tmp_path, yuv, tags):
    path = write_flat(tmp_path / "red.mp4", yuv, "yuv420p", **tags)
    assert first_picture(path, (16, 16))[8, 8] == pytest.approx([200, 40, 40], abs=2)


@pytest.mark.parametrize(
    ("transfer", "signal", "grey"),
    [
        # ITU-R BT.2408: black, an 18% grey card, diffuse white, and the brightest there is.
        *[(ColorTrc.SMPTE2084, *pair) for pair in [(0, 0), (0.38, 100), (0.58, 224), (1, 254)]],
        *[(ColorTrc.ARIB_STD_B67, *pair) for pair in [(0, 0), (0.38, 100), (0.75, 224), (1, 249)]],
    ],
)
def test_hdr_reference_levels_look_natural(tmp_path, transfer, signal, grey):
    tags = {"colorspace": 9, "color_primaries": 9, "color_trc": transfer, "color_range": 1}
    path = write_flat(tmp_path / "hdr.mp4", (round(64 + 876 * signal), 512, 512), "yuv420p10le", **tags)
    assert first_picture(path)[8, 8] == pytest.approx([grey] * 3, abs=2)


@pytest.mark.parametrize("size", [None, (64, 64)])
def test_interlaced_video_has_no_combing(tmp_path, size):
    combed = np.full((HEIGHT, WIDTH, 3), 200, dtype=np.uint8)
    combed[1::2] = 40
    options = {"x264-params": "tff=1:qp=5"}
    path = write_clip(tmp_path / "fields.mkv", 3, paint=lambda _: combed, options=options, pix_fmt="yuv444p")
    assert np.abs(first_picture(path, size) - 200).max() <= 3
