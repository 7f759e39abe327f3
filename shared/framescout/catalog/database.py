"""Connections, transactions and migrations, on SQLite or PostgreSQL."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from alembic.util import CommandError
from sqlalchemy.dialects import postgresql, sqlite

from framescout.catalog.engines import open_engines
from framescout.catalog.tables import library
from framescout.errors import ConflictError, NotFoundError
from framescout.settings import Settings


class Database:
    def __init__(self, settings: Settings, *, upgrade: bool = True) -> None:
        self._engines = open_engines(settings)
        try:
            with self._engines.migrating() as connection:
                _migrate(connection, upgrade)
        except BaseException:
            self.close()
            raise

    def reading(self) -> AbstractContextManager[sa.Connection]:
        """One consistent view of the catalog. Connections are few, so open no second one inside it."""
        return self._engines.reader.connect()

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """A transaction that no other write overlaps, in any process."""
        try:
            with self._engines.writer.begin() as connection:
                connection.execute(library.update().values(version=library.c.version + 1))
                yield connection
        except sa.exc.IntegrityError as error:
            if not self._engines.lacks_parent_row(error.orig):
                raise
            raise NotFoundError("The video or its subtitles were deleted meanwhile.") from error

    def close(self) -> None:
        self._engines.reader.dispose()
        self._engines.writer.dispose()


def insert_missing(connection: sa.Connection, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """For rows that are keyed by what they hold, so that whoever wrote one first wrote the same."""
    if rows:
        insert = sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)
        connection.execute(insert.on_conflict_do_nothing(), rows)


def _migrate(connection: sa.Connection, upgrade: bool) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "framescout.catalog:migrations")
    revision, head = (
        MigrationContext.configure(connection).get_current_revision(),
        ScriptDirectory.from_config(config).get_current_head(),
    )
    if not upgrade and revision and revision < str(head):
        raise ConflictError(
            "An older Framescout wrote this library, and could not open it once it was upgraded. "
            "Use that release, or run `framescout migrate` first."
        )
    try:
        command.upgrade(config, "head")
    except CommandError as error:
        raise ConflictError(
            f"A newer Framescout wrote this library ({error}). Upgrade to open it."
        ) from error


def written_out(numbers: Iterable[int]) -> sa.BindParameter[Any]:
    """For `in_`, with more numbers than a statement may have parameters."""
    return sa.bindparam(
        "numbers", list(map(int, numbers)), sa.BigInteger(), literal_execute=True, expanding=True
    )
