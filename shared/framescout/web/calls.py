"""The life of a call: its id, its log line, its failure, and its end when the caller hangs up."""

import logging
import re
import time
import uuid

import anyio
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from framescout.calls import REQUEST_ID_HEADER, Call, current_call
from framescout.errors import AbandonedError
from framescout.logs import CALLS_LOGGER
from framescout.metrics import CALLS_ABANDONED, REQUEST_SECONDS
from framescout.web.guard import HEALTH_PATHS
from framescout.web.problems import failure_response

logger = logging.getLogger(CALLS_LOGGER)

MONITORING_PATHS = (*HEALTH_PATHS, "/metrics")
STALLED_AFTER_S = 120  # a sender that vanished without a word would keep its place in a queue for ever


def has_body(scope: Scope) -> bool:
    headers = Headers(scope=scope)
    return "transfer-encoding" in headers or headers.get("content-length", "0") != "0"


class Calls:
    def __init__(self, app: ASGIApp, name: str) -> None:
        self._app, self._name = app, name

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        given = Headers(scope=scope).get(REQUEST_ID_HEADER, "")
        call = Call(given if re.fullmatch(r"[A-Za-z0-9._-]{1,64}", given) else uuid.uuid4().hex)
        exchange = _Exchange(call, scope, receive, send)
        started = time.perf_counter()
        with_call = current_call.set(call)
        try:
            return await exchange.run(self._app)
        finally:
            self._record(scope, exchange.status or AbandonedError.status, time.perf_counter() - started)
            current_call.reset(with_call)

    def _record(self, scope: Scope, status: int, elapsed_s: float) -> None:
        REQUEST_SECONDS.labels(self._name, scope["method"], status).observe(elapsed_s)
        CALLS_ABANDONED.labels(self._name).inc(status == AbandonedError.status)
        if scope["path"] not in MONITORING_PATHS:
            # Without the query, which may hold a link's signature.
            fields = {"app": self._name, "method": scope["method"], "path": scope["path"], "status": status}
            fields["elapsed_s"] = round(elapsed_s, 4)
            logger.info("%(method)s %(path)s %(status)d", fields, extra={"fields": fields})


class _Exchange:
    """Runs the app while listening for a hang-up, which cancels its waits and tells its threads to stop."""

    def __init__(self, call: Call, scope: Scope, receive: Receive, send: Send) -> None:
        self._call, self._scope, self._receive, self._send = call, scope, receive, send
        self._body_read = anyio.Event()
        self._answered = False
        self.status: int | None = None

    async def run(self, app: ASGIApp) -> None:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._listen, tasks.cancel_scope)
            try:
                await app(self._scope, self._read, self._write)
            except Exception as error:
                response = failure_response(error)
                if self.status is None:
                    await response(self._scope, self._read, self._write)
            tasks.cancel_scope.cancel()

    async def _listen(self, work: anyio.CancelScope) -> None:
        try:
            # Asking earlier would take the body from the app, and invite an upload that it may refuse.
            if has_body(self._scope):
                await self._body_read.wait()
            while (await self._receive())["type"] != "http.disconnect":
                pass
        finally:  # a gateway in the same process hangs up by cancelling
            if not self._answered:
                self._call.abandoned.set()
                work.cancel()

    async def _read(self) -> Message:
        if self._body_read.is_set():
            await anyio.sleep_forever()  # only a hang-up can follow, and that cancels this
        with anyio.move_on_after(STALLED_AFTER_S) as patience:
            message = await self._receive() if has_body(self._scope) else {"type": "http.request"}
        if patience.cancelled_caught:
            raise HTTPException(408, f"The request stalled for {STALLED_AFTER_S} s. Send it again.")
        if not message.get("more_body"):
            self._body_read.set()
        return message

    async def _write(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            MutableHeaders(scope=message)[REQUEST_ID_HEADER] = self._call.id
        elif not message.get("more_body"):
            self._answered = True
        await self._send(message)
