"""The visual encoder on each runtime, against stock transformers: python -m benchmarks.runtimes DATA

With a GPU, `torch` and stock both run on it. Cosines are always to stock fp32 on the CPU.
"""

import json
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from benchmarks.stock import Stock, even_frames
from framescout.arrays import Vectors
from framescout.models.devices import has_cuda
from framescout.models.encoders import VisualEncoder
from framescout.settings import Settings

CLIPS, QUERIES = 6, 30


def timed(embed: Callable[[Any], Vectors], inputs: Sequence[Any]) -> tuple[Vectors, float]:
    """The vectors, and the milliseconds for each. The first input only warms up."""
    embed(inputs[0])
    started = time.perf_counter()
    vectors = np.vstack([embed(one) for one in inputs[1:]])
    return vectors, 1000 * (time.perf_counter() - started) / len(vectors)


def main(data: Path) -> None:
    clips = sorted((data / "msrvtt/clips").glob("*.mp4"))[: CLIPS + 1]
    batches = [
        [frame.resize((224, 224), Image.Resampling.BILINEAR) for frame in even_frames(c)] for c in clips
    ]
    captions = json.loads((data / "msrvtt/captions.json").read_text(encoding="utf-8"))
    queries = [sentences[0] for sentences in captions.values()][: QUERIES + 1]

    def time_stock(device: str) -> list[tuple[Vectors, float]]:
        stock = Stock(device)
        return [
            timed(stock.embed_pixels, list(map(stock.pixels, batches))),
            timed(stock.embed_query, queries),
        ]

    on_cpu = time_stock("cpu")
    baseline = time_stock("cuda") if has_cuda() else on_cpu
    print(f"stock: {baseline[0][1]:.1f} ms a frame, {baseline[1][1]:.1f} ms a query")
    for runtime in ("torch",) if has_cuda() else ("torch", "onnx", "onnx-int8"):
        settings = Settings(runtime=runtime)
        encoder = VisualEncoder(settings.visual_model, settings)
        ours = timed(encoder.embed_frames, list(map(np.stack, batches))), timed(encoder.embed_query, queries)
        for what, (vectors, ms), (_, stock_ms), (exact, _) in zip(
            ("frame", "query"), ours, baseline, on_cpu, strict=True
        ):
            cosine = (vectors * exact).sum(1)[vectors.any(axis=1)].mean()
            print(f"{runtime}: {ms:.1f} ms a {what}, {stock_ms / ms:.2f}x stock, cosine {cosine:.4f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
