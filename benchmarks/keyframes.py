"""Scores the default on indexed haystacks, beside even spacing, each signal alone and fixed text weights."""

import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.servers import Server
from framescout import Client
from framescout_cli.evaluation.datasets import read_questions
from framescout_cli.evaluation.scoring import evaluate

RUNS: dict[str, dict[str, Any]] = {
    **{f"{signal} alone": {"k": 4, "signals": [signal]} for signal in ("quote", "meaning", "picture")},
    **{f"text weight {weight}": {"k": 4, "text_weight": weight} for weight in (0.3, 0.7, 1)},
    **{
        f"{preset}, k={k}": {"k": k, "preset": preset}
        for k in (4, 8, 32, 64)
        for preset in ("uniform", "auto")
    },
}


def main(haystacks: list[Path]) -> None:
    questions = [question for folder in haystacks for question in read_questions(folder)]
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder)) as server,
        Client(server.url) as client,
    ):
        *_, tallies = evaluate(client, questions, list(RUNS.values()), cold=False)
    for name, tally in zip(RUNS, tallies, strict=True):
        print(f"{name:16}", tally.summary())


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
