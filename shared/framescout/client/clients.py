"""The two clients, which differ only in how they wait."""

import functools
import inspect
import os
import ssl
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import closing, contextmanager
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import httpx

from framescout.client import library, questions
from framescout.client.steps import Exchange, Steps, encoding
from framescout.errors import InvalidRequestError, UnavailableError
from framescout.hosts import is_loopback

DEFAULT_URL = "http://127.0.0.1:8000"

P = ParamSpec("P")
T = TypeVar("T")
Method = TypeVar("Method", bound=Callable[..., Any])


def _blocking(call: Callable[P, Steps[T]]) -> Callable[Concatenate["Client", P], T]:
    def method(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self._run(call(*args, **kwargs))

    return _documented_as(call, method)


def _awaitable(
    call: Callable[P, Steps[T]],
) -> Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, T]]:
    async def method(self: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._run(call(*args, **kwargs))

    return _documented_as(call, method)


def _documented_as(call: Callable[..., Any], method: Method) -> Method:
    """So that `help` shows the call's own name, parameters and description."""
    functools.update_wrapper(method, call, ("__name__", "__qualname__", "__doc__"))
    own = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    vars(method)["__signature__"] = inspect.Signature([own, *inspect.signature(call).parameters.values()])
    return method


class Client:
    """Calls a running server. `url` and `api_key` default to FRAMESCOUT_URL and FRAMESCOUT_API_KEY."""

    def __init__(
        self,
        url: str | None = None,
        *,
        api_key: str | None = None,
        timeout_s: float | None = None,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        self._http = httpx.Client(transport=transport, **_connection(url, api_key, timeout_s))
        self.url = self._http.base_url

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    add = _blocking(library.add)
    lookup = _blocking(library.lookup)
    get = _blocking(library.get)
    page = _blocking(library.page)
    videos = _blocking(library.videos)
    update = _blocking(library.update)
    delete = _blocking(library.delete)
    wait = _blocking(library.wait)
    import_vectors = _blocking(library.import_vectors)
    train = _blocking(library.train)
    training = _blocking(library.training)
    cancel_training = _blocking(library.cancel_training)
    wait_for_training = _blocking(library.wait_for_training)
    search = _blocking(questions.search)
    keyframes = _blocking(questions.keyframes)
    frames = _blocking(questions.frames)
    ask = _blocking(questions.ask)
    image = _blocking(questions.image)

    def _run(self, steps: Steps[T]) -> T:
        reply = None
        with closing(steps):
            while True:
                try:
                    step = steps.send(reply)
                except StopIteration as end:
                    return end.value  # type: ignore[no-any-return]
                if isinstance(step, Exchange):
                    with _explained(self.url):
                        reply = self._http.request(step.method, step.path, **step.arguments)
                else:
                    time.sleep(step)


class AsyncClient:
    """`Client` for asyncio and Trio: the same calls, awaited."""

    def __init__(
        self,
        url: str | None = None,
        *,
        api_key: str | None = None,
        timeout_s: float | None = None,
        transport: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        self._http = httpx.AsyncClient(transport=transport, **_connection(url, api_key, timeout_s))
        self.url = self._http.base_url

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._http.aclose()

    add = _awaitable(library.add)
    lookup = _awaitable(library.lookup)
    get = _awaitable(library.get)
    page = _awaitable(library.page)
    videos = _awaitable(library.videos)
    update = _awaitable(library.update)
    delete = _awaitable(library.delete)
    wait = _awaitable(library.wait)
    import_vectors = _awaitable(library.import_vectors)
    train = _awaitable(library.train)
    training = _awaitable(library.training)
    cancel_training = _awaitable(library.cancel_training)
    wait_for_training = _awaitable(library.wait_for_training)
    search = _awaitable(questions.search)
    keyframes = _awaitable(questions.keyframes)
    frames = _awaitable(questions.frames)
    ask = _awaitable(questions.ask)
    image = _awaitable(questions.image)

    async def _run(self, steps: Steps[T]) -> T:
        import anyio  # here, so that the blocking client does not wait for it to load

        reply = None
        with closing(steps):
            while True:
                try:
                    step = steps.send(reply)
                except StopIteration as end:
                    return end.value  # type: ignore[no-any-return]
                if isinstance(step, Exchange):
                    with _explained(self.url):
                        reply = await self._http.request(step.method, step.path, **step.arguments)
                else:
                    await anyio.sleep(step)


def _connection(url: str | None, api_key: str | None, timeout_s: float | None) -> dict[str, Any]:
    url = url or os.environ.get("FRAMESCOUT_URL") or DEFAULT_URL
    api_key = (api_key or os.environ.get("FRAMESCOUT_API_KEY", "")).strip()
    try:
        base_url = httpx.URL(url if "://" in url else f"http://{url}")
    except httpx.InvalidURL as error:
        raise InvalidRequestError(f"{url!r} is not a server's URL: {error}.") from error
    return {
        "base_url": base_url,
        "trust_env": not is_loopback(base_url.host),  # videos and keys for this machine go through no proxy
        # Loading the trusted certificates takes longer than a search, and plain HTTP needs none.
        "verify": base_url.scheme != "http" or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        "headers": {"Authorization": f"Bearer {api_key}".encode()} if api_key else {},
        # No limit by default: a first question may wait for a model to download.
        "timeout": httpx.Timeout(timeout_s, connect=10),
    }


@contextmanager
def _explained(url: httpx.URL) -> Iterator[None]:
    try:
        with encoding():
            yield
    except httpx.TransportError as error:
        raise UnavailableError(
            f"No answer from {url}: {error}. Start `framescout serve`, or check the URL."
        ) from error
