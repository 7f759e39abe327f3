"""Options that several commands share."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from framescout.errors import InvalidRequestError

Url = Annotated[str | None, Option(help="The server. Default: FRAMESCOUT_URL, or http://127.0.0.1:8000.")]
DataDir = Annotated[Path | None, Option(help="Where the library is kept.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON, for scripts.")]
Language = Annotated[str | None, Option(help="Which subtitles to take, or what is spoken, such as de.")]
Subtitles = Annotated[
    Path | None, Option(exists=True, dir_okay=False, help="Default: the subtitle file beside the video.")
]
Sidecars = Annotated[bool, Option(help="Take the subtitle file that lies beside a video.")]
Filter = Annotated[str | None, Option(help='JSON, such as \'{"year": {"gte": 2020}}\'.')]


def json_object(text: str | None, option: str) -> Any:
    try:
        return None if text is None else json.loads(text)
    except ValueError as error:
        raise InvalidRequestError(
            f'{option} takes a JSON object, such as {{"year": 2024}}: {error}.'
        ) from error
