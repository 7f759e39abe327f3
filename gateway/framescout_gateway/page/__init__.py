"""The web page. `static` is served as it is written: there is no build step."""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from framescout.settings import Settings

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' blob:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)


class _PageFiles(StaticFiles):
    def __init__(self, settings: Settings) -> None:
        super().__init__(directory=Path(__file__).with_name("static"))
        # A video in a bucket is played from there, at an address that only the redirect tells.
        has_buckets = settings.storage_url or any("://" in source for source in settings.sources)
        media = "'self' https: http:" if has_buckets else "'self'"
        self._headers = {
            "Content-Security-Policy": f"{_POLICY}; media-src {media}",
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-cache",  # or after an upgrade a browser could mix old modules with new
        }

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(self._headers)
        return response


def add_page(app: FastAPI, settings: Settings) -> None:
    files = _PageFiles(settings)

    async def index(request: Request) -> Response:
        return await files.get_response("index.html", request.scope)

    app.add_route("/", index, ["GET"])
    app.mount("/page", files)
