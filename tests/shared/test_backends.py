"""What every back end promises. Here on the embedded ones; tests/stack runs the same on the real ones."""

import io
import itertools
import random
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from fastapi import FastAPI, Request
from fastapi.testclient import TestClient

from benchmarks.servers import wait_until
from framescout.backups import back_up, restore
from framescout.catalog import tables, videos
from framescout.catalog.database import Database, insert_missing
from framescout.catalog.records import Track
from framescout.errors import ConflictError, InvalidRequestError, NotFoundError
from framescout.objects import SNAPSHOTS, Objects
from framescout.passages import ALONE, passage_vectors
from framescout.settings import Settings
from framescout.shared_cache import open_shared_cache
from framescout.storage import Storage
from framescout.subtitles.cues import Cue
from framescout_gateway.files import file_response
from framescout_retrieval.ingest.engine import Engine, Queue

METADATA = {"z": 1, "a": [2**70, 0.1, None, "nul \0, 日本語"]}


def add_video(library, name, data=b"bytes"):
    """Its id, its content's and its upload's key are all `name`."""
    library.storage.put_upload(name, io.BytesIO(data))
    content = {"id": name, "size_bytes": len(data), "media_type": "video/mp4", "duration_s": 0.1 + 0.2}
    content |= {"frame_count": 1, "width": 2, "height": 2, "has_audio": False, "timeline": b"\0\xff"}
    video = {"id": name, "name": name, "content_id": name, "upload_key": name, "subtitles": "none"}
    video |= {"metadata": METADATA, "notices": [], "status": "stored", "progress": 0, "created_at": 1.5}
    with library.database.writing() as catalog:
        insert_missing(catalog, tables.contents, [content])
        catalog.execute(tables.videos.insert(), video)


def delete_video(library, name):
    with library.database.writing() as catalog:
        videos.delete(catalog, videos.get(catalog, name))
    library.storage.delete_upload(name)


def add_moment(library, name):
    row = {"content_id": name, "model": "m", "start_s": 0, "stretches": b"", "vectors": b"\1"}
    with library.database.writing() as catalog:
        return catalog.scalar(tables.moments.insert().returning(tables.moments.c.id), row)


def all_rows(library):
    with library.database.reading() as catalog:
        return {
            table.name: sorted(map(repr, catalog.execute(table.select())))
            for table in tables.schema.sorted_tables
        }


def read_upload(library, name):
    with library.database.reading() as catalog:
        video = videos.get(catalog, name)
    with library.storage.locate(video).open() as data:
        return data.read()


class Pipe(io.RawIOBase):
    """Cannot seek. Calls `meanwhile` when it is first written to."""

    def __init__(self, meanwhile=None):
        self.data, self._meanwhile = io.BytesIO(), meanwhile

    def write(self, piece):
        meanwhile, self._meanwhile = self._meanwhile, None
        if meanwhile:
            meanwhile()
        return self.data.write(piece)


def backup_of(library, meanwhile=None):
    pipe = Pipe(meanwhile)
    assert back_up(library.settings, pipe).lost_uploads == []
    return pipe.data


@pytest.fixture
def new_library(tmp_path):
    folders = (tmp_path / f"library-{n}" for n in itertools.count())
    return lambda: Settings(data_dir=next(folders))


class Contract:
    @pytest.fixture
    def opened(self, request):
        def open_library(settings):
            database, cache = Database(settings), open_shared_cache(settings)
            request.addfinalizer(database.close)
            request.addfinalizer(cache.close)
            stores = {"storage": Storage(settings), "objects": Objects(settings)}
            return SimpleNamespace(settings=settings, database=database, shared_cache=cache, **stores)

        return open_library

    @pytest.fixture
    def library(self, opened, new_library):
        return opened(new_library())


