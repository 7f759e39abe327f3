"""What SQLite and PostgreSQL each need in order to keep the promises of `Database`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock
from psycopg.types.string import StrDumperUnknown
from pydantic import SecretStr

from framescout.errors import UnavailableError
from framescout.settings import Settings

SQLITE_FILE = "catalog.sqlite"
# A server that has vanished is noticed in half a minute, not after TCP's own hours.
POSTGRES_OPTIONS = {"connect_timeout": 10, "keepalives_idle": 10, "tcp_user_timeout": 30_000}

_TURN_WAIT_S = 60
_MIGRATION_LOCK = int.from_bytes(b"framesct")


class SqliteEngines:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._migration_lock = FileLock(folder / "migration.lock")
        url = sa.URL.create("sqlite", database=str(folder / SQLITE_FILE))
        engine = sa.create_engine(url, connect_args={"timeout": _TURN_WAIT_S}, max_overflow=-1)
        sa.event.listen(engine, "connect", self._configure)
        # The driver's own transactions leave out reads and schema changes.
        sa.event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))
        self.reader = self.writer = engine

    @contextmanager
    def migrating(self) -> Iterator[sa.Connection]:
        with self._migration_lock, self.writer.begin() as connection:
            yield connection

    @staticmethod
    def lacks_parent_row(error: Any) -> bool:
        return bool(error.sqlite_errorname == "SQLITE_CONSTRAINT_FOREIGNKEY")

    @staticmethod
    def _configure(connection: Any, _: object) -> None:
        connection.isolation_level = None
        for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
            connection.execute(f"PRAGMA {pragma}")


class PostgresEngines:
    def __init__(self, url: sa.URL, connections: int) -> None:
        self.reader = self._engine(url, "REPEATABLE READ", connections - 1)
        # Writers take turns anyway. With one connection, those that wait leave the others to readers.
        self.writer = self._engine(url, "READ COMMITTED", 1)
        # A writer that freezes or vanishes must not keep its turn.
        limit = f"SET LOCAL idle_in_transaction_session_timeout = '{_TURN_WAIT_S // 2}s'"
        sa.event.listen(self.writer, "begin", lambda connection: connection.exec_driver_sql(limit))

    @contextmanager
    def migrating(self) -> Iterator[sa.Connection]:
        try:
            connection = self.writer.connect()
        except sa.exc.OperationalError as error:
            cause = str(error.orig).partition("\n")[0]
            raise UnavailableError(
                f"PostgreSQL cannot be used: {cause}. Check FRAMESCOUT_DATABASE_URL, and that it is up."
            ) from error
        with connection, connection.begin():
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            yield connection

    @staticmethod
    def lacks_parent_row(error: Any) -> bool:
        return bool(error.sqlstate == "23503")

    @staticmethod
    def _engine(url: sa.URL, isolation: str, connections: int) -> sa.Engine:
        engine = sa.create_engine(
            url,
            isolation_level=isolation,
            pool_size=connections,
            max_overflow=0,
            pool_timeout=_TURN_WAIT_S,
            pool_pre_ping=True,
            connect_args={**POSTGRES_OPTIONS, "application_name": "framescout", "client_encoding": "utf8"},
        )
        sa.event.listen(engine, "connect", lambda raw, _: raw.adapters.register_dumper(str, _WithoutNul))
        return engine


class _WithoutNul(StrDumperUnknown):
    """PostgreSQL's text cannot hold NUL. Unlike a refusal, this lets an id that has one be not found."""

    def dump(self, obj: str) -> Any:
        return super().dump(obj.replace("\0", "\N{REPLACEMENT CHARACTER}"))


def open_engines(settings: Settings) -> SqliteEngines | PostgresEngines:
    if settings.database_url:
        return PostgresEngines(postgres_url(settings.database_url), settings.database_connections)
    return SqliteEngines(settings.data_dir)


def postgres_url(secret: SecretStr) -> sa.URL:
    return sa.make_url(secret.get_secret_value()).set(drivername="postgresql+psycopg")
