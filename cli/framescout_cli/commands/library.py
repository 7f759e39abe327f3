"""`framescout list`, `remove`, `status` and `import`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from framescout import Client
from framescout_cli.options import AsJson, Url
from framescout_cli.terminal import out


def import_vectors(
    file: Annotated[
        Path, Argument(exists=True, dir_okay=False, help="An .npz with `video_ids` and `vectors`.")
    ],
    model: Annotated[str, Option(help="The encoder that made the vectors.")],
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Add videos by their precomputed vectors."""
    with Client(url) as client:
        report = client.import_vectors(file, model=model)
    if as_json:
        print(report.model_dump_json())
    else:
        out.print(f"{report.added:,} added, {report.unchanged:,} here already.")
