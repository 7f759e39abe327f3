"""The commands. All but `serve` call a running server, and import only what the client needs."""

import json
import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from framescout import Client, FramescoutError
from framescout.errors import InvalidRequestError
from framescout.schemas.keyframes import Preset
from framescout_cli.adding import add_all, sidecar, video_files
from framescout_cli.evaluation.commands import app as evaluation_app
from framescout_cli.options import AsJson, Language, Sidecars, Subtitles, Url
from framescout_cli.terminal import clock, out, print_table, warn

app = typer.Typer(
    help="Framescout finds the video, then finds the frames.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(evaluation_app, name="eval")


@app.command()
def serve(
    part: Annotated[
        Literal["all", "gateway", "retrieval", "keyframes"],
        Argument(help="One app, to run it in its own process."),
    ] = "all",
    data_dir: Annotated[Path | None, Option(help="Where the library is kept.")] = None,
    host: Annotated[str | None, Option(help="Anything but loopback needs FRAMESCOUT_API_KEY.")] = None,
    port: Annotated[
        int | None, Option(min=0, max=65535, help="8000; 8001 for retrieval, 8002 for keyframes.")
    ] = None,
    source: Annotated[
        list[str] | None, Option(help="A folder or bucket whose videos may be added in place.")
    ] = None,
    samples: Annotated[
        bool, Option(help="Add a small sample library, once, and print calls to try.")
    ] = False,
) -> None:
    """Run the server."""
    from framescout_cli import serving

    serving.serve(part, port, samples=samples, data_dir=data_dir, host=host, sources=source)


@app.command()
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
            client.add, id=id, language=language, metadata=_json(metadata, "--metadata"), index=index
        )
        sends = {
            str(file): partial(
                send, file, subtitles=subtitles or (sidecar(file, language) if sidecars else None)
            )
            for file in files
        }
        sends |= {key: partial(send, source=key, subtitles=subtitles, sidecars=sidecars) for key in keys}
        added, failed = add_all(client, sends, wait=wait)
    if as_json:
        print(json.dumps([video.model_dump(mode="json") for video in added]))
    elif added:
        rows = (
            (v.id, v.name, clock(v.duration_s), "transcribing" if v.transcribing else v.subtitles, v.status)
            for v in added
        )
        print_table(("id", "name", "length", "subtitles", "status"), rows)
    if failed:
        raise FramescoutError(f"{failed} of {len(sends)} could not be added or indexed.")


@app.command()
def search(
    query: Annotated[str, Argument(help="What is shown or said.")],
    k: Annotated[int, Option("-k", "--k", help="How many videos.")] = 10,
    filter: Annotated[str | None, Option(help='JSON, such as \'{"year": {"gte": 2020}}\'.')] = None,
    min_score: Annotated[float | None, Option(help="Leave out weaker results.")] = None,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Find videos, each with its moment."""
    with Client(url) as client:
        reply = client.search(query, k=k, filter=_json(filter, "--filter"), min_score=min_score)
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


@app.command()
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


def _json(text: str | None, option: str) -> Any:
    try:
        return None if text is None else json.loads(text)
    except ValueError as error:
        raise InvalidRequestError(
            f'{option} takes a JSON object, such as {{"year": 2024}}: {error}.'
        ) from error


def main() -> None:
    try:
        app(prog_name="framescout")
    except (FramescoutError, OSError) as error:
        warn(f"framescout: {error}")
        sys.exit(1)
