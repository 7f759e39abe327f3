"""A cheap mark of a file's bytes, to notice a source that was replaced by another of the same size."""

import hashlib
from typing import BinaryIO

_PIECES = 4
_PIECE_BYTES = 64 * 1024


def fingerprint(file: BinaryIO, size: int) -> str:
    """A hash of the file's start, its end and two places between. Copying or touching it changes nothing."""
    digest = hashlib.sha256()
    for piece in range(_PIECES):
        file.seek(max(size - _PIECE_BYTES, 0) * piece // (_PIECES - 1))
        digest.update(file.read(_PIECE_BYTES))
    return digest.hexdigest()
