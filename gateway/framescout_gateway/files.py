"""A video's own bytes, with ranges. Those in a bucket pass through here: a browser may not reach it."""

import itertools
import re
from collections.abc import Iterator

from fastapi import Request, Response
from fastapi.responses import FileResponse, StreamingResponse

from framescout.catalog.records import VideoRecord
from framescout.storage import CHUNK_BYTES, LocalFile, StoredFile, open_upload


def file_response(request: Request, video: VideoRecord, file: StoredFile) -> Response:
    etag = f'"{video.content_id}"'
    headers = {"X-Content-Type-Options": "nosniff", "Accept-Ranges": "bytes", "ETag": etag}
    if isinstance(file, LocalFile):
        open_upload(file).close()  # FileResponse takes a missing file for a bug
        return FileResponse(file.path, media_type=video.media_type, headers=headers)

    is_same_file = request.headers.get("if-range", etag) == etag
    asked = _asked_range(request.headers.get("range", "") if is_same_file else "", file.size)
    wanted = range(file.size) if asked is None else asked
    if not wanted:
        return Response(status_code=416, headers={"Content-Range": f"bytes */{file.size}"})
    headers["Content-Length"] = str(len(wanted))
    if asked:
        headers["Content-Range"] = f"bytes {wanted[0]}-{wanted[-1]}/{file.size}"
    chunks = _chunks(file, wanted)
    first = next(chunks)  # now, while a failure can still be the reply's status
    return StreamingResponse(
        itertools.chain([first], chunks), 206 if asked else 200, headers, video.media_type
    )


def _asked_range(header: str, size: int) -> range | None:
    """None for anything but one range, since RFC 9110 lets a server answer that with the whole file."""
    if found := re.fullmatch(r"bytes=-([0-9]{1,20})", header):
        return range(max(size - int(found[1]), 0), size)
    if found := re.fullmatch(r"bytes=([0-9]{1,20})-([0-9]{1,20})?", header):
        return range(int(found[1]), min(int(found[2] or size) + 1, size))
    return None


def _chunks(file: StoredFile, wanted: range) -> Iterator[bytes]:
    with file.open() as data:
        data.seek(wanted.start)
        for start in wanted[::CHUNK_BYTES]:
            yield data.read(min(CHUNK_BYTES, wanted.stop - start))
