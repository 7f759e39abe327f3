"""The contracts on PostgreSQL, S3 and Redis, and what only those can suffer: outages."""

import io
import signal
import socket

import pytest
from pydantic import SecretStr

from benchmarks.servers import wait_until
from framescout import shared_cache
from framescout.cache import EXPIRY_S
from framescout.catalog import videos
from framescout.catalog.database import Database
from framescout.errors import UnavailableError
from framescout.failures import OUTAGES, explained
from framescout.objects import Objects
from framescout.storage import Storage

# Here they get this folder's `new_library`.
from tests.shared.test_backends import (  # noqa: F401
    Contract,
    TestBackups,
    TestCache,
    TestCatalog,
    TestFiles,
    TestJobs,
    add_video,
)


@pytest.fixture
def closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield unused.getsockname()[1]


class TestOutages(Contract):
    def test_postgres_may_restart(self, parts, library):
        add_video(library, "a")
        parts.postgres.stop()
        try:
            with pytest.raises(OUTAGES), library.database.reading() as catalog:
                videos.count(catalog)
            with pytest.raises(UnavailableError, match="FRAMESCOUT_DATABASE_URL"):
                Database(library.settings)
        finally:
            parts.postgres.start()
        add_video(library, "b")
        with library.database.reading() as catalog:
            assert videos.count(catalog) == 2

    def test_a_wrong_password_is_named_and_not_shown(self, new_library):
        settings = new_library()
        url = SecretStr(settings.database_url.get_secret_value().replace("@", ":hunter2@"))
        with pytest.raises(UnavailableError, match="password authentication failed") as caught:
            Database(settings.model_copy(update={"database_url": url}))
        assert "hunter2" not in str(caught.value)

    @pytest.mark.parametrize("variable", ["AWS_ENDPOINT", "AWS_SECRET_ACCESS_KEY"])
    def test_a_bucket_that_is_away_is_not_taken_for_empty(
        self, new_library, monkeypatch, closed_port, variable
    ):
        monkeypatch.setenv(variable, f"http://127.0.0.1:{closed_port}")
        settings = new_library()
        storage, objects = Storage(settings), Objects(settings)
        for call in (lambda: storage.put_upload("a", io.BytesIO()), lambda: objects.get("a"), objects.keys):
            with pytest.raises(OSError, match="object store") as caught:
                call()
            assert not isinstance(caught.value, FileNotFoundError)
            assert "127.0.0.1" not in str(explained(caught.value))

    def test_a_bucket_that_nothing_has_made_yet_is_empty(self, new_library):
        objects = Objects(new_library().model_copy(update={"storage_url": "s3://not-made-yet"}))
        assert objects.keys() == []
        with pytest.raises(FileNotFoundError):
            objects.get("a")

    def test_an_upload_that_breaks_off_leaves_no_object(self, library):
        class Breaking(io.BytesIO):
            def read(self, size):
                if self.tell():
                    raise OSError("the disk failed")
                return super().read(size)

        with pytest.raises(OSError, match="the disk failed"):
            library.storage.put_upload("a", Breaking(bytes(2**24)))
        with pytest.raises(FileNotFoundError), library.storage.upload("a", 1).open() as data:
            data.read()

    def test_redis_entries_are_shared_versioned_and_expire(self, parts, library, opened):
        parts.redis.client.flushall()
        library.shared_cache.put("key", b"value", "owner")
        assert opened(library.settings).shared_cache.get("key", "owner") == b"value"
        (name,) = parts.redis.client.keys()
        assert name.startswith(b"framescout:v1:")
        assert 0 < parts.redis.client.ttl(name) <= EXPIRY_S
        assert parts.redis.client.hgetall(name) == {b"key": b"value"}

    def test_a_frozen_redis_is_waited_for_once(self, parts, library, monkeypatch):
        monkeypatch.setattr(shared_cache, "PAUSE_S", 3600)
        library.shared_cache.put("key", b"value")
        parts.redis.process.send_signal(signal.SIGSTOP)
        try:
            assert library.shared_cache.get("key") is None
        finally:
            parts.redis.process.send_signal(signal.SIGCONT)
        assert library.shared_cache.get("key") is None  # it is not asked

    def test_redis_is_used_again_once_it_is_back(self, parts, library, monkeypatch):
        monkeypatch.setattr(shared_cache, "PAUSE_S", 0.1)
        cache = library.shared_cache
        cache.put("key", b"value")
        parts.redis.stop()
        try:
            cache.put("key", b"value")
            cache.forget("owner")
            assert cache.get("key") is None
        finally:
            parts.redis.start()
        wait_until(lambda: cache.put("key", b"again") or cache.get("key") == b"again")
