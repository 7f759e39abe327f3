"""The cache that replicas share. It may lose any entry at any time, so a miss is never an error."""

import threading

from cachetools import TTLCache

MAX_BYTES = 64 * 2**20
EXPIRY_S = 3600


class SharedCache:
    def __init__(self) -> None:
        self._entries: TTLCache[str, bytes] = TTLCache(MAX_BYTES, EXPIRY_S, getsizeof=len)
        self._lock = threading.Lock()

    def get(self, key: str) -> bytes | None:
        with self._lock:
            return self._entries.get(key)

    def put(self, key: str, value: bytes) -> None:
        """The key must name all that decides the value."""
        if len(value) <= MAX_BYTES:
            with self._lock:
                self._entries[key] = value
