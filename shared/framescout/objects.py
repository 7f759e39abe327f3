"""Large derived files that every replica reads: trained indexers, checkpoints and search snapshots."""

from contextlib import suppress

from obstore.store import LocalStore

from framescout.settings import Settings


class Objects:
    def __init__(self, settings: Settings) -> None:
        self._store = LocalStore(settings.data_dir / "objects", mkdir=True, automatic_cleanup=True)

    def put(self, key: str, data: bytes) -> None:
        """A reader sees the old object or the new one, never a part."""
        self._store.put(key, data)

    def get(self, key: str) -> bytes:
        """Raises FileNotFoundError if there is none, and another OSError if the store is away."""
        return bytes(self._store.get(key).bytes())

    def keys(self, folder: str) -> list[str]:
        return [entry["path"] for entry in self._store.list(folder).collect()]

    def delete(self, key: str) -> None:
        with suppress(FileNotFoundError):
            self._store.delete(key)
