import io
import sqlite3
from contextlib import closing

import pytest

from framescout.backups import back_up
from framescout.catalog.database import Database
from framescout.errors import ConflictError
from framescout.settings import Settings


def test_a_backup_does_not_upgrade_the_library_that_it_is_to_save(tmp_path):
    Database(Settings(data_dir=tmp_path)).close()
    with closing(sqlite3.connect(tmp_path / "catalog.sqlite")) as catalog, catalog:
        catalog.execute("UPDATE alembic_version SET version_num = '0001'")
    with pytest.raises(ConflictError, match="older Framescout"):
        back_up(Settings(data_dir=tmp_path), io.BytesIO())
