"""Copying a whole catalog, from either kind of database to either. It knows no table by name."""

import sqlalchemy as sa

from framescout.catalog.tables import schema

_BATCH_ROWS = 200  # a row may be megabytes


def copy_catalog(source: sa.Connection, target: sa.Connection) -> None:
    """Replace all that `target` holds. Both must be at today's migration."""
    for table in reversed(schema.sorted_tables):
        target.execute(table.delete())
    for table in schema.sorted_tables:
        insert = sa.table(table.name, *map(_keeping_nulls, table.c)).insert()
        rows = source.execute(table.select().execution_options(yield_per=_BATCH_ROWS))
        for batch in rows.mappings().partitions():
            target.execute(insert, [dict(row) for row in batch])
        if table.autoincrement_column is not None:
            _set_last_id(target, table.autoincrement_column, _last_id(source, table.autoincrement_column))


def _keeping_nulls(column: sa.Column[object]) -> sa.ColumnClause[object]:
    """SQLAlchemy would write NULL back as JSON's null."""
    is_json = isinstance(column.type, sa.JSON)
    return sa.column(column.name, sa.JSON(none_as_null=bool(column.nullable)) if is_json else column.type)


_SQLITE_SEQUENCE = sa.table("sqlite_sequence", sa.column("name"), sa.column("seq"))


def _last_id(connection: sa.Connection, key: sa.Column[int]) -> int:
    """The highest id ever given out. Its row may be gone, yet a trained indexer may still name it."""
    counted = None
    if connection.dialect.name == "postgresql":
        counted = connection.scalar(sa.select(sa.func.pg_sequence_last_value(_postgres_sequence(key))))
    elif _has_sqlite_sequence(key):
        counted = connection.scalar(sa.select(_SQLITE_SEQUENCE.c.seq).filter_by(name=key.table.name))
    return max(counted or 0, connection.scalar(sa.select(sa.func.max(key))) or 0)


def _set_last_id(connection: sa.Connection, key: sa.Column[int], last: int) -> None:
    if connection.dialect.name == "postgresql":
        connection.execute(sa.select(sa.func.setval(_postgres_sequence(key), max(last, 1), last > 0)))
    elif _has_sqlite_sequence(key):
        connection.execute(_SQLITE_SEQUENCE.delete().filter_by(name=key.table.name))
        connection.execute(_SQLITE_SEQUENCE.insert().values(name=key.table.name, seq=last))


def _postgres_sequence(key: sa.Column[int]) -> sa.ColumnElement[str]:
    return sa.func.pg_get_serial_sequence(key.table.name, key.name)


def _has_sqlite_sequence(key: sa.Column[int]) -> bool:
    return bool(key.table.dialect_options["sqlite"]["autoincrement"])
