"""The baseline: the same encoder, run as transformers' documentation shows, in fp32.

`python -m benchmarks.stock CLIP` prints its times.
"""

import json
import statistics
import sys
import time
import timeit
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import av
import numpy as np
import psutil
from PIL import Image

from framescout.arrays import Vectors, unit
from framescout.settings import Settings

RECIPE_FRAMES = 8
CLIENTS = 16


class Stock:
    def __init__(self, device: str = "cpu") -> None:
        import torch  # here, so that a benchmark can take the constants without it
        from transformers import AutoModel, AutoProcessor

        name = Settings.model_fields["visual_model"].default
        self._model = AutoModel.from_pretrained(name, dtype=torch.float32).to(device).requires_grad_(False)
        self._processor = AutoProcessor.from_pretrained(name)

    def embed_pictures(self, pictures: list[Image.Image]) -> Vectors:
        return self.embed_pixels(self.pixels(pictures))

    def pixels(self, pictures: list[Image.Image]) -> Any:
        return self._processor(images=pictures, return_tensors="pt").pixel_values

    def embed_pixels(self, pixels: Any) -> Vectors:
        features = self._model.get_image_features(pixel_values=pixels.to(self._model.device))
        return unit(features.pooler_output.cpu().numpy())

    def embed_query(self, text: str) -> Vectors:
        inputs = self._processor(
            text=[text.lower()], padding="max_length", max_length=64, truncation=True, return_tensors="pt"
        )
        features = self._model.get_text_features(input_ids=inputs["input_ids"].to(self._model.device))
        return unit(features.pooler_output.cpu().numpy())[0]


def even_frames(clip: Path) -> list[Image.Image]:
    with av.open(str(clip)) as container:
        frames = list(container.decode(video=0))
    places = (np.arange(RECIPE_FRAMES) + 0.5) * len(frames) / RECIPE_FRAMES
    return [frames[int(place)].to_image() for place in places]


def main(clip: Path) -> None:
    stock = Stock()
    loading_s = time.time() - psutil.Process().create_time()
    pixels, query = stock.pixels(even_frames(clip)), "a man is singing on a stage"
    batch_s = statistics.median(timeit.repeat(lambda: stock.embed_pixels(pixels), number=1, repeat=5))
    query_s = statistics.median(timeit.repeat(lambda: stock.embed_query(query), number=1, repeat=21))
    with ThreadPoolExecutor(CLIENTS) as pool:
        together_s = timeit.timeit(lambda: list(pool.map(stock.embed_query, [query] * 32)), number=1) / 32
    times = {"loading_s": loading_s, "frame_s": batch_s / RECIPE_FRAMES, "query_s": query_s}
    print(json.dumps(times | {"queries_a_second": 1 / min(query_s, together_s)}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
