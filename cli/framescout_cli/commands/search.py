"""`framescout search`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from framescout import Client
from framescout.labels import clock
from framescout.schemas.search import IndexChoice
from framescout_cli.options import AsJson, Filter, Url, json_object
from framescout_cli.terminal import out, print_table


def search(
    query: Annotated[str | None, Argument(help="What is shown or said.")] = None,
    image: Annotated[Path | None, Option(exists=True, dir_okay=False, help="Search by a picture.")] = None,
    like: Annotated[str | None, Option(help="Find videos like the one with this id.")] = None,
    like_time: Annotated[float | None, Option(help="The second of that video to match.")] = None,
    k: Annotated[int, Option("-k", "--k", help="How many videos.")] = 10,
    filter: Filter = None,
    min_score: Annotated[float | None, Option(help="Leave out weaker results.")] = None,
    index: Annotated[IndexChoice, Option(help="What picks the candidates.")] = "auto",
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Find videos, each with its moment."""
    with Client(url) as client:
        reply = client.search(
            query,
            image=image,
            like=like,
            like_time_s=like_time,
            k=k,
            filter=json_object(filter, "--filter"),
            min_score=min_score,
            index=index,
        )
    if as_json:
        print(reply.model_dump_json())
    elif reply.results:
        rows = (
            (f"{r.score:.2f}", r.video_id, f"{clock(r.start_s)}-{clock(r.end_s)}", r.matched, r.subtitle)
            for r in reply.results
        )
        print_table(("score", "video", "moment", "matched", "words"), rows)
    else:
        out.print("Nothing found.")
