"""Which service answers which call, and the few that the gateway answers itself."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from functools import partial
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse

from framescout.catalog import videos
from framescout.catalog.database import Database
from framescout.settings import Settings
from framescout.storage import Storage
from framescout.web.apps import new_app
from framescout_gateway.examples import with_examples
from framescout_gateway.files import file_response
from framescout_gateway.lookup import add_lookup
from framescout_gateway.page import add_page
from framescout_gateway.upstream import Upstream


def create_app(settings: Settings, retrieval: Upstream, keyframes: Upstream) -> FastAPI:
    database, storage = Database(settings), Storage(settings)
    services = (retrieval, keyframes)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with closing(database):
            yield
            for service in services:
                await service.close()

    app = new_app(
        "gateway", settings, lifespan, [partial(service.get_json, "/readyz") for service in services]
    )

    @app.get("/videos/{video_id}/file", response_class=Response)
    def file(video_id: str, request: Request) -> Response:
        """The video's own bytes, with ranges, for a player."""
        with database.reading() as catalog:
            video = videos.get(catalog, video_id, one_offs=True)
        return file_response(request, video, storage.locate(video))

    async def openapi(request: Request) -> Response:
        parts = [await service.get_json("/openapi.json", request) for service in services]
        return JSONResponse(with_examples(_merged([*parts, app.openapi()])))

    app.router.routes = [
        route for route in app.router.routes if getattr(route, "path", "") != "/openapi.json"
    ]
    app.add_route("/openapi.json", openapi)
    app.add_route("/videos", retrieval.forward, ["GET", "POST"])
    app.add_route("/videos/{video_id}", retrieval.forward, ["GET", "PATCH", "DELETE"])
    app.add_route("/search", retrieval.forward, ["POST"])
    app.add_route("/vectors", retrieval.forward, ["POST"])
    app.add_route("/train", retrieval.forward, ["GET", "POST", "DELETE"])
    app.add_route("/ask", keyframes.forward, ["POST"])
    app.add_route("/keyframes", keyframes.forward, ["POST"])
    app.add_route("/videos/{video_id}/frames/{frame_index}.jpg", keyframes.forward, ["GET"])
    add_lookup(app, settings, database, storage)
    add_page(app)
    return app


def _merged(documents: list[dict[str, Any]]) -> dict[str, Any]:
    """One OpenAPI document with the calls and components of all. Where they differ, the last one counts."""
    paths: dict[str, dict[str, Any]] = {}
    components: dict[str, dict[str, Any]] = {}
    for document in documents:
        for merged, section in ((paths, "paths"), (components, "components")):
            for name, entries in document[section].items():
                merged.setdefault(name, {}).update(entries)
    return {**documents[-1], "paths": paths, "components": components}
