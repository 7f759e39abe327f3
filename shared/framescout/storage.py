"""Where video files lie: uploads in the data folder or a bucket, and the operator's read-only sources."""

import functools
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, BinaryIO

from obstore.exceptions import BaseError as BucketError

from framescout.buckets import BucketFile, as_os_errors, bucket, put_file
from framescout.catalog.records import VideoRecord
from framescout.errors import ConflictError, InvalidRequestError, NotFoundError, UnavailableError
from framescout.fingerprints import fingerprint
from framescout.settings import Settings

CHUNK_BYTES = 2**20
_UPLOADS = "uploads/"


@dataclass(frozen=True)
class LocalFile:
    path: Path
    size: int
    stamp: object = None
    """Changes when the file is written again."""

    def open(self) -> BinaryIO:
        return self.path.open("rb")

    def sibling_names(self) -> list[str]:
        return [entry.name for entry in self.path.parent.iterdir()]


StoredFile = LocalFile | BucketFile


def open_upload(file: StoredFile) -> BinaryIO:
    """Unlike a source, an upload that is not there will not come back by itself."""
    try:
        data = file.open()
        data.read(1)  # a bucket is not asked before this
    except FileNotFoundError:
        raise NotFoundError(
            "The video was deleted meanwhile, or storage has lost its file. Upload it again."
        ) from None
    data.seek(0)
    return data


class Storage:
    def __init__(self, settings: Settings) -> None:
        self._folder = settings.data_dir / "uploads"
        self._bucket_url = settings.storage_url
        self._max_upload_bytes = settings.max_upload_bytes
        self._sources: Sequence[str] = settings.sources
        if not self._bucket_url:
            self._folder.mkdir(parents=True, exist_ok=True)

    def put_upload(self, key: str, data: IO[bytes]) -> StoredFile:
        """Returns once the bytes would survive a power cut."""
        if self._bucket_url:
            return put_file(self._bucket_url, _UPLOADS + key, data, self._max_upload_bytes)
        with (self._folder / key).open("wb") as file:
            shutil.copyfileobj(data, file, CHUNK_BYTES)
            file.flush()
            os.fsync(file.fileno())
            return self.upload(key, file.tell())

    def upload(self, key: str, size: int) -> StoredFile:
        if self._bucket_url:
            return BucketFile(self._bucket_url, _UPLOADS + key, size)
        return LocalFile(self._folder / key, size)

    def delete_upload(self, key: str) -> None:
        with suppress(FileNotFoundError), as_os_errors():
            if self._bucket_url:
                bucket(self._bucket_url).delete(_UPLOADS + key)
            else:
                (self._folder / key).unlink()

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
        if not video.has_file:
            raise ConflictError("Only this video's vectors were imported, so it has no file.")
        if video.source is None:
            return self.upload(str(video.upload_key), video.size_bytes)
        file = self.find_source(video.source) if self._sources else None
        if file is None:
            raise UnavailableError(
                f"The source {video.source} is not there. Mount its share or put it back; its index is kept."
            )
        if file.size != video.size_bytes or (video.fingerprint and video.fingerprint != _fingerprint(file)):
            raise ConflictError(
                f"The source {video.source} has changed since it was added. Delete the video, then add it."
            )
        return file


@functools.lru_cache(4096)
def _fingerprint(file: StoredFile) -> str:
    with file.open() as data:
        return fingerprint(data, file.size)


def _in_folder(root: str, key: str) -> LocalFile | None:
    folder = Path(root).expanduser().resolve()
    path = folder / key
    # A link that leads out of the folder is treated as absent.
    if not os.path.isfile(path) or not path.resolve().is_relative_to(folder):  # noqa: PTH113 (never raises)
        return None
    facts = path.stat()
    return LocalFile(path, facts.st_size, (facts.st_mtime_ns, facts.st_ctime_ns))


def _in_bucket(url: str, key: str) -> BucketFile | None:
    key = str(PurePosixPath(key))
    try:
        facts = bucket(url).head(key)
        return BucketFile(url, key, facts["size"], facts["e_tag"])
    except (FileNotFoundError, ValueError):
        return None
    except (BucketError, PermissionError) as error:
        raise UnavailableError(
            f"The bucket {url} cannot be read. Check that it is up, and its keys."
        ) from error
