"""What a question on the command line is about, and who answers it."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeVar

import httpx

from framescout import AsyncClient
from framescout.errors import InvalidRequestError, UnavailableError
from framescout.hosts import is_loopback
from framescout_cli.files import sidecar
from framescout_cli.terminal import err, warn

T = TypeVar("T")


@dataclass(frozen=True)
class Subject:
    video: str | Path
    """An id, or a file. The whole library has the empty id."""
    subtitles: Path | None = None
    language: str | None = None

    @classmethod
    def named(cls, video: str, subtitles: Path | None, sidecars: bool, language: str | None) -> Self:
        if (file := Path(video)).is_file():
            return cls(file, subtitles or (sidecar(file, language) if sidecars else None), language)
        if "/" in video:
            raise InvalidRequestError(f"There is no video file {video}.")
        if subtitles or language:
            raise InvalidRequestError(
                "--subtitles and --language go with a video file. Name one that exists."
            )
        return cls(video)


Call = Callable[[AsyncClient, Subject], Awaitable[T]]


def answered(call: Call[T], subject: Subject, url: str | None, *, no_server: bool) -> T:
    """By the server; or, about a file when this machine runs none, by this process."""
    return asyncio.run(_alone(call, subject) if no_server else _by_server(call, subject, url))


async def _by_server(call: Call[T], subject: Subject, url: str | None) -> T:
    async with AsyncClient(url) as client:
        try:
            with err.status("Waiting. A first call downloads models, which the server's terminal shows"):
                return await call(client, subject)
        except UnavailableError as error:
            is_off = isinstance(error.__cause__, httpx.ConnectError) and is_loopback(client.url.host)
            if not (is_off and subject.video):
                raise
            if isinstance(subject.video, str):
                raise UnavailableError(f"There is no file {subject.video}. {error}") from error
    warn(f"No server runs at {client.url}, so the models are loaded here.")
    return await _alone(call, subject)


async def _alone(call: Call[T], subject: Subject) -> T:
    if not isinstance(subject.video, Path):
        raise InvalidRequestError("--no-server goes with a video file. Name one that exists.")
    from framescout_cli.standalone import alone_with

    with alone_with(subject.video, subject.subtitles, subject.language) as (client, video_id):
        return await call(client, Subject(video_id))
