"""Search in a million videos: python -m benchmarks.million DATA WORK

The vectors are not real videos'. Each is a real frame's, moved by part of the difference between two others.
"""

import json
import statistics
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.msrvtt import import_arrays, queries, serving
from benchmarks.servers import Server, wait_until
from benchmarks.timing import median_seconds
from framescout import Client
from framescout.arrays import unit

VIDEOS, FILE_VIDEOS, QUERIES = 1_000_000, 100_000, 200
FILTERS = {
    "half": ({"half": 1}, lambda n: n % 2 == 1),
    "a hundredth": ({"number": {"gte": 500_000, "lt": 510_000}}, lambda n: 500_000 <= n < 510_000),
    "five ids": ({"id": [f"p{n}" for n in range(5)]}, lambda n: n < 5),
}


def fill(client: Client, data: Path, count: int) -> None:
    files = (data / "msrvtt" / name for name in ("train_vectors.npz", "frame_vectors.npz"))
    real = unit(np.concatenate([np.load(file)["vectors"].reshape(-1, 768) for file in files]))
    for first in range(client.page(limit=1).total // FILE_VIDEOS * FILE_VIDEOS, count, FILE_VIDEOS):
        numbers = range(first, min(first + FILE_VIDEOS, count))
        own, towards, away = np.random.default_rng(first).integers(len(real), size=(3, len(numbers)))
        vectors = unit(real[own] + 0.35 * (real[towards] - real[away])).astype(np.float16)
        metadata = [json.dumps({"number": n, "half": n % 2}) for n in numbers]
        import_arrays(client, video_ids=[f"p{n}" for n in numbers], vectors=vectors, metadata=metadata)


def build(data: Path, work: Path) -> None:
    if list((work / "million/objects").glob("search/*/contents*")):
        return
    with serving(work / "million") as (server, client):
        fill(client, data, VIDEOS)
        wait_until(lambda: f"search index of {VIDEOS} videos" in server.log, 3600)


def recall(client: Client, texts: list[str], **options: object) -> float:
    def best(text: str, index: str) -> set[str]:
        return {result.video_id for result in client.search(text, index=index, **options).results}

    pairs = [(best(text, "exact"), best(text, "auto")) for text in texts]
    return statistics.mean(len(exact & auto) / len(exact) for exact, auto in pairs)


def median_ms(client: Client, texts: list[str], index: str) -> int:
    return round(1000 * median_seconds(lambda text: client.search(text, index=index), texts))


def adding_ms(server: Server, client: Client, clips: list[Path]) -> tuple[int, int]:
    """From upload to found: a clip, and imported vectors, where no model hides the index's share."""
    server.run("add", clips[0])
    by_file, by_vectors = [], []
    for number, clip in enumerate(clips[1:]):
        started = time.perf_counter()
        client.search(like=client.wait(client.add(clip).id).id, filter={"id": clips[0].stem})
        by_file.append(time.perf_counter() - started)
        started = time.perf_counter()
        import_arrays(client, video_ids=[f"new{number}"], vectors=np.ones((1, 768)))
        client.search(like=f"new{number}", filter={"id": clips[0].stem})
        by_vectors.append(time.perf_counter() - started)
    for video_id in [clip.stem for clip in clips] + [f"new{n}" for n in range(len(clips) - 1)]:
        client.delete(video_id)
    return round(1000 * statistics.median(by_file)), round(1000 * statistics.median(by_vectors))


def measure(data: Path, work: Path) -> None:
    texts = [text for _, text in queries(data)]
    clips = sorted((data / "msrvtt/clips").glob("*.mp4"))[:16]
    for name in ("thousand", "million"):
        if name == "thousand":
            with serving(work / name) as (_, client):
                fill(client, data, 1000)
        started = time.perf_counter()
        with serving(work / name) as (server, client):
            index = client.search("the first answer").stats.index
            print(f"{name}: first answer after {time.perf_counter() - started:.1f} s, by {index}")
            print("  median ms: auto", median_ms(client, texts[-100:], "auto"), end=", ")
            print("exact", median_ms(client, texts[-120:-100], "exact"))
            if name == "million":
                print("  recall@10 of exact:", round(recall(client, texts[:QUERIES]), 4))
                for label, (conditions, passes) in FILTERS.items():
                    found = [
                        r.video_id for t in texts[:20] for r in client.search(t, filter=conditions).results
                    ]
                    right = all(passes(int(video_id[1:])) for video_id in found)
                    print(
                        f"  filter for {label}: all pass {right}, recall",
                        recall(client, texts[:20], filter=conditions),
                    )
            print("  resident GiB:", round(server.memory("rss") / 2**30, 2))
            print("  adding a clip, and vectors, ms:", *adding_ms(server, client, clips), flush=True)


if __name__ == "__main__":
    data, work = map(Path, sys.argv[1:3])
    build(data, work)
    measure(data, work)
