"""A whole library as one ZIP file, laid out like a data folder: catalog.sqlite, uploads/ and objects/."""

import shutil
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO

import sqlalchemy as sa

from framescout.catalog import tables, videos
from framescout.catalog.copying import copy_catalog
from framescout.catalog.database import Database, insert_missing
from framescout.catalog.engines import SQLITE_FILE
from framescout.errors import ConflictError, InvalidRequestError
from framescout.objects import SNAPSHOTS, Objects
from framescout.settings import Settings
from framescout.shared_cache import open_shared_cache
from framescout.storage import CHUNK_BYTES, Storage

_UPLOADS, _OBJECTS = "uploads/", "objects/"
_CONTENTS = "contents.txt"  # the names of the entries that count; others were deleted during the backup

Opener = Callable[[], IO[bytes]]


@dataclass(frozen=True)
class Summary:
    videos: int
    lost_uploads: list[str]
    """The keys of files that the catalog names and that were not there."""


def back_up(settings: Settings, out: IO[bytes]) -> Summary:
    """The library as it was at one moment, although it may be changing. `out` need not be seekable."""
    if not settings.database_url and not (settings.data_dir / SQLITE_FILE).is_file():
        raise InvalidRequestError(f"There is no library in {settings.data_dir}. Name one with --data-dir.")
    files_of = partial(_files, Storage(settings), Objects(settings))
    with (
        closing(Database(settings, upgrade=False)) as database,
        _scratch(settings) as scratch,
        zipfile.ZipFile(out, "w") as archive,
    ):
        copier = _Copier(archive)
        # Most files are copied first, so that the catalog's one view is not held open for hours.
        with database.reading() as catalog:
            files = files_of(catalog)
        absent = copier.copy(files)
        while True:
            with database.reading() as catalog, closing(Database(scratch)) as copy:
                files = files_of(catalog)
                absent, absent_before = copier.copy(files), absent
                if absent <= absent_before:  # else a file was deleted after this view began
                    with copy.writing() as target:
                        target.exec_driver_sql("PRAGMA secure_delete=ON")
                        copy_catalog(catalog, target)
                        _delete_one_offs(target)
                    summary = _summary(catalog, set(files) - absent)
                    break
        archive.write(scratch.data_dir / SQLITE_FILE, SQLITE_FILE)
        archive.writestr(_CONTENTS, "\n".join(sorted(set(files) - absent)))
        return summary


def restore(settings: Settings, backup: IO[bytes]) -> Summary:
    """The catalog comes last and in one transaction, so a restore that fails can simply be run again."""
    storage, objects = Storage(settings), Objects(settings)
    with _opened(backup) as archive, _scratch(settings) as scratch, closing(Database(settings)) as database:
        with database.reading() as catalog:
            _require_empty(catalog)
        archive.extract(SQLITE_FILE, scratch.data_dir)
        # Opening it migrates the catalog of an older release, and refuses that of a newer one.
        with closing(Database(scratch)) as saved, saved.reading() as source:
            names = archive.read(_CONTENTS).decode().splitlines()
            for key in objects.keys(SNAPSHOTS):
                objects.delete(key)
            for name in names:
                _restore_file(archive, name, storage, objects)
            with database.writing() as target:
                _require_empty(target)
                _delete_one_offs(target)
                loose = target.execute(tables.loose_uploads.select()).all()
                copy_catalog(source, target)
                unowned = [row._asdict() for row in loose if _UPLOADS + row.key not in names]
                insert_missing(target, tables.loose_uploads, unowned)  # or nothing would remove their files
            for name in names:  # again, since a running server clears away indexers that no catalog names
                if name.startswith(_OBJECTS):
                    _restore_file(archive, name, storage, objects)
            with closing(open_shared_cache(settings)) as cache:
                cache.clear()
            return _summary(source, set(names))


class _Copier:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._copied: set[str] = set()

    def copy(self, files: dict[str, Opener]) -> set[str]:
        """Copies those that it has not copied yet, and returns the names of those that are not there."""
        for name in files.keys() - self._copied:
            with suppress(FileNotFoundError), files[name]() as data:
                first = data.read(CHUNK_BYTES)  # before the entry is begun: a bucket's file opens lazily
                with self._archive.open(name, "w", force_zip64=True) as entry:
                    entry.write(first)
                    shutil.copyfileobj(data, entry, CHUNK_BYTES)
                self._copied.add(name)
        return files.keys() - self._copied


def _files(storage: Storage, objects: Objects, catalog: sa.Connection) -> dict[str, Opener]:
    def open_object(key: str) -> IO[bytes]:
        return BytesIO(objects.get(key))

    files: dict[str, Opener] = {
        _UPLOADS + key: storage.upload(key, size).open for key, size in _uploads(catalog).items()
    }
    kept = (key for key in objects.keys() if not key.startswith(f"{SNAPSHOTS}/"))  # noqa: SIM118
    return files | {_OBJECTS + key: partial(open_object, key) for key in kept}


def _uploads(catalog: sa.Connection) -> dict[str, int]:
    key = tables.videos.c.upload_key
    query = sa.select(key, tables.contents.c.size_bytes).join_from(tables.videos, tables.contents)
    rows = catalog.execute(query.where(key.is_not(None), videos.IN_LIBRARY))
    return {row.upload_key: row.size_bytes for row in rows}


def _delete_one_offs(catalog: sa.Connection) -> None:
    for video in videos.select(catalog, ~videos.IN_LIBRARY):
        videos.delete(catalog, video)


def _summary(catalog: sa.Connection, names: set[str]) -> Summary:
    lost = sorted(key for key in _uploads(catalog) if _UPLOADS + key not in names)
    return Summary(videos.count(catalog, videos.IN_LIBRARY), lost)


def _restore_file(archive: zipfile.ZipFile, name: str, storage: Storage, objects: Objects) -> None:
    folder, _, key = name.partition("/")
    if not key or key.startswith("/") or ".." in PurePosixPath(key).parts or "\\" in key:
        raise zipfile.BadZipFile(f"{name!r} leads out of the library")
    if f"{folder}/" == _OBJECTS:
        objects.put(key, archive.read(name))
    else:
        with archive.open(name) as data:
            storage.put_upload(key, data)


def _require_empty(catalog: sa.Connection) -> None:
    if count := videos.count(catalog, videos.IN_LIBRARY):
        raise ConflictError(
            f"This library is not empty (videos: {count}), and a restore would overwrite it. "
            "Restore into a new data folder or database."
        )


@contextmanager
def _opened(backup: IO[bytes]) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(backup) as archive:
            if not {SQLITE_FILE, _CONTENTS} <= set(archive.namelist()):
                raise zipfile.BadZipFile("it has no catalog")
            yield archive
    except zipfile.BadZipFile as error:
        raise InvalidRequestError(
            f"This is no whole backup: {error}. Use another file that `framescout backup` wrote."
        ) from error


@contextmanager
def _scratch(settings: Settings) -> Iterator[Settings]:
    """Settings for a catalog in a temporary folder. The system's own is often small."""
    settings.data_dir.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=settings.data_dir) as folder:
        yield settings.model_copy(update={"data_dir": Path(folder), "database_url": None})
