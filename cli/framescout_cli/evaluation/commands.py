"""The options and the report of `framescout eval`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.progress import track
from typer import Argument, Option

from framescout import Client
from framescout.schemas.keyframes import Preset
from framescout_cli.options import AsJson, Url
from framescout_cli.terminal import err, print_table

app = typer.Typer(help="Score a running server on labelled questions.", no_args_is_help=True)


@app.command()
def keyframes(
    paths: Annotated[list[Path], Argument(exists=True, help="Haystack folders, or LongVideoBench's folder.")],
    k: Annotated[
        list[int] | None, Option("-k", "--k", help="Frames for each question; may be repeated. [4]")
    ] = None,
    preset: Annotated[Preset, Option(help="Even spacing is always scored beside it.")] = "auto",
    text_weight: Annotated[float | None, Option(help="Fix the subtitles' share.")] = None,
    signal: Annotated[
        list[str] | None, Option(help="Use only quote, meaning or picture; may be repeated.")
    ] = None,
    per_kind: Annotated[int | None, Option(min=1, help="Ask only the first so many of each kind.")] = None,
    cold: Annotated[bool, Option(help="Ask each question of a video that was only just stored.")] = False,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """How often one of the k frames falls on the answer. The videos are added, then deleted again."""
    # Imported here because they load SciPy, which the other commands should not wait for.
    from framescout_cli.evaluation.datasets import read_questions
    from framescout_cli.evaluation.keyframes import evaluate, first_of_each_kind

    questions = [
        question for path in paths for question in first_of_each_kind(read_questions(path), per_kind)
    ]
    runs: list[dict[str, Any]] = [
        {"preset": name, "k": count, "text_weight": text_weight, "signals": signal}
        for count in k or [4]
        for name in dict.fromkeys([preset, "uniform"])
    ]
    with Client(url) as client:
        steps = evaluate(client, questions, runs, cold=cold)
        *_, tallies = track(steps, "Asking", total=len(questions), console=err, disable=not err.is_terminal)
    rows = [
        {"preset": run["preset"], "k": run["k"]} | tally.summary()
        for run, tally in zip(runs, tallies, strict=True)
    ]
    if as_json:
        print(json.dumps(rows))
    else:
        print_table(list(rows[0]), (list(row.values()) for row in rows))
