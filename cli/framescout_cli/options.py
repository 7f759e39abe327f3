"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Url = Annotated[str | None, Option(help="The server. Default: FRAMESCOUT_URL, or http://127.0.0.1:8000.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON, for scripts.")]
Language = Annotated[str | None, Option(help="Which subtitles to take, or what is spoken, such as de.")]
Subtitles = Annotated[
    Path | None, Option(exists=True, dir_okay=False, help="Default: the subtitle file beside the video.")
]
Sidecars = Annotated[bool, Option(help="Take the subtitle file that lies beside a video.")]
