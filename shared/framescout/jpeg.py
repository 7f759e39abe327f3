"""Pictures as they leave the server, to a user or to a model."""

import io

from PIL import Image

from framescout.arrays import Pixels


def as_jpeg(picture: Pixels) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(picture).save(buffer, "JPEG", quality=90)
    return buffer.getvalue()
