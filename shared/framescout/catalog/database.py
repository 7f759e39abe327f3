"""Connections, transactions and migrations."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from filelock import FileLock
from sqlalchemy.dialects.sqlite import insert

from framescout.catalog.tables import library
from framescout.errors import ConflictError, NotFoundError
from framescout.settings import Settings


class Database:
    def __init__(self, settings: Settings) -> None:
        data_dir = settings.data_dir
        data_dir.mkdir(parents=True, exist_ok=True)
        url = sa.URL.create("sqlite", database=str(data_dir / "catalog.sqlite"))
        self._engine = sa.create_engine(url, connect_args={"timeout": 60}, max_overflow=-1)
        sa.event.listen(self._engine, "connect", _configure)
        # The driver's own transactions leave out reads and schema changes.
        sa.event.listen(self._engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))
        with FileLock(data_dir / "migration.lock"), self._engine.begin() as connection:
            _migrate(connection)

    def reading(self) -> AbstractContextManager[sa.Connection]:
        """One consistent view of the catalog."""
        return self._engine.connect()

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """A transaction that no other write overlaps."""
        try:
            with self._engine.begin() as connection:
                connection.execute(library.update().values(version=library.c.version + 1))
                yield connection
        except sa.exc.IntegrityError as error:
            if "FOREIGN KEY" not in str(error.orig):
                raise
            raise NotFoundError("The video or its subtitles were deleted meanwhile.") from error

    def close(self) -> None:
        self._engine.dispose()


def insert_missing(connection: sa.Connection, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """For rows that are keyed by what they hold, so that whoever wrote one first wrote the same."""
    if rows:
        connection.execute(insert(table).on_conflict_do_nothing(), rows)


def _configure(connection: Any, _: object) -> None:
    connection.isolation_level = None
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _migrate(connection: sa.Connection) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "framescout.catalog:migrations")
    try:
        command.upgrade(config, "head")
    except CommandError as error:
        raise ConflictError(
            f"A newer Framescout wrote this data folder ({error}). Upgrade to open it."
        ) from error