class TestCatalog(Contract):
    def test_replicas_that_start_together_build_the_schema_once(self, new_library):
        settings = new_library()
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda _: Database(settings).close(), range(4)))
        with closing(Database(settings)) as database, database.reading() as catalog:
            assert compare_metadata(MigrationContext.configure(catalog), tables.schema) == []
            assert len(catalog.execute(tables.library.select()).all()) == 1

    def test_a_catalog_from_a_newer_release_is_refused(self, library):
        with library.database.writing() as catalog:
            catalog.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
        with pytest.raises(ConflictError, match="newer Framescout"):
            Database(library.settings)

    def test_values_come_back_as_they_went_in(self, library):
        add_video(library, "a")
        with library.database.reading() as catalog:
            video = videos.get(catalog, "a")
        assert list(video.metadata.items()) == list(METADATA.items())
        assert (video.duration_s, video.has_audio) == (0.1 + 0.2, False)

    def test_a_reader_keeps_its_view_and_holds_up_no_writer(self, library):
        add_video(library, "a")
        with library.database.reading() as catalog:
            assert videos.count(catalog) == 1
            add_video(library, "b")
            assert videos.count(catalog) == 1
        with library.database.reading() as catalog:
            assert videos.count(catalog) == 2

    def test_writers_take_turns_across_replicas(self, library, opened):
        add_video(library, "a")

        def add_one(database):
            with database.writing() as catalog:
                video = videos.get(catalog, "a")
                videos.update(catalog, video, {"progress": video.progress + 1})

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(add_one, [library.database, opened(library.settings).database] * 12))
        with library.database.reading() as catalog:
            assert videos.get(catalog, "a").progress == 24

    def test_a_write_for_a_deleted_video_is_not_found_and_is_undone(self, library):
        before = all_rows(library)
        with pytest.raises(NotFoundError, match="deleted meanwhile"), library.database.writing() as catalog:
            videos.put_track(catalog, Track.of("gone", [Cue(0, 1, "Hello")]))
        assert all_rows(library) == before

    def test_the_first_row_under_a_key_stays(self, library):
        with library.database.writing() as catalog:
            rows = [{"key": key, "remove_after": n} for n, key in enumerate("aab")]
            insert_missing(catalog, tables.loose_uploads, rows)
            assert dict(catalog.execute(tables.loose_uploads.select()).all()) == {"a": 0, "b": 2}

    def test_odd_values_from_a_caller_are_no_errors(self, library):
        add_video(library, "a")
        with library.database.writing() as catalog:
            assert videos.find(catalog, "a\0") is None
            assert videos.find(catalog, "A") is None
            assert videos.select(catalog, limit=1, offset=2**40) == []
            videos.update(catalog, videos.get(catalog, "a"), {"error": "a \0 in a message"})
            assert videos.get(catalog, "a").error.endswith("in a message")


