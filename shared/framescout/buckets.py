"""Objects in a bucket as files, whose failures are OSErrors, as a disk's are."""

import functools
import io
import itertools
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO, TYPE_CHECKING, Any, BinaryIO

import obstore
from obstore.exceptions import BaseError as BucketError

from framescout.calls import stop_if_abandoned

if TYPE_CHECKING:
    from obstore.store import ObjectStore

_MIN_READ_BYTES, _MAX_READ_BYTES = 2**19, 2**23
_MIN_PART_BYTES, _MAX_PARTS = 2**23, 10_000

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class BucketFile:
    bucket_url: str
    key: str
    size: int
    stamp: object = None
    """Changes when the object is written again."""

    def open(self) -> BinaryIO:
        return io.BufferedReader(_RangeReader(self))

    def sibling_names(self) -> list[str]:
        with as_os_errors():
            listing = bucket(self.bucket_url).list_with_delimiter(self.key.rpartition("/")[0] or None)
        return [PurePosixPath(entry["path"]).name for entry in listing["objects"]]


@functools.cache
def bucket(url: str) -> "ObjectStore":
    return obstore.store.from_url(url, retry_config={"max_retries": 5})


@contextmanager
def as_os_errors() -> Iterator[None]:
    """obstore's own messages show the endpoint, so they go no further than the log."""
    try:
        yield
    except FileNotFoundError as error:
        raise FileNotFoundError("the object or its bucket is not there") from error
    except BucketError as error:
        if "NoSuchBucket" in str(error):  # how a listing says it
            raise FileNotFoundError("the bucket is not there") from error
        logger.warning("%s", str(error).partition("\n")[0])
        raise OSError("the object store does not answer, or refuses the request") from error


def put_file(url: str, key: str, data: IO[bytes], max_bytes: int) -> BucketFile:
    """Holds only a few parts in memory. The object appears whole or not at all."""
    part_bytes = max(_MIN_PART_BYTES, -(-max_bytes // _MAX_PARTS))

    def read_part() -> bytes:
        stop_if_abandoned()
        return data.read(part_bytes)

    first = read_part()
    with as_os_errors():
        if len(first) < part_bytes:
            bucket(url).put(key, first, use_multipart=False)
        else:
            parts = itertools.chain([first], iter(read_part, b""))
            bucket(url).put(key, parts, chunk_size=part_bytes, max_concurrency=4)
    return BucketFile(url, key, data.tell())


class _RangeReader(io.RawIOBase):
    """Fetches little after a seek, and more and more while it is read straight through."""

    def __init__(self, file: BucketFile) -> None:
        self._file = file
        self._position = 0
        self._block, self._block_start = memoryview(b""), 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._file.size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._file.size:
            return 0
        if not 0 <= self._position - self._block_start < len(self._block):
            self._fetch()
        piece = self._block[self._position - self._block_start :][: len(buffer)]
        buffer[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)

    def _fetch(self) -> None:
        goes_on = self._position == self._block_start + len(self._block)
        length = min(max(2 * len(self._block) if goes_on else 0, _MIN_READ_BYTES), _MAX_READ_BYTES)
        end = min(self._position + length, self._file.size)
        with as_os_errors():
            block = bucket(self._file.bucket_url).get_range(self._file.key, start=self._position, end=end)
        self._block, self._block_start = memoryview(block), self._position
