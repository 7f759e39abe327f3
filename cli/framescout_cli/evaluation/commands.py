"""The options and the report of `framescout eval`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from framescout import Client, FramescoutError
from framescout.schemas.keyframes import Preset, Signal
from framescout.schemas.search import IndexChoice
from framescout_cli.files import VideoFolder
from framescout_cli.options import AsJson, Url
from framescout_cli.terminal import print_rows, progress_bars, warn

if TYPE_CHECKING:
    from framescout_cli.evaluation.datasets import Question

PerKind = Annotated[int | None, Option(min=1, help="Ask only the first so many of each kind.")]

app = typer.Typer(help="Score a running server on labelled questions.", no_args_is_help=True)


@app.command()
def keyframes(
    paths: Annotated[list[Path], Argument(exists=True, help="Haystack folders, or LongVideoBench's folder.")],
    k: Annotated[
        list[int] | None, Option("-k", "--k", help="Frames for each question; may be repeated. [4]")
    ] = None,
    preset: Annotated[Preset, Option(help="Even spacing is always scored beside it.")] = "auto",
    text_weight: Annotated[float | None, Option(help="Fix the subtitles' share.")] = None,
    signal: Annotated[list[Signal] | None, Option(help="Use only this; may be repeated.")] = None,
    per_kind: PerKind = None,
    cold: Annotated[bool, Option(help="Ask each question of a video that was only just stored.")] = False,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """How often one of the k frames falls on the answer. The videos are added, then deleted again."""
    # Imported here because they load SciPy, which the other commands should not wait for.
    from framescout_cli.evaluation.datasets import read_questions
    from framescout_cli.evaluation.scoring import first_of_each_kind

    questions = [
        question for path in paths for question in first_of_each_kind(read_questions(path), per_kind)
    ]
    runs: list[dict[str, Any]] = [
        {"preset": name, "k": count, "text_weight": text_weight, "signals": signal}
        for count in k or [4]
        for name in dict.fromkeys([preset, "uniform"])
    ]
    print_rows(_scored(questions, runs, url, cold=cold), as_json=as_json)


@app.command()
def qa(
    file: Annotated[
        Path,
        Argument(exists=True, dir_okay=False, help="LongVideoBench's questions, Video-MME's, or your own."),
    ],
    videos: Annotated[
        Path | None,
        Option(exists=True, file_okay=False, help="Where the videos are. Default: around the file."),
    ] = None,
    preset: Annotated[list[Preset] | None, Option(help="May be repeated. Default: auto and uniform.")] = None,
    k: Annotated[
        list[int] | None, Option("-k", "--k", help="Frames for the model; may be repeated. [4]")
    ] = None,
    per_kind: PerKind = None,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """How often the model answers rightly from each preset's frames. The videos are added, then deleted."""
    from framescout_cli.evaluation.qa import read_answered
    from framescout_cli.evaluation.scoring import first_of_each_kind

    questions, missing = read_answered(file, videos or file.parent)
    if missing:
        warn(f"Left out, since their videos are missing: {missing} questions.")
    runs = [{"preset": name, "k": count} for count in k or [4] for name in preset or ["auto", "uniform"]]
    print_rows(_scored(first_of_each_kind(questions, per_kind), runs, url, cold=False), as_json=as_json)


@app.command()
def search(
    folder: Annotated[Path, Argument(exists=True, file_okay=False, help="The videos to search among.")],
    captions: Annotated[
        Path, Argument(exists=True, dir_okay=False, help="Sentences, each with its video's file name.")
    ],
    index: Annotated[list[IndexChoice] | None, Option(help="May be repeated. Default: auto.")] = None,
    candidates: Annotated[
        list[int] | None, Option(help="Moments for the first stage to take; may be repeated. Default: 256.")
    ] = None,
    beams: Annotated[int | None, Option(help="SemIDs for semid to take, in place of --candidates.")] = None,
    keep: Annotated[bool, Option(help="Leave the videos that it adds in the library.")] = False,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """How often a sentence finds its video. Videos that the library lacks are added first."""
    from framescout.captions import read_captions
    from framescout_cli.evaluation.search import in_library, measure_search, sentences_by_file, settings

    videos = VideoFolder(folder)
    sentences, missing = sentences_by_file(read_captions(captions.read_bytes(), captions.name), videos)
    if missing:
        warn(f"Left out, since {folder} lacks their videos: {len(missing)} ids, such as {missing[0]!r}.")
    runs = settings(index or ["auto"], candidates, beams)
    with Client(url) as client, in_library(client, videos.files, keep=keep) as ids, progress_bars() as bars:
        pairs = [(ids[file], sentence) for file, sentence in sentences]
        own = sorted(set(ids.values()))
        among = own if client.page(limit=1).total > len(own) else None
        rows = [
            measure_search(client, bars.track(pairs, description="Asking"), among=among, **run)
            for run in runs
        ]
    print_rows(rows, as_json=as_json)


def _scored(
    questions: Sequence["Question"], runs: Sequence[dict[str, Any]], url: str | None, *, cold: bool
) -> list[dict[str, object]]:
    from framescout_cli.evaluation.scoring import evaluate

    rows: list[dict[str, object]] = []
    try:
        with Client(url) as client, progress_bars() as bars:
            steps = evaluate(client, questions, runs, cold=cold)
            for tallies in bars.track(steps, len(questions), description="Asking"):
                pairs = zip(runs, tallies, strict=True)
                rows = [{"preset": run["preset"], "k": run["k"], **tally.summary()} for run, tally in pairs]
    except (FramescoutError, KeyboardInterrupt):
        if rows:  # they may have taken hours
            warn(f"Stopped early. The scores so far: {json.dumps(rows)}")
        raise
    return rows
