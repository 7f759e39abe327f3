"""A bounded queue for each kind of call, so that slow calls of one kind hold up no other."""

from contextlib import AsyncExitStack

import anyio
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from framescout.errors import OverloadedError
from framescout.metrics import QUEUE_DEPTH
from framescout.settings import Settings
from framescout.web.calls import MONITORING_PATHS, has_body
from framescout.web.guard import QUESTION_PATHS

_KINDS = ("search", "keyframes", "ask", "images", "additions", "catalog", "lookup")
_SPARE_THREADS = 40  # for uploads on their way to disk, files being played, and housekeeping


def _kind_of(scope: Scope) -> str:
    path: str = scope["path"]
    if path in (*QUESTION_PATHS, "/lookup"):
        return path.removeprefix("/")
    if scope["method"] in ("POST", "PATCH"):
        return "additions"
    return "images" if "/frames/" in path else "catalog"


class Queues:
    def __init__(self, app: ASGIApp, settings: Settings, *, is_gateway: bool) -> None:
        self._app = app
        self._is_gateway = is_gateway
        self._capacity = settings.calls_at_once + settings.calls_waiting
        self._threads = len(_KINDS) * settings.calls_at_once + _SPARE_THREADS
        self._turns = {kind: anyio.Semaphore(settings.calls_at_once) for kind in _KINDS}
        self._admitted = dict.fromkeys(_KINDS, 0)
        for kind in _KINDS:
            QUEUE_DEPTH.labels(kind)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in MONITORING_PATHS:
            return await self._app(scope, receive, send)
        # Or one kind could take every thread of the pool that all share.
        anyio.to_thread.current_default_thread_limiter().total_tokens = self._threads
        kind = _kind_of(scope)
        if self._is_gateway and kind != "lookup":  # work queues where it is done
            return await self._app(scope, receive, send)
        if self._admitted[kind] >= self._capacity:
            raise OverloadedError(
                f"The queue for {kind} is full, with {self._capacity} calls. Retry soon, with fewer at once."
            )

        async with AsyncExitStack() as held:
            self._count(kind, 1)
            held.callback(self._count, kind, -1)

            async def receive_then_wait() -> Message:
                """The turn begins when the body is in, so that a slow upload does not hold one."""
                message = await receive()
                if not message.get("more_body"):
                    await held.enter_async_context(self._turns[kind])
                return message

            if has_body(scope) and scope["method"] in ("POST", "PATCH"):
                return await self._app(scope, receive_then_wait, send)
            async with self._turns[kind]:
                return await self._app(scope, receive, send)

    def _count(self, kind: str, change: int) -> None:
        self._admitted[kind] += change
        QUEUE_DEPTH.labels(kind).inc(change)
