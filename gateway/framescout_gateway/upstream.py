"""A service as the gateway reaches it: over the network, or in the same process."""

from typing import Any

import httpx
from fastapi import Request, Response

from framescout.calls import request_id_header
from framescout.errors import UnavailableError
from framescout.web.guard import is_upload

_REQUEST_HEADERS = (b"authorization", b"content-type", b"content-length")
_REPLY_HEADERS = ("content-type", "retry-after", "allow")


class Upstream:
    def __init__(self, name: str, transport: httpx.AsyncBaseTransport) -> None:
        self.name = name
        self._http = httpx.AsyncClient(
            base_url="http://localhost",
            transport=transport,
            trust_env=False,  # a proxy meant for the internet cannot reach a service
            timeout=httpx.Timeout(None, connect=5),
        )

    async def forward(self, request: Request) -> Response:
        """Uploads stream through. Replies are JSON or one picture, so they are read whole."""
        target = httpx.URL(raw_path=request.scope["raw_path"]).copy_with(query=request.scope["query_string"])
        # Only a body that is held whole can be sent again, to another replica.
        body = request.stream() if is_upload(request) else await request.body()
        headers = [(name, value) for name, value in request.headers.raw if name in _REQUEST_HEADERS]
        reply = await self._send(request.method, target, content=body, headers=headers)
        kept = {name: reply.headers[name] for name in _REPLY_HEADERS if name in reply.headers}
        return Response(reply.content, reply.status_code, kept)

    async def get_json(self, path: str, request: Request) -> Any:
        headers = [(name, value) for name, value in request.headers.raw if name == b"authorization"]
        reply = await self._send("GET", httpx.URL(path), headers=headers, timeout=10)
        if not reply.is_success:
            raise UnavailableError(f"The {self.name} service answers {reply.status_code}. See its log.")
        return reply.json()

    async def close(self) -> None:
        await self._http.aclose()

    async def _send(self, method: str, url: httpx.URL, **arguments: Any) -> httpx.Response:
        try:
            request = self._http.build_request(method, url, **arguments)
            request.headers.update(request_id_header())
            return await self._http.send(request)
        except httpx.TransportError as error:
            raise UnavailableError(
                f"The {self.name} service does not answer. Start it, or retry soon."
            ) from error
