"""`framescout add`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from framescout import Client, FramescoutError
from framescout.errors import InvalidRequestError
from framescout_cli.files import video_files
from framescout_cli.options import AsJson, Language, Sidecars, Subtitles, Url, json_object
from framescout_cli.terminal import print_videos, warn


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
    from framescout_cli.adding import Sender

    files, keys = list(video_files(paths or [])), source or []
    if not files and not keys:
        raise InvalidRequestError(
            "No video found. Name a video file, a folder that has some, or a --source key."
        )
    if (id or subtitles) and len(files) + len(keys) > 1:
        raise InvalidRequestError("--id and --subtitles go with one video at a time.")
    with Client(url) as client:
        sender = Sender(client, id, subtitles, sidecars, language, json_object(metadata, "--metadata"), index)
        added, count = sender.add_all(files, keys, wait=wait).values(), len({*files, *keys})
    known = {video.id for video in added if video.id not in sender.new_ids and video.source not in keys}
    print_videos([video for video in added if as_json or video.id not in known], as_json=as_json)
    if known:
        warn(f"{len(known)} of {count} were in the library already.")
    if failed := count - len(added):
        raise FramescoutError(f"{failed} of {count} could not be added or indexed.")
