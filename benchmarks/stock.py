"""The baseline: the same encoder, run as transformers' documentation shows, in fp32."""

from pathlib import Path

import av
import numpy as np
import torch
from PIL import Image
from transformers import AutoModel, AutoProcessor

from framescout.arrays import Vectors, unit
from framescout.settings import Settings

RECIPE_FRAMES = 8


class Stock:
    def __init__(self) -> None:
        name = Settings.model_fields["visual_model"].default
        self._model = AutoModel.from_pretrained(name, dtype=torch.float32).eval()
        self._processor = AutoProcessor.from_pretrained(name)

    @torch.inference_mode()
    def embed_pictures(self, pictures: list[Image.Image]) -> Vectors:
        inputs = self._processor(images=pictures, return_tensors="pt")
        return unit(self._model.get_image_features(**inputs).pooler_output.numpy())

    @torch.inference_mode()
    def embed_query(self, text: str) -> Vectors:
        inputs = self._processor(
            text=[text.lower()], padding="max_length", max_length=64, truncation=True, return_tensors="pt"
        )
        return unit(self._model.get_text_features(input_ids=inputs["input_ids"]).pooler_output.numpy())[0]

    def embed_clip(self, clip: Path) -> Vectors:
        """The plain recipe: the mean of eight evenly placed frames."""
        return unit(self.embed_pictures(even_frames(clip)).mean(axis=0))


def even_frames(clip: Path) -> list[Image.Image]:
    with av.open(str(clip)) as container:
        frames = list(container.decode(video=0))
    places = (np.arange(RECIPE_FRAMES) + 0.5) * len(frames) / RECIPE_FRAMES
    return [frames[int(place)].to_image() for place in places]
