"""Runs the three apps in one process, or one of them or a worker in its own."""

import logging
import multiprocessing.util
import socket
import tempfile
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, closing
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import httpx
import uvicorn
from fastapi import FastAPI

from framescout.errors import ConflictError, FramescoutError, InvalidRequestError
from framescout.hosts import is_loopback
from framescout.logs import configure_logging
from framescout.replicas import Replicas
from framescout.settings import Settings
from framescout_cli.opening import read_settings, sole_owner
from framescout_gateway.app import create_app as create_gateway
from framescout_gateway.upstream import Upstream

DEFAULT_PORTS = {"all": 8000, "gateway": 8000, "retrieval": 8001, "keyframes": 8002, "worker": 8003}

logger = logging.getLogger("framescout")


class _Server(uvicorn.Server):
    def __init__(self, app: FastAPI, when_started: Callable[[], None]) -> None:
        super().__init__(
            uvicorn.Config(
                app,
                log_config=None,
                log_level="warning",
                proxy_headers=False,
                timeout_graceful_shutdown=10,
                timeout_keep_alive=75,  # longer than a proxy's, so that it is the one to close
            )
        )
        self._when_started = when_started

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.started:
            self._when_started()


def serve(part: str, port: int | None, *, samples: bool, **overrides: Any) -> None:
    settings = read_settings(**overrides, run_jobs=part == "worker")
    configure_logging(settings)
    if not settings.api_key and not is_loopback(settings.host):
        raise InvalidRequestError(
            f"To listen on {settings.host}, set FRAMESCOUT_API_KEY. Without a key, use 127.0.0.1."
        )
    if samples and not find_spec("skimage"):
        raise InvalidRequestError(
            "The samples are made from scikit-image's pictures. Install the extra `samples`."
        )
    if not settings.database_url and (part == "worker" or not settings.run_jobs):
        raise InvalidRequestError(
            "Workers share their jobs through PostgreSQL. Set FRAMESCOUT_DATABASE_URL, or do without "
            "`serve worker` and FRAMESCOUT_RUN_JOBS: retrieval then runs the jobs itself."
        )

    with ExitStack() as stack:
        bound = stack.enter_context(_bind(settings.host, DEFAULT_PORTS[part] if port is None else port))
        if part in ("all", "retrieval"):
            stack.enter_context(sole_owner(settings))
        _spool_uploads_in(settings.data_dir)
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        url = f"http://{host}:{bound.getsockname()[1]}"

        def announce() -> None:
            logger.info("Serving %s at %s", part if settings.database_url else settings.data_dir, url)
            if samples:
                threading.Thread(target=_introduce, args=(url, settings), daemon=True).start()

        _Server(_create_app(part, settings, stack), announce).run([bound])


def _create_app(part: str, settings: Settings, stack: ExitStack) -> FastAPI:
    if part == "gateway":
        services = (
            Upstream("retrieval", Replicas(settings.retrieval_url)),
            Upstream("keyframes", Replicas(settings.keyframes_url)),
        )
        return create_gateway(settings, *services)

    from framescout.resources import Resources
    from framescout_keyframes.app import create_app as create_keyframes
    from framescout_retrieval.app import create_app as create_retrieval
    from framescout_retrieval.worker import create_app as create_worker

    resources = stack.enter_context(closing(Resources(settings)))
    if part == "worker":
        return create_worker(resources)
    if part == "keyframes":
        return create_keyframes(resources, Replicas(settings.retrieval_url))
    retrieval = create_retrieval(resources)
    if part == "retrieval":
        return retrieval
    keyframes = create_keyframes(resources, httpx.ASGITransport(retrieval))
    gateway = create_gateway(
        settings,
        Upstream("retrieval", httpx.ASGITransport(retrieval)),
        Upstream("keyframes", httpx.ASGITransport(keyframes)),
    )
    own_lifespan = gateway.router.lifespan_context

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with retrieval.router.lifespan_context(retrieval), own_lifespan(app):
            yield

    gateway.router.lifespan_context = lifespan
    return gateway


def _introduce(url: str, settings: Settings) -> None:
    from framescout_cli.samples import introduce

    key = settings.api_key.get_secret_value() if settings.api_key else None
    try:
        introduce(url, key, settings.data_dir / "samples-added")
    except FramescoutError as error:
        logger.warning("The samples are not ready: %s", error)


def _spool_uploads_in(folder: Path) -> None:
    """The system's temporary folder is often small, or held in memory."""
    multiprocessing.util.get_temp_dir()  # stays there: its sockets need a short path
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.tempdir = str(folder.resolve())


def _bind(host: str, port: int) -> socket.socket:
    """Not listening yet, so that callers go to another replica while this one starts, instead of waiting."""
    bound = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    # Connections inherit it. Without it, a reply's body waits 40 ms for its headers to be acknowledged.
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    try:
        bound.bind((host, port))
    except OSError as error:
        bound.close()
        raise ConflictError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Pass another --port."
        ) from error
    return bound
