"""The calls that find videos, frames and answers."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict, Unpack

import httpx

from framescout.client import steps
from framescout.client.frames import Frames
from framescout.client.steps import FilePath, Model, Steps
from framescout.errors import InvalidRequestError
from framescout.schemas.ask import AskResponse
from framescout.schemas.keyframes import KeyframeResponse, Preset, Signal
from framescout.schemas.search import IndexChoice, SearchResponse

IdOrFile = str | os.PathLike[str]


class SearchOptions(TypedDict, total=False):
    like: str | None
    like_time_s: float | None
    k: int | None
    offset: int | None
    index: IndexChoice | None
    filter: Mapping[str, Any] | None
    min_score: float | None
    candidates: int | None
    beams: int | None


class KeyframeOptions(TypedDict, total=False):
    subtitles: FilePath | None
    language: str | None
    k: int | None
    preset: Preset | None
    start_s: float | None
    end_s: float | None
    max_side: int | None
    text_weight: float | None
    signals: Sequence[Signal] | None
    targets: Sequence[str] | None
    cues: Sequence[str] | None
    budget: int | None
    seed: int | None
    transcribe: bool | None
    curves: bool | None


class AskOptions(KeyframeOptions, total=False):
    choices: Sequence[str] | None
    max_tokens: int | None
    filter: Mapping[str, Any] | None
    videos: int | None


def search(
    query: str | None = None, *, image: FilePath | bytes | None = None, **options: Unpack[SearchOptions]
) -> Steps[SearchResponse]:
    """Find videos by a sentence, by an `image`, or `like` one of the library's."""
    return steps.submit(SearchResponse, "POST", "/search", {"query": query, **options}, image=image)


def keyframes(video: IdOrFile, query: str, **options: Unpack[KeyframeOptions]) -> Steps[KeyframeResponse]:
    """Ask about a library video (a `str` is its id), or about a file (a `Path`) without adding it."""
    return _about(video, KeyframeResponse, "/keyframes", query=query, **options)


def frames(video: IdOrFile, query: str, **options: Unpack[KeyframeOptions]) -> Steps[Frames]:
    """`keyframes` with their pictures, ready for a model. `max_side` is 768 unless it is given."""
    options.setdefault("max_side", 768)
    reply = yield from keyframes(video, query, **options)
    jpegs = []
    for frame in reply.keyframes:
        jpegs.append((yield from image(frame.image_url)))
    return Frames(query, reply, jpegs)


def ask(query: str, video: IdOrFile | None = None, **options: Unpack[AskOptions]) -> Steps[AskResponse]:
    """Have the server's model answer from a video's keyframes; with no `video`, from the whole library."""
    return _about(video, AskResponse, "/ask", query=query, **options)


def image(url: str) -> Steps[bytes]:
    """The JPEG behind an `image_url` or a `thumbnail_url`."""
    return steps.send("GET", httpx.URL(url).raw_path.decode())


def _about(
    video: IdOrFile | None, model: type[Model], path: str, subtitles: FilePath | None = None, **fields: object
) -> Steps[Model]:
    if isinstance(video, os.PathLike):
        return steps.submit(model, "POST", path, fields, file=video, subtitles=subtitles)
    if subtitles is not None:
        raise InvalidRequestError(
            "`subtitles` goes with a Path. Give a library video new ones with `update`."
        )
    return steps.submit(model, "POST", path, {"video_id": video, **fields})
