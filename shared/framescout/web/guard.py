"""Who may call, and how much they may send. It stands before the gateway and before each service."""

import hmac
from collections.abc import Iterable

from pydantic import SecretStr
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from framescout.errors import ForbiddenError, TooLargeError, UnauthorizedError
from framescout.hosts import is_loopback
from framescout.settings import Settings
from framescout.web.links import Links

HEALTH_PATHS = ("/healthz", "/readyz")
QUESTION_PATHS = ("/search", "/keyframes", "/ask")  # POSTs that change nothing
MAX_BODY_BYTES = 2**20  # for all but uploads, which go to disk
MAX_IMAGE_BYTES = 32 * 2**20


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings
        self._links = Links(settings)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in HEALTH_PATHS:
            return await self._app(scope, receive, send)
        request = Request(scope)
        if self._settings.api_key:
            self._check_key(request, self._settings.api_key)
        else:
            _check_local(request)

        limit, remedy = self._size_limit(request)
        received = 0

        def check_size(size: int) -> None:
            if size > limit:
                raise TooLargeError(f"The request is larger than {limit:,} bytes. {remedy}.")

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            check_size(received)
            return message

        check_size(int(request.headers.get("content-length", 0)))
        return await self._app(scope, counted, send)

    def _size_limit(self, request: Request) -> tuple[int, str]:
        if not is_upload(request):
            return MAX_BODY_BYTES, "Send files as multipart (curl -F file=@a)"
        if request.scope["path"] == "/search":
            return MAX_IMAGE_BYTES + MAX_BODY_BYTES, "Scale the image down"
        return self._settings.max_upload_bytes, "Add a larger video from a `source`"

    def _check_key(self, request: Request, key: SecretStr) -> None:
        path, is_get = request.scope["path"], request.method in ("GET", "HEAD")
        signed = request.query_params.get("expires", ""), request.query_params.get("signature", "")
        is_page = path == "/" or path.startswith("/page/")  # it holds no data, and asks for the key itself
        if _bears(request, [key]) or (is_get and (is_page or self._links.is_signed(path, *signed))):
            return
        if not _bears(request, self._settings.read_only_keys):
            raise UnauthorizedError("The API key is missing or wrong. Send `Authorization: Bearer <key>`.")
        if not is_get and path not in QUESTION_PATHS:
            raise ForbiddenError("This key is read-only. To change the library, use FRAMESCOUT_API_KEY.")


def is_upload(request: Request) -> bool:
    return request.headers.get("content-type", "").startswith("multipart/form-data")


def _bears(request: Request, keys: Iterable[SecretStr]) -> bool:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and any(
        hmac.compare_digest(given.encode(), key.get_secret_value().encode()) for key in keys
    )


def _check_local(request: Request) -> None:
    """With no key, a page in the user's browser could otherwise drive the server."""
    own_origin = f"http://{request.headers.get('host', '')}"
    is_local = is_loopback(request.url.hostname or "") and request.client and is_loopback(request.client.host)
    same_origin = request.headers.get("origin", own_origin) == own_origin
    is_visit = (request.method, request.scope["path"]) == ("GET", "/")  # a link from any site may lead here
    if not (is_local and same_origin and (is_visit or request.headers.get("sec-fetch-site") != "cross-site")):
        raise ForbiddenError(
            "With no API key, only programs on this machine may call, at localhost. Set FRAMESCOUT_API_KEY."
        )
