"""Runs the three apps in one process, or one of them in its own."""

import logging
import multiprocessing.util
import socket
import tempfile
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI
from filelock import FileLock, Timeout
from pydantic import ValidationError

from framescout.errors import ConflictError, FramescoutError, InvalidRequestError
from framescout.hosts import is_loopback
from framescout.settings import Settings
from framescout.web.problems import invalid
from framescout_gateway.app import create_app as create_gateway
from framescout_gateway.upstream import Upstream

DEFAULT_PORTS = {"all": 8000, "gateway": 8000, "retrieval": 8001, "keyframes": 8002}

logger = logging.getLogger("framescout")


def serve(part: str, port: int | None, *, samples: bool, **overrides: Any) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%H:%M:%S")
    logger.setLevel(logging.INFO)
    try:
        settings = Settings(**{name: value for name, value in overrides.items() if value})
    except ValidationError as error:
        raise InvalidRequestError(f"A FRAMESCOUT_* setting is wrong. {invalid(error.errors())}") from error
    if not settings.api_key and not is_loopback(settings.host):
        raise InvalidRequestError(
            f"To listen on {settings.host}, set FRAMESCOUT_API_KEY. Without a key, use 127.0.0.1."
        )
    if samples and not find_spec("skimage"):
        raise InvalidRequestError(
            "The samples are made from scikit-image's pictures. Install the extra `samples`."
        )

    with ExitStack() as stack:
        listener = stack.enter_context(_listen(settings.host, DEFAULT_PORTS[part] if port is None else port))
        if part in ("all", "retrieval"):
            stack.enter_context(_sole_owner(settings))
        _spool_uploads_in(settings.data_dir)
        app = _create_app(part, settings, stack)
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        url = f"http://{host}:{listener.getsockname()[1]}"
        logger.info("Serving %s at %s", settings.data_dir, url)
        if samples:
            threading.Thread(target=_introduce, args=(url, settings), daemon=True).start()
        config = uvicorn.Config(app, log_level="warning", proxy_headers=False, timeout_graceful_shutdown=10)
        uvicorn.Server(config).run([listener])


def _create_app(part: str, settings: Settings, stack: ExitStack) -> FastAPI:
    if part == "gateway":
        services = (
            Upstream("retrieval", settings.retrieval_url[0]),
            Upstream("keyframes", settings.keyframes_url[0]),
        )
        return create_gateway(settings, *services)

    from framescout.resources import Resources
    from framescout_keyframes.app import create_app as create_keyframes
    from framescout_retrieval.app import create_app as create_retrieval

    resources = stack.enter_context(closing(Resources(settings)))
    if part != "all":
        return create_retrieval(resources) if part == "retrieval" else create_keyframes(resources)
    retrieval, keyframes = create_retrieval(resources), create_keyframes(resources)
    gateway = create_gateway(
        settings, Upstream.in_process("retrieval", retrieval), Upstream.in_process("keyframes", keyframes)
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


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise ConflictError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Pass another --port."
        ) from error
    # Connections inherit it. Without it, a reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def _sole_owner(settings: Settings) -> Iterator[None]:
    try:
        lock = FileLock(settings.data_dir / "server.lock").acquire(blocking=False)
    except Timeout:
        raise ConflictError(
            f"Another server is using {settings.data_dir}. Stop it, or pass another --data-dir."
        ) from None
    with lock:
        yield
