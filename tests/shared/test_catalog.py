import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from framescout.cache import Cache
from framescout.catalog.database import Database
from framescout.catalog.tables import schema
from framescout.errors import ConflictError
from framescout.settings import Settings


def test_the_migrations_build_the_schema_that_the_code_uses(tmp_path):
    for _ in range(2):
        with closing(Database(Settings(data_dir=tmp_path))) as database, database.reading() as catalog:
            assert compare_metadata(MigrationContext.configure(catalog), schema) == []


def test_a_catalog_from_a_newer_release_is_refused(tmp_path):
    Database(Settings(data_dir=tmp_path)).close()
    with closing(sqlite3.connect(tmp_path / "catalog.sqlite")) as catalog, catalog:
        catalog.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(ConflictError, match="newer Framescout"):
        Database(Settings(data_dir=tmp_path))


def test_the_cache_keeps_what_was_used_last_within_its_size():
    cache = Cache(max_bytes=10)
    for key in "abac":
        cache.get((key,), lambda: "old", 5)
    assert [cache.get((key,), lambda: "new", 11) for key in "abc"] == ["old", "new", "old"]
