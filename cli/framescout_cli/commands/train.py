"""`framescout train`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from framescout import Client
from framescout.schemas.training import Decoder, Training
from framescout_cli.options import AsJson, Url
from framescout_cli.terminal import err, out, plain, print_table, progress_bars, warn


def train(
    captions: Annotated[
        Path | None, Option(exists=True, dir_okay=False, help="Sentences about the videos: JSON or CSV.")
    ] = None,
    minutes: Annotated[float | None, Option(help="The time to spend.")] = None,
    queries_per_video: Annotated[int | None, Option(help="Queries for the model to write, up to 50.")] = None,
    epochs: Annotated[int | None, Option(help="Exactly this many passes over the text.")] = None,
    branching: Annotated[int | None, Option(help="Clusters at each level of the tree.")] = None,
    leaf_size: Annotated[int | None, Option(help="The most moments in a leaf.")] = None,
    truncation: Annotated[int | None, Option(help="Levels to cut from the end of each SemID.")] = None,
    decoder: Annotated[Decoder | None, Option(help="Default: the paper's pawa.")] = None,
    seed: Annotated[int | None, Option(help="For the tree and the order of the text.")] = None,
    wait: Annotated[bool, Option(help="Return once the new indexer serves.")] = True,
    cancel: Annotated[bool, Option("--cancel", help="Stop the training that is running.")] = False,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Train the generative index and the reranker on the library. Searches go on meanwhile."""
    with Client(url) as client:
        if cancel:
            client.cancel_training()
            training = client.training()
        else:
            training = client.train(
                captions,
                minutes=minutes,
                queries_per_video=queries_per_video,
                epochs=epochs,
                branching=branching,
                leaf_size=leaf_size,
                truncation=truncation,
                decoder=decoder,
                seed=seed,
            )
            if wait:
                training = _follow(client)
    for notice in training.notices:
        warn(notice)
    if as_json:
        print(training.model_dump_json())
    elif training.status == "done":
        out.print("The new indexer serves.")
        figures = {name: round(v, 4) if isinstance(v, float) else v for name, v in training.report.items()}
        print_table(("report", ""), figures.items())
    else:
        out.print(f"The training is {training.status}.")


def _follow(client: Client) -> Training:
    stages: list[str] = []
    with progress_bars() as bars:
        bar = bars.add_task("", total=1)

        def show(training: Training) -> None:
            bars.update(bar, description=plain(training.stage), completed=training.progress)
            if not err.is_terminal and training.stage not in stages:
                stages.append(training.stage)
                warn(f"{training.progress:4.0%} {training.stage}")

        try:
            return client.wait_for_training(on_progress=show)
        except KeyboardInterrupt:
            warn("The server goes on training. `framescout train --cancel` stops it.")
            raise
