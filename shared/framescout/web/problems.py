"""Every failure as an RFC 9457 problem document."""

import json
import logging
from collections.abc import Iterable, Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from framescout.calls import request_id
from framescout.errors import AbandonedError, FramescoutError, InvalidRequestError
from framescout.failures import explained
from framescout.schemas.common import Problem

logger = logging.getLogger(__name__)

PROBLEM_MEDIA_TYPE = "application/problem+json"
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "2"}, 503: {"Retry-After": "10"}}


def handle_errors(app: FastAPI) -> None:
    """FastAPI answers these two in a form of its own. All others rise to the middleware `Calls`."""

    async def respond(_: Request, error: Exception) -> Response:
        return failure_response(error)

    for kind in (RequestValidationError, HTTPException):
        app.add_exception_handler(kind, respond)


def failure_response(error: Exception) -> Response:
    """The answer to a call that raised `error`. What the operator has to mend is logged too."""
    if isinstance(error, HTTPException):
        title = HTTPStatus(error.status_code).phrase
        return _problem(error.status_code, "about:blank", title, error.detail, error.headers)
    told = _told(error)
    if told.status == HTTPStatus.SERVICE_UNAVAILABLE:
        logger.warning("%s", getattr(error, "orig", error))
    elif told.status == HTTPStatus.INTERNAL_SERVER_ERROR:
        logger.error("%s", told, exc_info=error)
    return _problem(told.status, told.problem_type(), told.title, str(told), _HEADERS.get(told.status))


def _told(error: Exception) -> FramescoutError:
    if isinstance(error, ClientDisconnect):
        return AbandonedError("The request was cut off. Send it again.")
    if isinstance(error, RequestValidationError):
        return invalid(error.errors())
    return explained(error)


def invalid(errors: Iterable[Mapping[str, Any]]) -> InvalidRequestError:
    """Pydantic's findings, each with the field that it is about."""

    def line(error: Mapping[str, Any]) -> str:
        field = ".".join(str(part) for part in error["loc"] if part != "body") or "the body"
        return f"{field[:200]}: {error['msg'].removeprefix('Value error, ')}"

    return InvalidRequestError("; ".join(map(line, list(errors)[:8])) + ".")


def _problem(status: int, kind: str, title: str, detail: str, headers: Mapping[str, str] | None) -> Response:
    problem = Problem(type=kind, title=title, status=status, detail=detail, request_id=request_id() or "")
    return Response(json.dumps(vars(problem)), status, headers, media_type=PROBLEM_MEDIA_TYPE)
