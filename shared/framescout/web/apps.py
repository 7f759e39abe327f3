"""The shell of every app: guard, problem documents, liveness and metrics."""

import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from framescout.metrics import REQUEST_SECONDS
from framescout.settings import Settings
from framescout.web.guard import Guard
from framescout.web.problems import handle_errors

Lifespan = Callable[[FastAPI], AbstractAsyncContextManager[None]]
Check = Callable[[Request], Awaitable[object]]


def new_app(
    name: str, settings: Settings, lifespan: Lifespan | None = None, dependencies: Sequence[Check] = ()
) -> FastAPI:
    # FastAPI's documentation pages load scripts from the internet, so they are off.
    app = FastAPI(
        title="Framescout",
        version=version("framescout"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
    )
    app.add_middleware(Guard, settings)
    app.add_middleware(_Stopwatch, name)
    handle_errors(app)

    @app.get("/healthz")
    async def healthz() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/readyz")
    async def readyz(request: Request) -> dict[str, str]:
        """An app listens only once it has started, so only what it depends on can be missing."""
        for check in dependencies:
            await check(request)
        return {"status": "ok"}

    @app.get("/metrics")
    async def metrics() -> Response:
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    return app


class _Stopwatch:
    def __init__(self, app: ASGIApp, name: str) -> None:
        self._app, self._name = app, name

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()

        async def timed(message: Message) -> None:
            if message["type"] == "http.response.start":
                histogram = REQUEST_SECONDS.labels(self._name, scope["method"], message["status"])
                histogram.observe(time.perf_counter() - started)
            await send(message)

        await self._app(scope, receive, timed)
