"""Drawn pictures for calibrating int8.

Which channels of a vision transformer run hot depends on its weights, hardly on the picture, so shapes
calibrate as well as photographs do, and no data has to ship.
"""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from framescout.arrays import Pixels

CANVAS = 448


def synthetic_frames(side: int) -> Pixels:
    """Eight pictures, from a few shapes to hundreds, some blurred and some with lettering."""
    rng = np.random.default_rng(0)
    frames = []
    for level in range(8):
        wash = Image.fromarray(rng.integers(0, 256, (3, 3, 3), dtype=np.uint8))
        picture = wash.resize((CANVAS, CANVAS), Image.Resampling.BICUBIC)
        pen = ImageDraw.Draw(picture)
        for shape in range(4 * 2**level):
            centre, radius = rng.uniform(0, CANVAS, 2), rng.pareto(1.5, 2) * 20 + 4
            colour = (rng.integers(256) + rng.normal(0, 35, 3)).clip(0, 255).astype(int)
            draw = pen.ellipse if shape % 2 else pen.rectangle
            draw([*(centre - radius), *(centre + radius)], fill=tuple(colour.tolist()))
        if level % 2:
            pen.text((30, 200), "Frame 42 of a film", font_size=48, fill="white")
        blurred = picture.filter(ImageFilter.GaussianBlur(level % 3))
        frames.append(np.asarray(blurred.resize((side, side), Image.Resampling.BILINEAR)))
    return np.stack(frames)
