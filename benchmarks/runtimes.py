"""Times the visual encoder on each runtime, and measures how far its vectors are from stock fp32."""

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
from framescout.models.encoders import VisualEncoder
from framescout.settings import Settings

CLIPS, QUERIES = 6, 30


def timed(embed: Callable[[Any], Vectors], inputs: Sequence[Any]) -> tuple[Vectors, float]:
    """The vectors, and the milliseconds for each."""
    embed(inputs[0])
    started = time.perf_counter()
    vectors = np.vstack([embed(one) for one in inputs])
    return vectors, 1000 * (time.perf_counter() - started) / len(vectors)


def main(data: Path) -> None:
    clips = sorted((data / "msrvtt/clips").glob("*.mp4"))[:CLIPS]
    batches = [
        [frame.resize((224, 224), Image.Resampling.BILINEAR) for frame in even_frames(c)] for c in clips
    ]
    captions = json.loads((data / "msrvtt/captions.json").read_text(encoding="utf-8"))
    queries = [sentences[0] for sentences in captions.values()][:QUERIES]

    stock = Stock()
    (frames, frame_ms), (texts, query_ms) = (
        timed(stock.embed_pictures, batches),
        timed(stock.embed_query, queries),
    )
    print("| Runtime | ms a frame | cosine to stock | ms a query | cosine to stock |\n|---|---|---|---|---|")
    print(f"| stock transformers | {frame_ms:.0f} | 1 | {query_ms:.0f} | 1 |")
    for runtime in ("torch", "onnx", "onnx-int8"):
        settings = Settings(runtime=runtime)
        encoder = VisualEncoder(settings.visual_model, settings)
        our_frames, frame_ms = timed(encoder.embed_frames, [np.stack(batch) for batch in batches])
        our_texts, query_ms = timed(encoder.embed_query, queries)
        shown = our_frames.any(axis=1)
        frame_cosine, text_cosine = (
            (our_frames * frames).sum(1)[shown].mean(),
            (our_texts * texts).sum(1).mean(),
        )
        print(f"| `{runtime}` | {frame_ms:.0f} | {frame_cosine:.4f} | {query_ms:.0f} | {text_cosine:.4f} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
