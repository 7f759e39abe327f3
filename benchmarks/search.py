"""Scores /search on the 1,000 clips of MSR-VTT 1k-A: python -m benchmarks.search DATA WORK [PROTOCOL...]

Nothing is trained or chosen on the standard queries. Each protocol keeps its library in WORK.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.msrvtt import fresh, import_arrays, ingested, insert_clips, queries, score, serving, train

SIZES = (32, 128, 256)


def untrained(data: Path, work: Path) -> None:
    with serving(ingested(data, work)) as (_, client):
        runs = [{"index": index, "candidates": size} for index in ("exact", "ann") for size in SIZES]
        score(client, queries(data), *runs)


def threshold(data: Path, work: Path) -> None:
    """How often something reaches a `min_score` of 0.5, with the right clip and without it."""
    pairs, found = queries(data), []
    with serving(ingested(data, work)) as (_, client):
        for video_id, query in pairs[100:400]:
            libraries = [video_id], *([other for other, _ in pairs[:size]] for size in (10, 100))
            found.append(
                [bool(client.search(query, min_score=0.5, filter={"id": i}).results) for i in libraries]
            )
    print("Answered from the right clip, from 10 others, from 100 others:", 100 * np.mean(found, axis=0))


def paper(data: Path, work: Path) -> None:
    """Trained on 4,351 other videos, which are then deleted. The clips are inserted afterwards."""
    with serving(fresh(work / "paper")) as (_, client):
        others = dict(np.load(data / "msrvtt/train_vectors.npz"))
        import_arrays(client, **others)
        train(client, data / "msrvtt/train_captions.json")
        for video_id in others["video_ids"]:
            client.delete(video_id)
        insert_clips(client, ingested(data, work))
        runs = [{"index": "semid", "candidates": size} for size in SIZES]
        score(client, queries(data), *runs, {"index": "semid", "beams": 11}, {"index": "exact"})


def user(data: Path, work: Path) -> None:
    """Trained on the library itself, with each clip's other captions."""
    with serving(fresh(work / "user", ingested(data, work))) as (_, client):
        started = time.perf_counter()
        train(client, data / "msrvtt/captions.json")
        print(f"Training took {time.perf_counter() - started:.0f} s")
        score(client, queries(data), {"index": "semid"}, {"index": "exact"})


def structure(data: Path, work: Path) -> None:
    """The tree and PAWA, each taken away, at one epoch on three captions a clip."""
    captions = {i: texts[::3] for i, texts in json.loads((data / "msrvtt/captions.json").read_text()).items()}
    with serving(fresh(work / "structure", ingested(data, work))) as (_, client):
        for change in ({}, {"decoder": "plain"}, {"branching": 500, "leaf_size": 10**6}):
            train(client, captions, epochs=1, queries_per_video=0, **change)
            score(client, queries(data), {"index": "semid"})


def expansion(data: Path, work: Path) -> None:
    """100 clips: generated queries alone, then one caption a clip with them and without them."""
    pairs, runs = queries(data)[::10], ({"index": "semid", "candidates": 26}, {"index": "semid"})
    written = json.loads((data / "msrvtt/captions.json").read_text())
    captions = {video_id: written[video_id][len(written[video_id]) // 2] for video_id, _ in pairs}
    for name, steps in (("generated", [(None, 5), (captions, 5)]), ("captioned", [(captions, 0)])):
        with serving(fresh(work / name, ingested(data, work))) as (_, client):
            for video_id in {video.id for video in client.videos()} - captions.keys():
                client.delete(video_id)
            for given, generated in steps:
                train(client, given, queries_per_video=generated)
                print("with a caption a clip" if given else "with no captions")
                score(client, pairs, *runs)


PROTOCOLS = {
    protocol.__name__: protocol for protocol in (untrained, threshold, paper, user, structure, expansion)
}

if __name__ == "__main__":
    for name in sys.argv[3:] or PROTOCOLS:
        print(f"== {name}", flush=True)
        PROTOCOLS[name](Path(sys.argv[1]), Path(sys.argv[2]))
