"""Every failure as an RFC 9457 problem document."""

import json
import logging
from collections.abc import Iterable, Mapping
from http import HTTPStatus
from typing import Any

import sqlalchemy as sa
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from framescout.errors import FramescoutError, InvalidRequestError, UnavailableError

logger = logging.getLogger(__name__)

OUTAGES = (UnavailableError, OSError, sa.exc.OperationalError)
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "10"}}


def handle_errors(app: FastAPI) -> None:
    for kind in (
        FramescoutError,
        RequestValidationError,
        HTTPException,
        ClientDisconnect,
        *OUTAGES,
        Exception,
    ):
        app.add_exception_handler(kind, _respond)


def error_response(error: FramescoutError) -> Response:
    return _problem(error.status, error.problem_type(), error.title, str(error), _HEADERS.get(error.status))


def explained(error: Exception) -> FramescoutError:
    """What a user should be told, with no path or secret of the server in it."""
    if isinstance(error, FramescoutError):
        return error
    if isinstance(error, OUTAGES):
        cause = getattr(error, "orig", None) or getattr(error, "strerror", None) or error
        return UnavailableError(
            f"Storage failed: {cause}. Check its space, rights and connection, then retry."
        )
    return FramescoutError(
        f"An unexpected {type(error).__name__} stopped the work. The server's log has more."
    )


def invalid(errors: Iterable[Mapping[str, Any]]) -> InvalidRequestError:
    """Pydantic's findings, each with the field that it is about."""

    def line(error: Mapping[str, Any]) -> str:
        field = ".".join(str(part) for part in error["loc"] if part != "body") or "the body"
        return f"{field}: {error['msg'].removeprefix('Value error, ')}"

    return InvalidRequestError("; ".join(map(line, list(errors)[:8])) + ".")


async def _respond(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        title = HTTPStatus(error.status_code).phrase
        return _problem(error.status_code, "about:blank", title, error.detail, error.headers)
    if isinstance(error, ClientDisconnect):
        return error_response(InvalidRequestError("The request was cut off. Send it again."))
    if isinstance(error, RequestValidationError):
        return error_response(invalid(error.errors()))
    if isinstance(error, OUTAGES):
        logger.warning("%s", error)
    return error_response(explained(error))


def _problem(status: int, kind: str, title: str, detail: str, headers: Mapping[str, str] | None) -> Response:
    body = json.dumps({"type": kind, "title": title, "status": status, "detail": detail})
    return Response(body, status, headers, media_type="application/problem+json")
