"""`framescout list`, `update`, `remove`, `status` and `import`."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Annotated, get_args

from typer import Argument, Option

from framescout import Client
from framescout.errors import FramescoutError, NotFoundError
from framescout.schemas.videos import Status
from framescout_cli.options import AsJson, Language, Url, json_object
from framescout_cli.terminal import out, plain, print_videos, warn


def list_videos(
    status: Annotated[Status | None, Option(help="Only videos in this state.")] = None,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """List the library's videos, oldest first."""
    with Client(url) as client:
        videos = client.videos(status=status)
    print_videos(videos, as_json=as_json)
    if not videos and not as_json:
        out.print(
            f"No video is {status}." if status else "The library is empty. Fill it with `framescout add`."
        )


def update(
    video_id: Annotated[str, Argument(metavar="ID", help="The video's id.")],
    metadata: Annotated[str | None, Option(help="A JSON object, in place of the old one.")] = None,
    subtitles: Annotated[Path | None, Option(exists=True, dir_okay=False, help="A subtitle file.")] = None,
    subtitle_offset: Annotated[float | None, Option(help="Seconds to add to that file's times.")] = None,
    language: Language = None,
    index: Annotated[bool, Option("--index", help="Index a stored or failed video.")] = False,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Replace a video's metadata or subtitles. Its frames are not embedded again."""
    fields = json_object(metadata, "--metadata")
    with Client(url) as client:
        video = client.update(
            video_id,
            metadata=fields,
            subtitles=subtitles,
            subtitle_offset_s=subtitle_offset,
            language=language,
            index=True if index else None,
        )
    print_videos([video], as_json=as_json)


def remove(
    ids: Annotated[list[str], Argument(help="The videos' ids.")], as_json: AsJson = False, url: Url = None
) -> None:
    """Remove videos from the library, with the copies that were uploaded. A source's file stays."""
    wanted, removed = list(dict.fromkeys(ids)), []
    with Client(url) as client:
        for video_id in wanted:
            try:
                client.delete(video_id)
                removed.append(video_id)
            except NotFoundError:
                warn(f"There is no video with the id {video_id!r}. `framescout list` shows the ids.")
    print(json.dumps(removed) if as_json else f"{len(removed)} removed.")
    if len(removed) < len(wanted):
        raise FramescoutError(f"{len(wanted) - len(removed)} of {len(wanted)} could not be removed.")


def status(as_json: AsJson = False, url: Url = None) -> None:
    """Show how many videos are in each state, which are being indexed, and the latest training."""
    training = None
    with Client(url) as client:
        pages = {state: client.page(status=state, limit=10) for state in get_args(Status)}
        with suppress(NotFoundError):
            training = client.training()
    counts = {state: page.total for state, page in pages.items()}
    if as_json:
        latest = training and training.model_dump(mode="json")
        print(json.dumps({"url": str(client.url), "videos": counts, "training": latest}))
        return
    out.print(f"Server:   {client.url}")
    out.print(
        "Videos:  ", ", ".join(f"{count:,} {state}" for state, count in counts.items() if count) or "none"
    )
    if training:
        stage = (
            f"{training.stage}, {training.progress:.0%}" if training.status == "running" else training.error
        )
        out.print("Training:", training.status + (f": {plain(stage)}" if stage else ""))
    waiting = [video for video in pages["queued"].videos if video.error]
    if notable := [*pages["indexing"].videos, *waiting, *pages["failed"].videos]:
        out.print()
        print_videos(notable, as_json=False)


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
