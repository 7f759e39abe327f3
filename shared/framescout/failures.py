"""Tells an outage from a bug, whichever library raised it."""

import sqlite3

import sqlalchemy as sa

from framescout.errors import FramescoutError, UnavailableError

# PostgreSQL calls it an internal error when it is read-only, or has ended an idle transaction.
OUTAGES = (UnavailableError, OSError, sa.exc.OperationalError, sa.exc.InternalError, sa.exc.TimeoutError)


def explained(error: Exception) -> FramescoutError:
    """What a user should be told, with no path or secret of the server in it.

    It is an `UnavailableError` if the same work may succeed later.
    """
    if isinstance(error, FramescoutError):
        return error
    if isinstance(error, OUTAGES):
        return UnavailableError(
            f"Storage failed: {_cause(error)}. Check its space, rights and connection, then retry."
        )
    # torch, CTranslate2 and FAISS share no type for it, only CUDA's words.
    if isinstance(error, RuntimeError) and "out of memory" in str(error):
        return UnavailableError(
            "The GPU is out of memory. Retry, and if it lasts, free some or lower FRAMESCOUT_CALLS_AT_ONCE."
        )
    return FramescoutError(
        f"An unexpected {type(error).__name__} stopped the work. The server's log has more."
    )


def is_outage(error: Exception) -> bool:
    return isinstance(explained(error), UnavailableError)


def is_bug(error: Exception) -> bool:
    return type(explained(error)) is FramescoutError


def _cause(outage: Exception) -> object:
    if not isinstance(outage, sa.exc.SQLAlchemyError):
        return getattr(outage, "strerror", None) or outage
    reason = getattr(outage, "orig", None)
    # PostgreSQL's own words name its host and user.
    return reason if isinstance(reason, sqlite3.Error) else "the database is away or too busy"
