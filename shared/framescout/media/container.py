"""The one place that hands a file to FFmpeg, which gets those bytes and can open nothing else."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, BinaryIO

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.stream import Discard, Stream

from framescout.errors import UnavailableError, UnreadableVideoError
from framescout.media import formats
from framescout.media.timeline import Timeline

Opener = Callable[[], BinaryIO]
"""Opens a video's bytes for reading and seeking. It must be picklable, to reach a decoder process."""

MAX_SIDE = 8192
# Decoders count the padding that they add to each row.
DECODER_OPTIONS = {"max_pixels": str((MAX_SIDE + 128) * MAX_SIDE)}
_CONTAINER_OPTIONS = {"format_whitelist": ",".join(formats.ALLOWED_DEMUXERS), "protocol_whitelist": "none"}
_MAX_ERRORS_IN_A_ROW = 100


class _Reader:
    """A file as FFmpeg sees it: with no name to guess a format from, and safe to seek anywhere in.

    FFmpeg takes a failed read for damage and goes on, so the failure is kept for `raise_failure`.
    """

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._position = 0
        self._failure: Exception | None = None
        self.head = bytes(file.read(formats.HEAD_BYTES))
        self._size = self._file_position = file.seek(0, os.SEEK_END)

    def read(self, size: int) -> bytes:
        if self._failure or not 0 <= self._position < self._size:
            return b""
        try:
            if self._file_position != self._position:
                self._file.seek(self._position)
            data = bytes(self._file.read(size))
        except Exception as error:
            self._failure = error
            return b""
        self._position = self._file_position = self._position + len(data)
        return data

    def seek(self, offset: int, whence: int) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def tell(self) -> int:
        return self._position

    def raise_failure(self) -> None:
        if self._failure:
            raise self._failure


class Container:
    """An open video file."""

    def __init__(self, file: BinaryIO, device: str | None = None) -> None:
        self._reader, self._device = _Reader(file), device
        self.head = self._reader.head
        formats.check_head(self.head)
        self.input = self._open()
        self.demuxer = self.input.format.name.split(",")[0]

    def _open(self) -> InputContainer:
        self._reader.seek(0, os.SEEK_SET)
        try:
            return av.open(
                self._reader,
                "r",
                options=DECODER_OPTIONS,
                container_options=_CONTAINER_OPTIONS,
                metadata_errors="replace",
                hwaccel=HWAccel(self._device) if self._device else None,
            )
        except av.FFmpegError as error:
            if self._device:  # which is asked for only once the file is known to open
                raise UnavailableError(
                    f"The {self._device} decoder cannot be used: {error.strerror}. "
                    "Check its driver, or unset FRAMESCOUT_HARDWARE_DECODER."
                ) from error
            raise formats.explain_unopened(self.head) from error
        finally:
            self._reader.raise_failure()

    def packets(self, *streams: Stream) -> Iterator["av.Packet[Any]"]:
        """The packets of `streams` from here on, passing over damage."""
        for stream in self.input.streams:
            stream.discard = Discard.default if stream in streams else Discard.all
        errors_in_a_row = 0
        while errors_in_a_row < _MAX_ERRORS_IN_A_ROW:
            try:
                for packet in self.input.demux(streams):
                    self._reader.raise_failure()
                    errors_in_a_row = 0
                    if packet.size:
                        yield packet
                    elif packet.dts is None and packet.pos is None:
                        # PyAV's mark of the end. Past it, PyAV trips over streams that began mid-file.
                        break
                break
            except av.FFmpegError:
                errors_in_a_row += 1
        self._reader.raise_failure()

    def seek(self, timeline: Timeline, keyframe: int) -> bool:
        """Go to about the keyframe at this position in `keyframes`. False if the file does not allow it."""
        by_byte = self.demuxer in formats.SOUGHT_BY_BYTE
        target = timeline.keyframe_extents[keyframe, 0] if by_byte else timeline.keyframe_stamps[keyframe]
        stream = self.input.streams[timeline.stream_index]
        try:
            self.input.seek(int(target), stream=stream, unsupported_byte_offset=by_byte)
        except av.FFmpegError:
            return False
        return True

    def rewind(self) -> None:
        """Go back to the very first packet, which no seek promises. Streams must be looked up again."""
        self.input.close()
        self.input = self._open()

    def close(self) -> None:
        self.input.close()


@contextmanager
def open_container(opener: Opener, device: str | None = None) -> Iterator[Container]:
    """FFmpeg's errors come out as `UnreadableVideoError`; those of the opener and its file as they are."""
    with closing(opener()) as file, closing(Container(file, device)) as container:
        try:
            yield container
        except av.FFmpegError as error:
            raise damaged(f"FFmpeg reports: {error.strerror}") from error


def damaged(cause: str) -> UnreadableVideoError:
    return UnreadableVideoError(
        f"The video cannot be decoded ({cause}). Check that it plays, or convert it to H.264 in MP4."
    )
