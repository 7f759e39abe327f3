"""The HTTP call that the running code serves, if any. It follows the work into `run_in_threadpool`."""

import threading
from contextvars import ContextVar
from dataclasses import dataclass, field

from framescout.errors import AbandonedError

REQUEST_ID_HEADER = "x-request-id"


@dataclass(frozen=True)
class Call:
    id: str
    abandoned: threading.Event = field(default_factory=threading.Event)


current_call: ContextVar[Call | None] = ContextVar("current_call", default=None)


def request_id() -> str | None:
    call = current_call.get()
    return call.id if call else None


def request_id_header() -> dict[str, str]:
    """For a call to another service, so that both log the same id."""
    return {REQUEST_ID_HEADER: call.id} if (call := current_call.get()) else {}


def stop_if_abandoned() -> None:
    """Raise if the caller has hung up. For loops; outside a call, as in a job, it does nothing."""
    if (call := current_call.get()) and call.abandoned.is_set():
        raise AbandonedError("The caller hung up before the answer was ready.")
