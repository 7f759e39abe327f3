"""What a search asks for, as vectors: a sentence, an image, or a video of the library."""

from dataclasses import dataclass
from functools import cached_property
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps

from framescout.arrays import Vectors, unit
from framescout.catalog import moments, videos
from framescout.catalog.database import Database
from framescout.errors import ConflictError, InvalidRequestError, TooLargeError
from framescout.models.encoders import SentenceEncoder, VisualEncoder
from framescout.schemas.search import SearchRequest
from framescout_retrieval.search.index import SearchIndex

IMAGE_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "TIFF")
MAX_IMAGE_PIXELS = 2**26


@dataclass(frozen=True)
class Sentence:
    text: str
    look: Vectors
    visual: VisualEncoder
    sentences: SentenceEncoder

    @cached_property
    def meaning(self) -> Vectors:
        """Made when first needed, so that a library with no words never loads their model."""
        return self.sentences.embed_query(self.text)


@dataclass(frozen=True)
class Example:
    look: Vectors
    video_id: str | None = None


def read_question(
    database: Database, index: SearchIndex, request: SearchRequest, image: BinaryIO | None
) -> Sentence | Example | None:
    """None if there is nothing to search, so that an empty library loads no model."""
    if [request.query, request.like, image].count(None) != 2:
        raise InvalidRequestError("Send one of `query`, `image` and `like`.")
    if request.like_time_s is not None and request.like is None:
        raise InvalidRequestError("`like_time_s` goes with `like`.")
    if request.beams and request.index != "semid":
        raise InvalidRequestError('`beams` goes with `index: "semid"`.')
    if not index.pictures.live_rows and request.like is None:
        return None
    if request.query:
        return Sentence(request.query, index.visual.embed_query(request.query), index.visual, index.sentences)
    if request.index == "semid":
        raise InvalidRequestError("The generative index reads sentences only. Leave `index` out.")
    example = Example(_embedded(image, index.visual)) if image else _like(database, index, request)
    if not example.look.any():
        raise InvalidRequestError("That picture is blank, so nothing can be like it.")
    return example


def _like(database: Database, index: SearchIndex, request: SearchRequest) -> Example:
    with database.reading() as catalog:
        video = videos.get(catalog, str(request.like))
        found = moments.of_contents(catalog, [video.content_id], index.visual.model_name)
    if not found:
        raise ConflictError(f"{video.id} is not indexed. Wait until it is ready, or PATCH it with `index`.")
    if request.like_time_s is None:
        return Example(unit(found.pooled.sum(axis=0)), video.id)
    if request.like_time_s > video.duration_s:
        raise InvalidRequestError(f"`like_time_s` is past the video's end, at {video.duration_s:g} s.")
    frame = np.searchsorted(found.stretches.starts_s[1:], request.like_time_s, side="right")
    return Example(found.vectors[frame], video.id)


def _embedded(data: BinaryIO, encoder: VisualEncoder) -> Vectors:
    size = encoder.image_side, encoder.image_side
    try:
        with Image.open(data, formats=IMAGE_FORMATS) as image:
            image.draft("RGB", size)
            if image.width * image.height > MAX_IMAGE_PIXELS:
                raise Image.DecompressionBombError
            upright = ImageOps.exif_transpose(image)
            if upright.mode.startswith("I;16"):  # converting would clip it to white
                upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
            small = upright.convert("RGBA").resize(size, Image.Resampling.BILINEAR)
    except Image.DecompressionBombError as error:
        raise TooLargeError(f"An image may have {MAX_IMAGE_PIXELS:,} pixels. Shrink it.") from error
    except (OSError, ValueError, SyntaxError) as error:
        raise InvalidRequestError(
            f"The image is damaged, or not one of {', '.join(IMAGE_FORMATS)}."
        ) from error
    on_paper = Image.alpha_composite(Image.new("RGBA", size, "white"), small).convert("RGB")
    vector: Vectors = encoder.embed_frames(np.asarray(on_paper)[None])[0]
    return vector
