"""What a call is made of: requests and pauses, yielded to a client that carries them out."""

import json
import os
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from framescout.errors import FramescoutError, InvalidRequestError, OverloadedError, error_from_problem

T = TypeVar("T")
Model = TypeVar("Model", bound=BaseModel)
FilePath = str | os.PathLike[str]

_POLL_S = 0.2
_OVERLOAD_PAUSES_S = (2.0, 4.0, 8.0)


class Exchange(NamedTuple):
    method: str
    path: str
    arguments: Mapping[str, Any]


Steps = Generator[Exchange | float, Any, T]
"""An exchange is answered with its response. A number is seconds to pause."""


def send(method: str, path: str, **arguments: Any) -> Steps[bytes]:
    reply: httpx.Response = yield Exchange(method, path, arguments)
    for pause_s in _OVERLOAD_PAUSES_S:
        if reply.status_code != OverloadedError.status:
            break
        yield pause_s  # nothing was done, so any call may be sent again
        reply = yield Exchange(method, path, arguments)
    return checked(reply)


def checked(reply: httpx.Response) -> bytes:
    """The body, unless it tells of an error, which is raised."""
    if reply.is_success:
        return reply.content
    if reply.headers.get("content-type") != "application/problem+json":
        raise FramescoutError(f"{reply.url} answered {reply.status_code}. Is it a Framescout server?")
    problem = reply.json()
    raise error_from_problem(problem["type"], problem["detail"])


def get(model: type[Model], path: str, /, **params: object) -> Steps[Model]:
    return _parsed(model, (yield from send("GET", path, params=_given(params))))


def submit(
    model: type[Model],
    method: str,
    path: str,
    fields: Mapping[str, object],
    **files: FilePath | BinaryIO | bytes | None,
) -> Steps[Model]:
    """The fields go as JSON, or with the files as a form. Files are streamed."""
    fields = _given(fields)
    with ExitStack() as stack:
        parts = {name: _part(name, file, stack) for name, file in _given(files).items()}
        form = {name: v if isinstance(v, str) else json.dumps(v) for name, v in fields.items()}
        body = {"data": form, "files": parts} if parts else {"json": fields}
        return _parsed(model, (yield from send(method, path, **body)))


def poll(
    look: Callable[[], Steps[T]],
    is_over: Callable[[T], bool],
    what: str,
    timeout_s: float,
    on_progress: Callable[[T], object] | None,
) -> Steps[T]:
    deadline = time.monotonic() + timeout_s
    while True:
        state = yield from look()
        if on_progress:
            on_progress(state)
        if is_over(state):
            return state
        if time.monotonic() > deadline:
            raise TimeoutError(f"{what} is not ready after {timeout_s:g} s. The server goes on with it.")
        yield _POLL_S


@contextmanager
def encoding() -> Iterator[None]:
    """Around whatever turns the caller's values into a request."""
    try:
        yield
    except UnicodeEncodeError as error:
        raise InvalidRequestError("The text is not valid Unicode. Set the terminal to UTF-8.") from error
    except ValueError as error:
        raise InvalidRequestError(f"The request cannot be sent: {error}.") from error


def printable(path: FilePath) -> str:
    return os.fsencode(path).decode(errors="replace")


def _part(field: str, file: FilePath | BinaryIO | bytes, stack: ExitStack) -> tuple[str, BinaryIO | bytes]:
    if isinstance(file, str | os.PathLike):
        file = stack.enter_context(Path(file).open("rb"))  # noqa: SIM115
    if not isinstance(file, bytes) and not file.seekable():  # it may have to be sent again
        raise InvalidRequestError(f"`{field}` is a pipe or a stream. Save it as a file first.")
    return printable(Path(str(getattr(file, "name", field))).name), file


def _parsed(model: type[Model], body: bytes) -> Model:
    try:
        return model.model_validate_json(body)
    except ValidationError as error:
        raise FramescoutError(
            f"The reply is not a {model.__name__}. Is the server a Framescout of this client's release?"
        ) from error


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
