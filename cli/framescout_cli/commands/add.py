"""`framescout add`."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from framescout import Client, FramescoutError
from framescout.errors import InvalidRequestError
from framescout.labels import clock
from framescout_cli.adding import add_all, sidecar, video_files
from framescout_cli.options import AsJson, Language, Sidecars, Subtitles, Url, json_object
from framescout_cli.terminal import print_table


def add(
    paths: Annotated[list[Path] | None, Argument(help="Video files, or folders to look through.")] = None,
    source: Annotated[
        list[str] | None, Option(help="A key under the server's sources, added in place.")
    ] = None,
    id: Annotated[str | None, Option(help="For one video. Default: from its file name.")] = None,
    subtitles: Subtitles = None,
    sidecars: Sidecars = True,
    language: Language = None,
    metadata: Annotated[str | None, Option(help="A JSON object, to filter searches by.")] = None,
    index: Annotated[bool, Option(help="Without it, videos are only stored, for `keyframes`.")] = True,
    wait: Annotated[bool, Option(help="Return once the videos can be searched.")] = True,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Add videos to the library, with the subtitle files that lie beside them."""
    files, keys = list(video_files(paths or [])), source or []
    if not files and not keys:
        raise InvalidRequestError(
            "No video found. Name a video file, a folder that has some, or a --source key."
        )
    if (id or subtitles) and len(files) + len(keys) > 1:
        raise InvalidRequestError("--id and --subtitles go with one video at a time.")
    with Client(url) as client:
        send = partial(
            client.add, id=id, language=language, metadata=json_object(metadata, "--metadata"), index=index
        )
        sends = {
            str(file): partial(
                send, file, subtitles=subtitles or (sidecar(file, language) if sidecars else None)
            )
            for file in files
        }
        sends |= {key: partial(send, source=key, subtitles=subtitles, sidecars=sidecars) for key in keys}
        added = add_all(client, sends, wait=wait).values()
    if as_json:
        print(json.dumps([video.model_dump(mode="json") for video in added]))
    elif added:
        rows = (
            (v.id, v.name, clock(v.duration_s), "transcribing" if v.transcribing else v.subtitles, v.status)
            for v in added
        )
        print_table(("id", "name", "length", "subtitles", "status"), rows)
    if failed := len(sends) - len(added):
        raise FramescoutError(f"{failed} of {len(sends)} could not be added or indexed.")
