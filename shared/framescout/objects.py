"""Large derived files that every replica reads: trained indexers, checkpoints and search snapshots."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from obstore.store import LocalStore

from framescout.buckets import as_os_errors, bucket
from framescout.settings import Settings

if TYPE_CHECKING:
    from obstore.store import ObjectStore

SNAPSHOTS = "search"  # the folder of what the catalog can rebuild, which a backup leaves out
TRAINED = "trained"


def indexer_key(training_id: str) -> str:
    return f"{TRAINED}/{training_id}/indexer.safetensors"


def checkpoint_key(training_id: str) -> str:
    return f"{TRAINED}/{training_id}/checkpoint.safetensors"


class Objects:
    """Every call raises an OSError if the store is away."""

    def __init__(self, settings: Settings) -> None:
        self._store: ObjectStore
        if settings.storage_url:
            self._store = bucket(f"{settings.storage_url.rstrip('/')}/objects")
        else:
            self._store = LocalStore(settings.data_dir / "objects", mkdir=True, automatic_cleanup=True)

    def put(self, key: str, data: bytes) -> None:
        """A reader sees the old object or the new one, never a part."""
        with as_os_errors():
            self._store.put(key, data)

    def get(self, key: str) -> bytes:
        """Raises FileNotFoundError if there is none."""
        with as_os_errors():
            return bytes(self._store.get(key).bytes())

    def keys(self, folder: str = "") -> list[str]:
        # Some stores make a bucket only when the first object is put in it.
        with suppress(FileNotFoundError), as_os_errors():
            return sorted(entry["path"] for entry in self._store.list(folder).collect())
        return []

    def delete(self, key: str) -> None:
        with suppress(FileNotFoundError), as_os_errors():
            self._store.delete(key)


def remove_drafts(data_dir: Path) -> None:
    """Remove what a crash during `put` left in a data folder. Only for the folder's sole owner."""
    # obstore writes KEY#1 and renames it, and its listings hide such names.
    for draft in (data_dir / "objects").rglob("*#*"):
        draft.unlink()
