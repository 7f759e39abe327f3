"""The 1,000 clips of MSR-VTT 1k-A as a library, and their standard queries, for the search benchmarks."""

import csv
import json
import shutil
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.servers import Server
from framescout import Client
from framescout.catalog import moments, videos
from framescout.catalog.database import Database
from framescout.settings import Settings
from framescout_cli.evaluation.search import measure_search

MODEL = Settings.model_fields["visual_model"].default
_REMEMBERED = 250  # the server keeps about this many queries' vectors


def queries(data: Path) -> list[tuple[str, str]]:
    with (data / "msrvtt/queries_1ka.csv").open(encoding="utf-8", newline="") as file:
        return [(row["video_id"], row["query"]) for row in csv.DictReader(file)]


def ingested(data: Path, work: Path) -> Path:
    """A data folder with the clips. It is made once and kept in `work`, since that takes minutes."""
    library = work / "clips"
    if not library.is_dir():
        with Server(work / "adding") as server:
            server.run("add", data / "msrvtt/clips")
        (work / "adding").rename(library)
    return library


@contextmanager
def serving(folder: Path) -> Iterator[tuple[Server, Client]]:
    with Server(folder) as server, Client(server.url) as client:
        yield server, client


def fresh(folder: Path, copy_of: Path | None = None) -> Path:
    """Without what an earlier run left there."""
    shutil.rmtree(folder, ignore_errors=True)
    return shutil.copytree(copy_of, folder) if copy_of else folder


def import_arrays(client: Client, **arrays: Any) -> None:
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        np.savez(file, **arrays)
        file.flush()
        client.import_vectors(file.name, model=MODEL)


def frame_vectors(library: Path) -> dict[str, np.ndarray]:
    """What the product's own ingest made of each clip."""
    with closing(Database(Settings(data_dir=library))) as database, database.reading() as catalog:
        return {
            v.id: moments.of_contents(catalog, [v.content_id], MODEL).vectors for v in videos.select(catalog)
        }


def insert_clips(client: Client, library: Path) -> None:
    by_length = defaultdict(dict)
    for video_id, vectors in frame_vectors(library).items():
        by_length[len(vectors)][video_id] = vectors
    for clips in by_length.values():
        import_arrays(client, video_ids=list(clips), vectors=list(clips.values()))


def train(client: Client, captions: Any = None, **options: Any) -> None:
    client.train(captions, **options)
    training = client.wait_for_training()
    print("Trained with", json.dumps(options), json.dumps(training.report), *training.notices, flush=True)


def score(client: Client, pairs: Sequence[tuple[str, str]], *runs: dict[str, Any]) -> None:
    """Each run on a few queries at a time, so that a query is embedded once."""
    parts = [pairs[first : first + _REMEMBERED] for first in range(0, len(pairs), _REMEMBERED)]
    measured = [[measure_search(client, part, **run) for run in runs] for part in parts]
    for run, rows in zip(runs, zip(*measured, strict=True), strict=True):
        figures = {
            name: round(statistics.fmean([row[name] for row in rows], [row["queries"] for row in rows]), 1)
            for name in ("R@1", "R@5", "R@10", "stage_1", "candidates")
        }
        print(json.dumps(run), json.dumps(figures), flush=True)
