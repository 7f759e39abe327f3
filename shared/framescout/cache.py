"""The cache of what is slow to work out again: timelines, and subtitle tracks made ready for matching."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

from cachetools import TTLCache

from framescout.metrics import count_lookup

T = TypeVar("T")

EXPIRY_S = 3600  # so that what another process has deleted goes from this one too


class Cache:
    """Bounded, in process, and only for values that their key decides, so nothing in it goes stale."""

    def __init__(self, max_bytes: int) -> None:
        self._entries: TTLCache[tuple[object, ...], tuple[Any, int]] = TTLCache(
            max_bytes, EXPIRY_S, getsizeof=lambda entry: entry[1]
        )
        self._lock = threading.Lock()

    def get(self, key: tuple[object, ...], make: Callable[[], T], size_bytes: int) -> T:
        """The key starts with the kind of value, and goes on with what decides it."""
        value: T | None = self.find(key)
        count_lookup(str(key[0]), hit=value is not None)
        if value is None:
            self.put(key, value := make(), size_bytes)
        return value

    def find(self, key: tuple[object, ...]) -> Any:
        with self._lock:
            self._entries.expire()
            return self._entries.get(key, (None, 0))[0]

    def put(self, key: tuple[object, ...], value: object, size_bytes: int) -> None:
        if size_bytes <= self._entries.maxsize:
            with self._lock:
                self._entries[key] = value, size_bytes

    def forget(self, part: str) -> None:
        """Drop each entry whose key has this in it."""
        with self._lock:
            for key in [key for key in self._entries if part in key]:
                self._entries.pop(key, None)