class TestFiles(Contract):
    @pytest.mark.parametrize("size", [0, 5, 2**23, 2 * 2**23 + 5])
    def test_an_upload_can_be_read_from_anywhere_until_it_is_deleted(self, library, size):
        data = random.Random(size).randbytes(size)
        file = library.storage.put_upload("key", io.BytesIO(data))
        assert file.size == size
        with file.open() as stored:
            assert stored.read() == data
            for start in (size // 2, 0, max(size - 3, 0), size + 9):
                stored.seek(start)
                assert stored.read(600_000) == data[start : start + 600_000]
        for _ in range(2):
            library.storage.delete_upload("key")
        with pytest.raises(FileNotFoundError), library.storage.upload("key", 1).open() as stored:
            stored.read()

    def test_a_player_gets_the_ranges_that_it_asks_for(self, library):
        data = random.Random(0).randbytes(2_500_000)
        add_video(library, "a", data)
        with library.database.reading() as catalog:
            video = videos.get(catalog, "a")
        app = FastAPI()

        @app.get("/")
        def file(request: Request):
            return file_response(request, video, library.storage.locate(video))

        with TestClient(app) as player:
            whole = player.get("/")
            assert (whole.status_code, whole.headers["accept-ranges"], whole.content) == (200, "bytes", data)
            for asked, (first, last) in {
                "0-0": (0, 0),
                "7-": (7, 2_499_999),
                "-10": (2_499_990, 2_499_999),
                "1000000-9999999": (1_000_000, 2_499_999),
            }.items():
                part = player.get("/", headers={"Range": f"bytes={asked}", "If-Range": whole.headers["etag"]})
                assert (part.status_code, part.content) == (206, data[first : last + 1])
                assert part.headers["content-range"] == f"bytes {first}-{last}/2500000"
            assert player.get("/", headers={"Range": "bytes=2500000-"}).status_code == 416
            assert player.get("/", headers={"Range": "bytes=0-0", "If-Range": '"other"'}).content == data

    def test_objects_are_kept_listed_and_deleted(self, library):
        objects, large = library.objects, random.Random(0).randbytes(6 * 2**20)
        assert objects.keys("trained") == []
        for key, data in [("trained/1/a", b"old"), ("trained/1/a", large), ("trained/10/b", b"")]:
            objects.put(key, data)
        assert (objects.get("trained/1/a"), objects.get("trained/10/b")) == (large, b"")
        assert objects.keys("trained/1") == ["trained/1/a"]
        for _ in range(2):
            objects.delete("trained/1/a")
        assert objects.keys() == ["trained/10/b"]
        with pytest.raises(FileNotFoundError):
            objects.get("trained/1/a")


class TestCache(Contract):
    def test_entries_are_bytes_and_go_with_their_owner(self, library, opened, new_library):
        cache, stranger = library.shared_cache, opened(new_library()).shared_cache
        entries = {("key", ""): b"\0\xff", ("key", "a"): b"", ("other", "a"): b"1", ("key", "b"): b"2"}
        for (key, owner), value in entries.items():
            cache.put(key, value, owner)
        assert stranger.get("key") is None
        stranger.clear()
        assert [cache.get(*entry) for entry in entries] == list(entries.values())
        cache.forget("a")
        assert [cache.get(*entry) for entry in entries] == [b"\0\xff", None, None, b"2"]
        cache.clear()
        assert [cache.get(*entry) for entry in entries] == [None] * 4

    def test_for_subtitle_vectors_the_catalog_is_the_truth(self, library):
        embedded = []

        def embed_passages(texts):
            embedded.append(texts)
            return np.eye(2, 4, dtype=np.float32)

        encoder = SimpleNamespace(model_name="m", embed_passages=embed_passages)
        track = Track.of("a", [Cue(0, 1, "Hello"), Cue(1, 2, "there")])
        for times_embedded in (1, 2):  # the second time, the cache has outlived the video
            add_video(library, "a")
            with library.database.writing() as catalog:
                videos.put_track(catalog, track)
            for meanwhile in (lambda: None, lambda: None, library.shared_cache.clear):
                meanwhile()
                assert (passage_vectors(library, encoder, track, ALONE) == np.eye(2, 4)).all()
            assert len(embedded) == times_embedded
            delete_video(library, "a")


class TestJobs:
    def test_a_job_runs_once_and_again_only_if_it_is_still_owed(self, new_library):
        settings = new_library().model_copy(update={"run_jobs": True})
        settings.data_dir.mkdir(exist_ok=True)
        ran, go_on = [], threading.Event()
        engine = Engine(settings, [Queue("work", lambda job_id: (ran.append(job_id), go_on.wait(60)), 2)])
        engine.start()
        try:
            for job_id in "aab":
                engine.enqueue("work", job_id)
            wait_until(lambda: len(ran) >= 2)
            assert engine.catch_up([("work", "a"), ("work", "b")]) == []
            assert sorted(ran) == ["a", "b"]
            go_on.set()
            wait_until(lambda: engine.catch_up([("work", "b")]) or len(ran) > 2)
            assert set(ran[2:]) == {"b"}
        finally:
            go_on.set()
            engine.stop()


class TestBackups(Contract):
    def test_a_library_survives_a_move_to_a_folder_and_back(self, library, opened, new_library, tmp_path):
        for name in "abc":
            add_video(library, name, name.encode() * 1000)
            last_id = add_moment(library, name)
        delete_video(library, "c")
        library.objects.put("trained/1/weights", b"weights")
        library.objects.put(f"{SNAPSHOTS}/index", b"can be rebuilt")
        folder, moved = opened(Settings(data_dir=tmp_path / "folder")), opened(new_library())
        moved.objects.put(f"{SNAPSHOTS}/index", b"of a library that was here before")

        for source, target in [(library, folder), (folder, moved)]:
            assert restore(target.settings, backup_of(source)).videos == 2
            assert all_rows(target) == all_rows(library)
        assert read_upload(moved, "b") == b"b" * 1000
        assert moved.objects.keys() == ["trained/1/weights"]
        assert moved.objects.get("trained/1/weights") == b"weights"
        add_video(moved, "d")
        assert add_moment(moved, "d") > last_id

    def test_a_backup_is_whole_although_the_library_changes(self, library, opened, new_library):
        for name in "abc":
            add_video(library, name)

        def meanwhile():
            delete_video(library, "a")
            delete_video(library, "b")
            add_video(library, "new", b"new bytes")

        restored = opened(new_library())
        assert restore(restored.settings, backup_of(library, meanwhile)).lost_uploads == []
        assert all_rows(restored) == all_rows(library)
        assert (read_upload(restored, "c"), read_upload(restored, "new")) == (b"bytes", b"new bytes")

    def test_one_off_uploads_are_neither_saved_nor_left_behind(self, library, opened, new_library):
        restored = opened(new_library())
        add_video(library, "kept")
        for where, name in ((library, "passing"), (restored, "earlier")):
            add_video(where, name, b"private bytes")
            with where.database.writing() as catalog:
                catalog.execute(
                    tables.videos.update().filter_by(id=name).values(expires_at=2**40, name="secret.mp4")
                )
        backup = backup_of(library)
        assert b"private bytes" not in backup.getvalue()
        assert b"secret.mp4" not in backup.getvalue()
        restore(restored.settings, backup)
        with restored.database.reading() as catalog:
            assert [video.id for video in videos.select(catalog)] == ["kept"]
            assert "earlier" in catalog.scalars(sa.select(tables.loose_uploads.c.key)).all()

    def test_a_lost_upload_is_named_and_the_rest_is_saved(self, library, opened, new_library):
        for name in "ab":
            add_video(library, name)
        library.storage.delete_upload("a")
        backup, restored = io.BytesIO(), opened(new_library())
        assert back_up(library.settings, backup).lost_uploads == ["a"]
        assert restore(restored.settings, backup).lost_uploads == ["a"]
        assert read_upload(restored, "b") == b"bytes"

    def test_a_backup_from_an_older_release_is_migrated(self, library, tmp_path):
        with sa.create_engine(f"sqlite:///{tmp_path}/old", poolclass=sa.NullPool).begin() as old:
            config = Config(attributes={"connection": old})
            config.set_main_option("script_location", "framescout.catalog:migrations")
            command.upgrade(config, "0001")
            old.execute(tables.changes.insert(), {"video_id": "gone", "version": 7})
        backup = io.BytesIO()
        with zipfile.ZipFile(backup, "w") as archive:
            archive.write(tmp_path / "old", "catalog.sqlite")
            archive.writestr("contents.txt", "")
        restore(library.settings, backup)
        assert all_rows(library)["changes"] == ["('gone', 7)"]

    def test_a_library_with_videos_is_not_overwritten(self, library):
        add_video(library, "a", b"old")
        backup = backup_of(library)
        delete_video(library, "a")
        add_video(library, "a", b"new")
        with pytest.raises(ConflictError, match="not empty"):
            restore(library.settings, backup)
        assert read_upload(library, "a") == b"new"

    def test_a_damaged_backup_is_refused_and_a_good_one_can_follow(self, library, opened, new_library):
        add_video(library, "a", b"the film itself")
        good, target = backup_of(library).getvalue(), opened(new_library())
        empty, escaping = all_rows(target), io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(good)) as source, zipfile.ZipFile(escaping, "w") as archive:
            archive.writestr("catalog.sqlite", source.read("catalog.sqlite"))
            archive.writestr("uploads/../outside", "")
            archive.writestr("contents.txt", "uploads/../outside")
        for bad in (b"", good[:-100], good.replace(b"the film", b"the flim"), escaping.getvalue()):
            with pytest.raises(InvalidRequestError, match="no whole backup"):
                restore(target.settings, io.BytesIO(bad))
            assert all_rows(target) == empty
        restore(target.settings, io.BytesIO(good))
        assert read_upload(target, "a") == b"the film itself"
