"""Questions about long videos, their ingest, and the memory that they take."""

import statistics
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.msrvtt import serving
from benchmarks.servers import Server
from benchmarks.speed.bench import Bench, report
from benchmarks.timing import median_seconds, seconds
from framescout import Client
from framescout_cli.evaluation.datasets import read_questions
from framescout_cli.evaluation.scoring import evaluate, first_of_each_kind

MODEL_STAGES = ("detect", "name_objects", "embed_query", "embed_passages")


@contextmanager
def warm_server(bench: Bench) -> Iterator[tuple[Server, Client]]:
    """With an empty library, and its encoders loaded."""
    with TemporaryDirectory() as folder, serving(Path(folder)) as (server, client):
        video = client.wait(client.add(bench.clips[0], subtitles=bench.haystacks / "3m/video.srt").id)
        client.keyframes(video.id, next(bench.unseen))
        client.delete(video.id)
        yield server, client


def stored(bench: Bench) -> None:
    """The video is stored anew for each question."""
    questions = first_of_each_kind(read_questions(bench.haystacks / "30m"), 5)
    with warm_server(bench) as (_, client):
        *_, (tally,) = evaluate(client, questions, [{}], cold=True)
    for kind in tally.hits:
        times = [s for s, question in zip(tally.seconds, questions, strict=True) if question.kind == kind]
        median, longest = bench.in_frames(statistics.median(times)), bench.in_frames(max(times))
        report(f"First {kind} question", f"median {median}, longest {longest}")


def paper(bench: Bench) -> None:
    haystack = bench.haystacks / "30m"
    with warm_server(bench) as (server, client):
        client.keyframes(bench.clips[0], "a dog", subtitles=haystack / "video.srt", preset="paper", budget=1)
        video = client.add(haystack / "video.mp4", subtitles=haystack / "video.srt", index=False)

        def in_models_s() -> float:
            return sum(server.metric("stage_seconds_sum", stage=stage) for stage in MODEL_STAGES)

        before_s = in_models_s()
        total_s = seconds(client.keyframes, video.id, read_questions(haystack)[0].query, preset="paper")
        report(
            "preset: paper", f"{(in_models_s() - before_s) / total_s:.0%} of {total_s:.0f} s in the models"
        )


def indexed(bench: Bench) -> None:
    for name in ("3m", "720p", "4h"):
        haystack = bench.haystacks / name
        with warm_server(bench) as (server, client):
            ingest_s = seconds(server.run, "add", haystack / "video.mp4")
            queries = [question.query for question in read_questions(haystack)[:60]]
            later_s = median_seconds(partial(client.keyframes, "video"), queries)
            client.search(next(bench.unseen))
            memory = f"{server.memory('pss') / 2**30:.2f} GiB, {server.memory('rss') / 2**30:.2f} as RSS"
        report(f"Ingest of {name}", bench.in_frames(ingest_s))
        report(f"Later questions on {name}, median", bench.in_frames(later_s))
        report(f"Memory after {name}", memory)
