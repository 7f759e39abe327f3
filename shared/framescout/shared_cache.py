"""The cache that replicas share. It may lose any entry at any time, so a miss is never an error."""

import hashlib
import logging
import time
from collections.abc import Callable
from typing import Any, Protocol

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from framescout.cache import EXPIRY_S, Cache
from framescout.catalog.engines import postgres_url
from framescout.settings import Settings

MAX_BYTES = 64 * 2**20
FORMAT_VERSION = 1  # raise it when the bytes under any key come to mean something else
TIMEOUT_S = 0.25
PAUSE_S = 5.0  # for which Redis is left alone after it has failed

logger = logging.getLogger(__name__)


class SharedCache(Protocol):
    """A key must name all that decides its value. Entries that have an owner can be removed together."""

    def get(self, key: str, owner: str = "") -> bytes | None: ...

    def put(self, key: str, value: bytes, owner: str = "") -> None: ...

    def forget(self, owner: str) -> None: ...

    def clear(self) -> None: ...

    def close(self) -> None: ...


class LocalCache:
    def __init__(self) -> None:
        self.clear()

    def get(self, key: str, owner: str = "") -> bytes | None:
        value: bytes | None = self._entries.find((owner, key))
        return value

    def put(self, key: str, value: bytes, owner: str = "") -> None:
        self._entries.put((owner, key), value, len(value))

    def forget(self, owner: str) -> None:
        self._entries.forget(owner)

    def clear(self) -> None:
        self._entries = Cache(MAX_BYTES)

    close = clear


class RedisCache:
    """The entries of one owner are the fields of one hash. An entry with no owner has a hash to itself."""

    def __init__(self, url: str, library: str) -> None:
        self._redis = redis.Redis.from_url(
            url, socket_timeout=TIMEOUT_S, socket_connect_timeout=TIMEOUT_S, retry=Retry(NoBackoff(), 0)
        )
        self._prefix = f"framescout:v{FORMAT_VERSION}:{hashlib.sha256(library.encode()).hexdigest()[:12]}:"
        self._paused_until = 0.0

    def get(self, key: str, owner: str = "") -> bytes | None:
        value: bytes | None = self._unless_paused(lambda: self._redis.hget(self._name(key, owner), key))
        return value

    def put(self, key: str, value: bytes, owner: str = "") -> None:
        if len(value) <= MAX_BYTES:
            both = self._redis.pipeline()
            both.hset(self._name(key, owner), key, value)
            both.expire(self._name(key, owner), EXPIRY_S)
            self._unless_paused(both.execute)

    def forget(self, owner: str) -> None:
        self._attempt(lambda: self._redis.unlink(self._name("", owner)))

    def clear(self) -> None:
        names = self._redis.scan_iter(f"{self._prefix}*", count=1000)
        self._attempt(lambda: [self._redis.unlink(name) for name in names])

    def close(self) -> None:
        self._redis.close()

    def _name(self, key: str, owner: str) -> str:
        return f"{self._prefix}of:{owner}" if owner else f"{self._prefix}key:{key}"

    def _unless_paused(self, call: Callable[[], Any]) -> Any:
        return self._attempt(call) if time.monotonic() >= self._paused_until else None

    def _attempt(self, call: Callable[[], Any]) -> Any:
        try:
            result = call()
        except redis.RedisError as error:
            if not self._paused_until:
                logger.warning("Redis fails, so work goes on without it until it is back: %s", error)
            self._paused_until = time.monotonic() + PAUSE_S
            return None
        self._paused_until = 0.0
        return result


def open_shared_cache(settings: Settings) -> SharedCache:
    if settings.redis_url is None:
        return LocalCache()
    # Two libraries that share a Redis must not read each other's candidate sets.
    library = str(settings.data_dir.resolve())
    if settings.database_url:
        url = postgres_url(settings.database_url)
        library = f"{url.host}:{url.port}/{url.database}"
    return RedisCache(settings.redis_url.get_secret_value(), library)
