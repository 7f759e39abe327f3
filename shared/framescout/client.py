"""The Python client. It imports nothing heavier than httpx and pydantic."""

import json
import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import quote

import httpx

from framescout.errors import (
    FramescoutError,
    IndexingError,
    InvalidRequestError,
    UnavailableError,
    error_from_problem,
)
from framescout.hosts import is_loopback
from framescout.schemas.keyframes import KeyframeResponse, Preset, Signal
from framescout.schemas.search import SearchResponse
from framescout.schemas.videos import Status, Video, VideoPage

DEFAULT_URL = "http://127.0.0.1:8000"
_POLL_S = 0.2

FilePath = str | os.PathLike[str]


class Client:
    """Calls a running server. `url` and `api_key` default to FRAMESCOUT_URL and FRAMESCOUT_API_KEY."""

    def __init__(
        self, url: str | None = None, *, api_key: str | None = None, timeout_s: float | None = None
    ) -> None:
        url = url or os.environ.get("FRAMESCOUT_URL") or DEFAULT_URL
        api_key = api_key or os.environ.get("FRAMESCOUT_API_KEY")
        try:
            base_url = httpx.URL(url if "://" in url else f"http://{url}")
        except httpx.InvalidURL as error:
            raise InvalidRequestError(f"{url!r} is not a server's URL: {error}.") from error
        self._http = httpx.Client(
            base_url=base_url,
            trust_env=not is_loopback(base_url.host),  # videos and keys for this machine go through no proxy
            headers={"Authorization": f"Bearer {api_key}"} if api_key else {},
            # No limit by default: a first question may wait for a model to download.
            timeout=httpx.Timeout(timeout_s, connect=10),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def add(
        self,
        file: FilePath | None = None,
        *,
        source: str | None = None,
        subtitles: FilePath | None = None,
        language: str | None = None,
        id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        index: bool = True,
        sidecars: bool = True,
    ) -> Video:
        """Upload `file`, or add the server's own `source` where it lies. Indexing follows; see `wait`."""
        fields = {"source": source, "language": language, "id": id, "metadata": metadata, "index": index}
        reply = self._send_form(
            "POST", "/videos", fields | {"sidecars": sidecars}, file=file, subtitles=subtitles
        )
        return Video.model_validate_json(reply.content)

    def get(self, video_id: str) -> Video:
        return Video.model_validate_json(self._send("GET", _video_path(video_id)).content)

    def videos(self, *, status: Status | None = None) -> list[Video]:
        """Every video of the library, oldest first."""
        found: list[Video] = []
        offset: int | None = 0
        while offset is not None:
            params = _given({"offset": offset, "limit": 1000, "status": status})
            page = VideoPage.model_validate_json(self._send("GET", "/videos", params=params).content)
            found, offset = found + page.videos, page.next_offset
        return found

    def update(
        self,
        video_id: str,
        *,
        metadata: Mapping[str, Any] | None = None,
        subtitles: FilePath | None = None,
        language: str | None = None,
        index: Literal[True] | None = None,
    ) -> Video:
        """Replace the metadata or the subtitles, or have a stored or failed video indexed."""
        fields = {"metadata": metadata, "language": language, "index": index}
        reply = self._send_form("PATCH", _video_path(video_id), fields, subtitles=subtitles)
        return Video.model_validate_json(reply.content)

    def delete(self, video_id: str) -> None:
        self._send("DELETE", _video_path(video_id))

    def wait(
        self,
        video_id: str,
        *,
        transcript: bool = False,
        timeout_s: float = float("inf"),
        on_progress: Callable[[Video], object] | None = None,
    ) -> Video:
        """Return once the video can be searched; with `transcript`, once its speech can be too."""
        deadline = time.monotonic() + timeout_s
        while True:
            video = self.get(video_id)
            if on_progress:
                on_progress(video)
            if video.status in ("ready", "stored") and not (transcript and video.transcribing):
                return video
            if video.error:
                raise IndexingError(video.error)
            if time.monotonic() > deadline:
                raise TimeoutError(f"{video_id} is still {video.status} after {timeout_s:g} s.")
            time.sleep(_POLL_S)

    def search(
        self,
        query: str,
        *,
        k: int | None = None,
        offset: int | None = None,
        filter: Mapping[str, Any] | None = None,
        min_score: float | None = None,
    ) -> SearchResponse:
        body = {"query": query, "k": k, "offset": offset, "filter": filter, "min_score": min_score}
        return SearchResponse.model_validate_json(self._send("POST", "/search", json=_given(body)).content)

    def keyframes(
        self,
        video: str | os.PathLike[str],
        query: str,
        *,
        subtitles: FilePath | None = None,
        language: str | None = None,
        k: int | None = None,
        preset: Preset | None = None,
        text_weight: float | None = None,
        signals: Sequence[Signal] | None = None,
        targets: Sequence[str] | None = None,
        cues: Sequence[str] | None = None,
        budget: int | None = None,
        seed: int | None = None,
        transcribe: bool | None = None,
        curves: bool | None = None,
    ) -> KeyframeResponse:
        """Ask about a library video (a `str` is its id), or about a file (a `Path`) without adding it."""
        options: dict[str, object] = {
            "query": query,
            "k": k,
            "preset": preset,
            "text_weight": text_weight,
            "signals": signals,
        }
        options |= {"targets": targets, "cues": cues, "budget": budget, "seed": seed}
        options |= {"transcribe": transcribe, "curves": curves, "language": language}
        if not isinstance(video, str):
            reply = self._send_form("POST", "/keyframes", options, file=video, subtitles=subtitles)
        elif subtitles is None:
            reply = self._send("POST", "/keyframes", json=_given({"video_id": video, **options}))
        else:
            raise ValueError("`subtitles` goes with a Path. Give a library video new ones with `update`.")
        return KeyframeResponse.model_validate_json(reply.content)

    def image(self, url: str) -> bytes:
        """The JPEG behind an `image_url` or a `thumbnail_url`."""
        return self._send("GET", httpx.URL(url).raw_path.decode()).content

    def _send_form(
        self, method: str, path: str, fields: Mapping[str, object], **files: FilePath | None
    ) -> httpx.Response:
        data = {name: v if isinstance(v, str) else json.dumps(v) for name, v in _given(fields).items()}
        with ExitStack() as stack:
            parts = {
                name: (_printable_name(file), stack.enter_context(Path(file).open("rb")))
                for name, file in _given(files).items()
            }
            return self._send(method, path, data=data, files=parts)

    def _send(self, method: str, path: str, **arguments: Any) -> httpx.Response:
        try:
            reply = self._http.request(method, path, **arguments)
        except UnicodeEncodeError as error:
            raise InvalidRequestError("The text is not valid Unicode. Set the terminal to UTF-8.") from error
        except httpx.TransportError as error:
            raise UnavailableError(
                f"No answer from {self._http.base_url}: {error}. Start `framescout serve`, or check the URL."
            ) from error
        if reply.is_success:
            return reply
        if reply.headers.get("content-type") != "application/problem+json":
            raise FramescoutError(f"{reply.url} answered {reply.status_code}. Is it a Framescout server?")
        problem = reply.json()
        raise error_from_problem(problem["type"], problem["detail"])


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _video_path(video_id: str) -> str:
    return "/videos/" + quote(video_id, safe="")


def _printable_name(file: FilePath) -> str:
    return os.fsencode(Path(file).name).decode(errors="replace")
