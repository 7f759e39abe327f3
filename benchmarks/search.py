"""Adds the 1,000 clips of MSR-VTT 1k-A with the CLI, and scores /search on their standard queries."""

import csv
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.ingest import add
from benchmarks.servers import Server
from framescout import Client


def main(data: Path) -> None:
    with (data / "msrvtt/queries_1ka.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder)) as server,
        Client(server.url) as client,
    ):
        ingest_s = add(server, [data / "msrvtt/clips"])
        print(f"Added in {ingest_s:.0f} s, {server.count('frames_embedded'):.0f} frames embedded")
        client.search("load the index")
        rankings, seconds = [], []
        for row in rows:
            started = time.perf_counter()
            rankings.append([result.video_id for result in client.search(row["query"]).results])
            seconds.append(time.perf_counter() - started)
    for k in (1, 5, 10):
        hits = sum(row["video_id"] in ranking[:k] for row, ranking in zip(rows, rankings, strict=True))
        print(f"R@{k} {100 * hits / len(rows):.1f}")
    print(f"Median {1000 * statistics.median(seconds):.0f} ms a search")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
