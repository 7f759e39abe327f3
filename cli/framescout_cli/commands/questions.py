"""`framescout keyframes` and `framescout ask`."""

import json
from collections.abc import Awaitable
from pathlib import Path
from string import ascii_uppercase
from typing import Annotated

from typer import Argument, BadParameter, Option

from framescout import AsyncClient, FramescoutError
from framescout.client.frames import Frames
from framescout.labels import clock
from framescout.schemas.ask import AskResponse
from framescout.schemas.keyframes import Preset
from framescout.subtitles.timestamps import clock_seconds
from framescout_cli.options import AsJson, Filter, Language, Sidecars, Subtitles, Url, json_object
from framescout_cli.subjects import Subject, answered
from framescout_cli.terminal import out, plain, print_table, warn


def _seconds(text: str) -> float:
    try:
        return clock_seconds(text, "The option")
    except FramescoutError:
        raise BadParameter("Give seconds, such as 90.5, or a time, such as 1:30.") from None


Start = Annotated[
    float | None, Option(parser=_seconds, metavar="TIME", help="Look from here on: 90 or 1:30.")
]
End = Annotated[float | None, Option(parser=_seconds, metavar="TIME", help="Look up to here.")]
Presets = Annotated[Preset, Option(help="The default, VSI as published, or even spacing.")]
Transcribe = Annotated[bool, Option(help="Transcribe the video first if it has no subtitles.")]
NoServer = Annotated[bool, Option("--no-server", help="Work on the file here, even if a server runs.")]


def keyframes(
    video: Annotated[str, Argument(help="A video's id, or a file, which is not added to the library.")],
    query: Annotated[str, Argument(help="The question.")],
    k: Annotated[int, Option("-k", "--k", help="How many frames.")] = 8,
    out_dir: Annotated[Path, Option("--out", "-o", help="The folder for the JPEGs.")] = Path("keyframes"),
    sheet: Annotated[bool, Option(help="Write a contact sheet too.")] = True,
    max_side: Annotated[int | None, Option(help="Shrink the JPEGs to this many pixels.")] = None,
    start: Start = None,
    end: End = None,
    preset: Presets = "auto",
    target: Annotated[list[str] | None, Option(help="An object for the detector to find.")] = None,
    budget: Annotated[int | None, Option(help="The most new frames to examine.")] = None,
    transcribe: Transcribe = False,
    subtitles: Subtitles = None,
    sidecars: Sidecars = True,
    language: Language = None,
    no_server: NoServer = False,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Pick the frames that answer a question, and write them as JPEGs. A file needs no server."""
    from framescout_cli.contact_sheet import contact_sheet

    def call(client: AsyncClient, about: Subject) -> Awaitable[Frames]:
        return client.frames(
            about.video,
            query,
            subtitles=about.subtitles,
            language=about.language,
            k=k,
            preset=preset,
            start_s=start,
            end_s=end,
            max_side=max_side,
            targets=target,
            budget=budget,
            transcribe=transcribe,
        )

    subject = Subject.named(video, subtitles, sidecars, language)
    frames = answered(call, subject, url, no_server=no_server)
    reply, stem = frames.reply, subject.video.stem[:100] if isinstance(subject.video, Path) else video
    out_dir.mkdir(parents=True, exist_ok=True)
    files = [out_dir / f"{stem}-{frame.frame_index:07}.jpg" for frame in reply.keyframes]
    for file, jpeg in zip(files, frames.jpegs, strict=True):
        file.write_bytes(jpeg)
    sheet_file = str(out_dir / f"{stem}-sheet.jpg") if sheet else None
    if sheet_file:
        contact_sheet(frames).save(sheet_file, quality=90)
    for notice in reply.stats.notices:
        warn(notice)
    if as_json:
        print(
            json.dumps(reply.model_dump(mode="json") | {"files": list(map(str, files)), "sheet": sheet_file})
        )
        return
    rows = (
        (f.rank, clock(f.time_s), file, f.subtitle) for f, file in zip(reply.keyframes, files, strict=True)
    )
    print_table(("rank", "time", "file", "words"), rows)
    if sheet_file:
        out.print(plain(f"All in one: {sheet_file}"))


def ask(
    query: Annotated[str, Argument(help="The question.")],
    video: Annotated[str | None, Option(help="A video's id, or a file. Default: search the library.")] = None,
    choice: Annotated[list[str] | None, Option(help="A possible answer; repeat it for each.")] = None,
    k: Annotated[int | None, Option("-k", "--k", help="How many frames the model sees. Default: 4.")] = None,
    filter: Filter = None,
    start: Start = None,
    end: End = None,
    preset: Presets = "auto",
    transcribe: Transcribe = False,
    subtitles: Subtitles = None,
    sidecars: Sidecars = True,
    language: Language = None,
    no_server: NoServer = False,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Have a model answer a question from the keyframes, and show what the answer rests on."""

    def call(client: AsyncClient, about: Subject) -> Awaitable[AskResponse]:
        return client.ask(
            query,
            about.video or None,
            subtitles=about.subtitles,
            language=about.language,
            choices=choice,
            k=k,
            filter=json_object(filter, "--filter"),
            preset=preset,
            start_s=start,
            end_s=end,
            transcribe=transcribe,
        )

    subject = Subject.named(video or "", subtitles, sidecars, language)
    reply = answered(call, subject, url, no_server=no_server)
    for notice in reply.stats.notices:
        warn(notice)
    if as_json:
        print(reply.model_dump_json())
        return
    letter = "" if reply.choice is None else f"{ascii_uppercase[reply.choice]}. "
    out.print(*map(plain, (letter + reply.answer).splitlines()), "", sep="\n", soft_wrap=True)
    is_file = isinstance(subject.video, Path)
    rows = ((video if is_file else f.video_id, clock(f.time_s), f.subtitle) for f in reply.keyframes)
    print_table(("video", "time", "words"), rows)
