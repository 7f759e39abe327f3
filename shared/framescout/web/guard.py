"""Who may call, and how much they may send. It stands before the gateway and before each service."""

import hmac

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from framescout.errors import ForbiddenError, FramescoutError, TooLargeError, UnauthorizedError
from framescout.hosts import is_loopback
from framescout.settings import Settings
from framescout.web.links import Links
from framescout.web.problems import error_response

HEALTH_PATHS = ("/healthz", "/readyz")
MAX_BODY_BYTES = 2**20  # for all but uploads, which go to disk


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings
        self._links = Links(settings)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in HEALTH_PATHS:
            return await self._app(scope, receive, send)
        request = Request(scope)
        is_upload = request.headers.get("content-type", "").startswith("multipart/form-data")
        limit = (
            self._settings.max_upload_bytes if is_upload and scope["path"] != "/search" else MAX_BODY_BYTES
        )
        remedy = (
            "Add a larger video from a `source`" if is_upload else "Send files as multipart (curl -F file=@a)"
        )
        too_large = f"The request is larger than {limit:,} bytes. {remedy}."
        refusal = self._refusal(request)
        if not refusal and int(request.headers.get("content-length", 0)) > limit:
            refusal = TooLargeError(too_large)
        if refusal:
            return await error_response(refusal)(scope, receive, send)

        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(413, too_large)  # the one kind that FastAPI's body parsing lets through
            return message

        return await self._app(scope, counted, send)

    def _refusal(self, request: Request) -> FramescoutError | None:
        if key := self._settings.api_key:
            scheme, _, given = request.headers.get("authorization", "").partition(" ")
            if scheme.lower() == "bearer" and hmac.compare_digest(
                given.encode(), key.get_secret_value().encode()
            ):
                return None
            signed = request.query_params.get("expires", ""), request.query_params.get("signature", "")
            if request.method in ("GET", "HEAD") and self._links.is_signed(request.scope["path"], *signed):
                return None
            return UnauthorizedError("The API key is missing or wrong. Send `Authorization: Bearer <key>`.")

        # With no key, a page in the user's browser could otherwise drive the server.
        host = request.headers.get("host", "")
        is_local = is_loopback(request.url.hostname or "") and bool(
            request.client and is_loopback(request.client.host)
        )
        same_origin = request.headers.get("origin", f"http://{host}") == f"http://{host}"
        if is_local and same_origin and request.headers.get("sec-fetch-site") != "cross-site":
            return None
        return ForbiddenError(
            "With no API key, only programs on this machine may call, at localhost. Set FRAMESCOUT_API_KEY."
        )
