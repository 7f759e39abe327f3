"""An httpx transport that shares calls among a service's replicas, and goes on to the next if one dies."""

import asyncio
import itertools
import socket
from collections.abc import Sequence

import httpx

from framescout.web.guard import QUESTION_PATHS

_PAUSES_S = (0.0, 0.2, 1.0)  # before each round: one URL may stand for many replicas, and list a dead one
_PROBES = {"TCP_KEEPIDLE": 5, "TCP_KEEPINTVL": 2, "TCP_KEEPCNT": 3, "TCP_USER_TIMEOUT": 30_000}


class Replicas(httpx.AsyncBaseTransport):
    """A call that may have arrived is sent again only if it changes nothing. Replies are read whole."""

    def __init__(self, urls: Sequence[str]) -> None:
        self._urls = [httpx.URL(url) for url in urls]
        self._turns = itertools.count()
        # A call may take minutes, so only TCP's probes can tell that the machine behind it has vanished.
        probes = [
            (socket.IPPROTO_TCP, getattr(socket, n), v) for n, v in _PROBES.items() if hasattr(socket, n)
        ]
        self._network = httpx.AsyncHTTPTransport(
            # Shorter than a server's or a proxy's, or a request could go out on a closing connection.
            limits=httpx.Limits(max_connections=None, keepalive_expiry=2),
            socket_options=[(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1), *probes],
        )

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        is_read = request.method in ("GET", "HEAD") or request.url.path in QUESTION_PATHS
        repeatable = is_read and isinstance(request.stream, httpx.ByteStream)
        retried = httpx.TransportError if repeatable else (httpx.ConnectError, httpx.ConnectTimeout)
        first = next(self._turns) % len(self._urls)
        for pause_s in _PAUSES_S:
            await asyncio.sleep(pause_s)
            for url in self._urls[first:] + self._urls[:first]:
                try:
                    return await self._send(request, url)
                except retried as error:
                    failure = error
        raise failure

    async def aclose(self) -> None:
        await self._network.aclose()

    async def _send(self, request: httpx.Request, replica: httpx.URL) -> httpx.Response:
        url = replica.copy_with(raw_path=replica.raw_path.rstrip(b"/") + request.url.raw_path)
        headers = request.headers.copy()
        headers["host"] = url.netloc.decode()
        addressed = httpx.Request(
            request.method, url, headers=headers, stream=request.stream, extensions=request.extensions
        )
        reply = await self._network.handle_async_request(addressed)
        try:
            body = b"".join([piece async for piece in reply.aiter_raw()])
        finally:
            await reply.aclose()
        if reply.status_code == 500 and "json" not in reply.headers.get("content-type", ""):
            raise httpx.RemoteProtocolError("uvicorn cut the call off, as it does when it has to stop")
        return httpx.Response(reply.status_code, headers=reply.headers, stream=httpx.ByteStream(body))
