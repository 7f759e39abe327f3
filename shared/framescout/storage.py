"""Where video files lie: uploads in the data folder, and the operator's read-only sources."""

import functools
import io
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, BinaryIO

import obstore
from obstore.exceptions import BaseError as BucketError

from framescout.catalog.records import VideoRecord
from framescout.errors import ConflictError, InvalidRequestError, UnavailableError
from framescout.settings import Settings

if TYPE_CHECKING:
    from obstore.store import ObjectStore

CHUNK_BYTES = 2**20


@dataclass(frozen=True)
class LocalFile:
    path: Path
    size: int

    def open(self) -> BinaryIO:
        return self.path.open("rb")

    def sibling_names(self) -> list[str]:
        return [entry.name for entry in self.path.parent.iterdir()]


@dataclass(frozen=True)
class BucketFile:
    bucket_url: str
    key: str
    size: int

    def open(self) -> BinaryIO:
        return io.BufferedReader(_RangeReader(self), CHUNK_BYTES)

    def sibling_names(self) -> list[str]:
        listing = _bucket(self.bucket_url).list_with_delimiter(self.key.rpartition("/")[0] or None)
        return [PurePosixPath(entry["path"]).name for entry in listing["objects"]]

    def signed_url(self) -> str:
        store: Any = _bucket(self.bucket_url)
        return obstore.sign(store, "GET", self.key, timedelta(hours=12))


StoredFile = LocalFile | BucketFile


class Storage:
    def __init__(self, settings: Settings) -> None:
        self._uploads = settings.data_dir / "uploads"
        self._uploads.mkdir(parents=True, exist_ok=True)
        self._sources: Sequence[str] = settings.sources

    def put_upload(self, key: str, data: BinaryIO) -> LocalFile:
        """Returns once the bytes would survive a power cut."""
        path = self._uploads / key
        with path.open("xb") as file:
            shutil.copyfileobj(data, file, CHUNK_BYTES)
            file.flush()
            os.fsync(file.fileno())
            return LocalFile(path, file.tell())

    def delete_upload(self, key: str) -> None:
        (self._uploads / key).unlink(missing_ok=True)

    def find_source(self, key: str) -> StoredFile | None:
        """The file under the first source that has this key."""
        if not self._sources:
            raise InvalidRequestError(
                "This server has no sources. Upload the file, or start the server with --source FOLDER."
            )
        if "://" in key or "\0" in key or key.startswith("/") or ".." in PurePosixPath(key).parts:
            raise InvalidRequestError(
                "`source` is a path relative to one of the server's sources, such as trips/rome.mp4. "
                "It cannot be a URL, be absolute or contain '..'."
            )
        found = (_in_bucket(root, key) if "://" in root else _in_folder(root, key) for root in self._sources)
        return next((file for file in found if file), None)

    def locate(self, video: VideoRecord) -> StoredFile:
        if video.source is None:
            return LocalFile(self._uploads / str(video.upload_key), video.size_bytes)
        file = self.find_source(video.source) if self._sources else None
        if file is None:
            raise UnavailableError(
                f"The source {video.source} is not there. Mount its share or put it back; its index is kept."
            )
        if file.size != video.size_bytes:
            raise ConflictError(
                f"The source {video.source} has changed since it was added. Delete the video, then add it."
            )
        return file


def _in_folder(root: str, key: str) -> LocalFile | None:
    folder = Path(root).expanduser().resolve()
    path = folder / key
    # A link that leads out of the folder is treated as absent.
    if not os.path.isfile(path) or not path.resolve().is_relative_to(folder):  # noqa: PTH113 (never raises)
        return None
    return LocalFile(path, path.stat().st_size)


def _in_bucket(url: str, key: str) -> BucketFile | None:
    key = str(PurePosixPath(key))
    try:
        return BucketFile(url, key, _bucket(url).head(key)["size"])
    except (FileNotFoundError, ValueError):
        return None
    except (BucketError, PermissionError) as error:
        raise UnavailableError(
            f"The bucket {url} cannot be read. Check that it is up, and its keys."
        ) from error


@functools.cache
def _bucket(url: str) -> "ObjectStore":
    return obstore.store.from_url(url, retry_config={"max_retries": 3})


class _RangeReader(io.RawIOBase):
    """A bucket's object as a seekable file whose failures are OSErrors, as a disk's are."""

    def __init__(self, file: BucketFile) -> None:
        self._file = file
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._file.size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        length = max(0, min(len(buffer), self._file.size - self._position))
        if length:
            try:
                store = _bucket(self._file.bucket_url)
                buffer[:length] = memoryview(
                    store.get_range(self._file.key, start=self._position, length=length)
                )
            except BucketError as error:
                raise OSError(f"the bucket stopped answering for {self._file.key}") from error
        self._position += length
        return length
