"""Asks a server labelled questions and counts those that it gets right."""

import statistics
import time
import uuid
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from framescout import Client
from framescout_cli.evaluation.datasets import Question, Recording
from framescout_keyframes.equations import accuracy


@dataclass
class Tally:
    hits: dict[str, list[bool]] = field(default_factory=lambda: defaultdict(list))
    seconds: list[float] = field(default_factory=list)

    def ask(self, client: Client, video_id: str, question: Question, options: Mapping[str, Any]) -> None:
        started = time.perf_counter()
        self.hits[question.kind].append(question.is_answered(client, video_id, options))
        self.seconds.append(time.perf_counter() - started)

    def summary(self) -> dict[str, float]:
        """Hit rates in per cent, for each kind and for all."""
        kinds = dict(sorted(self.hits.items())) | {
            "all": [hit for hits in self.hits.values() for hit in hits]
        }
        rates = {kind: round(100 * accuracy(hits), 1) for kind, hits in kinds.items()}
        return rates | {"questions": len(self.seconds), "median_s": round(statistics.median(self.seconds), 3)}


def first_of_each_kind(questions: Sequence[Question], count: int | None) -> list[Question]:
    kinds = sorted({question.kind for question in questions})
    return [question for kind in kinds for question in [q for q in questions if q.kind == kind][:count]]


@contextmanager
def on_server(client: Client, recording: Recording, *, index: bool) -> Iterator[str]:
    """Add the video under an id of its own, and delete it afterwards."""
    video = client.add(
        recording.video,
        subtitles=recording.subtitles,
        subtitle_offset_s=recording.subtitle_offset_s if recording.subtitles else None,
        id=f"eval-{uuid.uuid4().hex}",
        index=index,
    )
    try:
        yield client.wait(video.id, transcript=True).id
    finally:
        client.delete(video.id)


def evaluate(
    client: Client, questions: Sequence[Question], runs: Sequence[Mapping[str, Any]], *, cold: bool
) -> Iterator[list[Tally]]:
    """Yields the tallies so far, one for each run's options, after each question.

    `cold` stores the video anew for each call, so that none profits from the vectors of another.
    """
    tallies = [Tally() for _ in runs]
    for recording in dict.fromkeys(question.recording for question in questions):
        own = [question for question in questions if question.recording == recording]
        if cold:
            for question in own:
                for tally, options in zip(tallies, runs, strict=True):
                    with on_server(client, recording, index=False) as video_id:
                        tally.ask(client, video_id, question, options)
                yield tallies
            continue
        uses_vectors = any(options.get("preset", "auto") == "auto" for options in runs)
        with on_server(client, recording, index=uses_vectors) as video_id:
            for question in own:
                for tally, options in zip(tallies, runs, strict=True):
                    tally.ask(client, video_id, question, options)
                yield tallies
