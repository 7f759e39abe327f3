"""The shell of every app: request ids, guard, queues, problem documents, liveness and metrics."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.responses import PlainTextResponse

from framescout.schemas.common import Problem
from framescout.settings import Settings
from framescout.web.calls import Calls
from framescout.web.guard import Guard
from framescout.web.problems import PROBLEM_MEDIA_TYPE, handle_errors
from framescout.web.queues import Queues

Lifespan = Callable[[FastAPI], AbstractAsyncContextManager[None]]
Check = Callable[[Request], Awaitable[object]]

_PROBLEM = {PROBLEM_MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
_FAILURES: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "Refused. After a 429, wait as `Retry-After` says.", "content": _PROBLEM},
    "5XX": {"description": "Failed. After a 503, wait as `Retry-After` says.", "content": _PROBLEM},
}


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """Adds what the middleware does, which FastAPI cannot see."""
        document = super().openapi()
        components = document.setdefault("components", {})
        components.setdefault("schemas", {})["Problem"] = Problem.model_json_schema()
        components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"key": []}, {}]  # a server on loopback may have no key
        return document


def new_app(
    name: str, settings: Settings, lifespan: Lifespan | None = None, dependencies: Sequence[Check] = ()
) -> FastAPI:
    # FastAPI's documentation pages load scripts from the internet, so they are off.
    app = _App(
        title="Framescout",
        version=version("framescout"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        responses=_FAILURES,
    )
    app.add_middleware(Queues, settings, is_gateway=name == "gateway")
    app.add_middleware(Guard, settings)
    app.add_middleware(Calls, name)
    handle_errors(app)

    @app.get("/healthz", openapi_extra={"security": []})
    async def healthz() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/readyz", openapi_extra={"security": []})
    async def readyz(request: Request) -> dict[str, str]:
        """An app listens only once it has started, so only what it depends on can be missing."""
        for check in dependencies:
            await check(request)
        return {"status": "ok"}

    @app.get("/metrics", response_class=PlainTextResponse)
    def metrics() -> Response:
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    return app
