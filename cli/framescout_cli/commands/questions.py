"""`framescout keyframes`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from framescout import Client
from framescout.errors import InvalidRequestError
from framescout.labels import clock
from framescout.schemas.keyframes import Preset
from framescout_cli.adding import sidecar
from framescout_cli.options import AsJson, Language, Sidecars, Subtitles, Url
from framescout_cli.terminal import print_table, warn


def keyframes(
    video: Annotated[str, Argument(help="A video's id, or a file, which is not added to the library.")],
    query: Annotated[str, Argument(help="The question.")],
    k: Annotated[int, Option("-k", "--k", help="How many frames.")] = 8,
    out_dir: Annotated[Path, Option("--out", "-o", help="The folder for the JPEGs.")] = Path("keyframes"),
    preset: Annotated[Preset, Option(help="The default, VSI as published, or even spacing.")] = "auto",
    target: Annotated[list[str] | None, Option(help="An object for the detector to find.")] = None,
    budget: Annotated[int | None, Option(help="The most new frames to examine.")] = None,
    transcribe: Annotated[bool, Option(help="Transcribe the video first if it has no subtitles.")] = False,
    subtitles: Subtitles = None,
    sidecars: Sidecars = True,
    language: Language = None,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Pick the frames that answer a question, and write them as JPEGs."""
    is_file = Path(video).is_file()
    if not is_file and "/" in video:
        raise InvalidRequestError(f"There is no video file {video}.")
    if not is_file and subtitles:
        raise InvalidRequestError(f"--subtitles goes with a video file, and {video} is none.")
    with Client(url) as client:
        reply = client.keyframes(
            Path(video) if is_file else video,
            query,
            subtitles=subtitles or (sidecar(Path(video), language) if is_file and sidecars else None),
            language=language,
            k=k,
            preset=preset,
            targets=target,
            budget=budget,
            transcribe=transcribe,
        )
        out_dir.mkdir(parents=True, exist_ok=True)
        stem = Path(video).stem[:100] if is_file else video
        files = [out_dir / f"{stem}-{frame.frame_index:07}.jpg" for frame in reply.keyframes]
        for frame, file in zip(reply.keyframes, files, strict=True):
            file.write_bytes(client.image(frame.image_url))
    for notice in reply.stats.notices:
        warn(notice)
    if as_json:
        print(json.dumps(reply.model_dump(mode="json") | {"files": [str(file) for file in files]}))
    else:
        rows = (
            (f.rank, clock(f.time_s), file, f.subtitle)
            for f, file in zip(reply.keyframes, files, strict=True)
        )
        print_table(("rank", "time", "file", "words"), rows)
