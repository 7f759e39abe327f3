"""The cache of what is slow to work out again: timelines, and subtitle tracks made ready for matching."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

from cachetools import LRUCache

T = TypeVar("T")


class Cache:
    """Bounded, in process, and only for values that their key decides, so nothing in it goes stale."""

    def __init__(self, max_bytes: int) -> None:
        self._entries: LRUCache[tuple[object, ...], tuple[Any, int]] = LRUCache(max_bytes, lambda e: e[1])
        self._lock = threading.Lock()

    def get(self, key: tuple[object, ...], make: Callable[[], T], size_bytes: int) -> T:
        with self._lock:
            entry = self._entries.get(key)
        if entry is None:
            entry = make(), size_bytes
            if size_bytes <= self._entries.maxsize:
                with self._lock:
                    self._entries[key] = entry
        value: T = entry[0]
        return value
