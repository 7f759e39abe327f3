"""For the commands that open a library themselves, instead of calling a server."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import ValidationError

from framescout.errors import ConflictError, InvalidRequestError
from framescout.objects import remove_drafts
from framescout.settings import Settings
from framescout.web.problems import invalid


def read_settings(**overrides: Any) -> Settings:
    """The environment's settings, but for the overrides that are not empty or false."""
    try:
        return Settings(**{name: value for name, value in overrides.items() if value})
    except ValidationError as error:
        raise InvalidRequestError(f"A FRAMESCOUT_* setting is wrong. {invalid(error.errors())}") from None


@contextmanager
def sole_owner(settings: Settings) -> Iterator[None]:
    """A data folder has one owner at a time. A library in PostgreSQL has any number."""
    if settings.database_url:
        yield
        return
    try:
        lock = FileLock(settings.data_dir / "server.lock").acquire(blocking=False)
    except Timeout:
        raise ConflictError(
            f"Another server is using {settings.data_dir}. Stop it, or pass another --data-dir."
        ) from None
    with lock:
        remove_drafts(settings.data_dir)
        yield


def apart(settings: Settings, data_dir: Path) -> Settings:
    """The user's models, without the library that the settings name."""
    unshared = dict.fromkeys(("database_url", "storage_url", "redis_url", "api_key"))
    return settings.model_copy(update={"data_dir": data_dir, **unshared})
