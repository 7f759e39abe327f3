"""Marks of a file's bytes: an exact one, and a cheap one to notice that a source was replaced."""

import hashlib
from typing import BinaryIO

from framescout.calls import stop_if_abandoned

_PIECES = 4
_PIECE_BYTES = 64 * 1024


def content_id_of(file: BinaryIO) -> str:
    digest = hashlib.sha256()
    while chunk := file.read(2**20):
        stop_if_abandoned()
        digest.update(chunk)
    return digest.hexdigest()


def fingerprint(file: BinaryIO, size: int) -> str:
    """A hash of the file's start, its end and two places between. Copying or touching it changes nothing."""
    digest = hashlib.sha256()
    for piece in range(_PIECES):
        file.seek(max(size - _PIECE_BYTES, 0) * piece // (_PIECES - 1))
        digest.update(file.read(_PIECE_BYTES))
    return digest.hexdigest()
