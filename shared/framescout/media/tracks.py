"""Chooses a subtitle track inside a video file and reads its cues."""

import av
from av.stream import Disposition
from av.subtitles.stream import SubtitleStream
from av.subtitles.subtitle import AssSubtitle

from framescout.errors import UnreadableVideoError
from framescout.media.container import Container
from framescout.media.timeline import Timeline
from framescout.subtitles.cues import MAX_SUBTITLE_BYTES, Cue, tidy
from framescout.subtitles.languages import same_language
from framescout.subtitles.markup import plain_text

# The other decoders leave braces that are meant to be seen unescaped.
_STRICT_ASS_CODECS = {"ass", "ssa", "text", "webvtt"}
_TEXT_CODECS = _STRICT_ASS_CODECS | {"mov_text", "srt", "subrip"}
_BITMAP_CODECS = {"dvbsub", "dvdsub", "pgssub", "xsub"}
# FFmpeg decodes every text format to an ASS event, whose words follow this many other fields.
_ASS_FIELDS_BEFORE_TEXT = 8
_TIMES_BYTES = 32  # what a cue's times would take in a file
SEND_A_FILE = "For other words, send a subtitle file."  # ends each notice that such a file makes moot


class SubtitleTrack:
    """The text track in the language asked for, else the default one, else the first; there may be none."""

    def __init__(self, container: Container, language: str | None) -> None:
        streams = container.input.streams.subtitles
        # FFmpeg does not know WebVTT under the name that mkvmerge gives it, but its packets are bare text.
        bare = [s for s in streams if container.demuxer == "matroska" and _codec(s) is None]
        texts = [s for s in streams if _codec(s) in _TEXT_CODECS or s in bare]
        asked = [s for s in texts if same_language(s.language or "", language)] if language else []
        self.stream = max(asked or texts, key=_preference, default=None)
        self.language = self.stream.language if self.stream and self.stream.language != "und" else None
        self.notices: list[str] = []
        self._events: list[tuple[float, float, int, str]] = []
        self._size_bytes = 0
        if any(_codec(stream) in _BITMAP_CODECS for stream in streams):
            self.notices.append(
                f"A bitmap subtitle track was passed over, as it holds no text. {SEND_A_FILE}"
            )
        elif streams and not texts:
            self.notices.append(f"A subtitle track in an unsupported format was passed over. {SEND_A_FILE}")
        if language and texts and not asked:
            self.notices.append(
                f"No subtitle track is marked as '{language}', so another one was read. {SEND_A_FILE}"
            )

    def add(self, packet: "av.Packet[SubtitleStream]") -> None:
        self._size_bytes += packet.size + _TIMES_BYTES
        if self._size_bytes > MAX_SUBTITLE_BYTES:
            raise UnreadableVideoError(
                f"Its subtitles are over the limit of {MAX_SUBTITLE_BYTES // 2**20} MiB. Remove the track."
            )
        if packet.pts is None:
            return
        try:
            text = _text(packet)
        except (av.FFmpegError, UnicodeDecodeError):
            return
        start_s = float(packet.pts * packet.time_base)
        length_s = float((packet.duration or 0) * packet.time_base)
        self._events.append((start_s, length_s, packet.pos or 0, text))

    def cues(self, timeline: Timeline) -> list[Cue]:
        cues = []
        for file_time_s, length_s, byte_offset, text in self._events:
            start_s = timeline.from_file_clock(file_time_s, byte_offset)
            cues.append(Cue(start_s, start_s + length_s, text))
        return tidy(cues)


def _text(packet: "av.Packet[SubtitleStream]") -> str:
    codec = _codec(packet.stream)
    if codec is None:
        return plain_text(bytes(packet).decode())
    events = [part.ass.decode(errors="replace") for part in packet.decode() if isinstance(part, AssSubtitle)]
    markup = "\n".join(event.split(",", _ASS_FIELDS_BEFORE_TEXT)[-1] for event in events)
    return plain_text(markup, ass=codec in _STRICT_ASS_CODECS)


def _codec(stream: SubtitleStream) -> str | None:
    return stream.codec_context.name if stream.codec_context else None


def _preference(stream: SubtitleStream) -> tuple[bool, bool]:
    """A forced track holds only the few lines in a foreign tongue, so it comes last."""
    return Disposition.forced not in stream.disposition, Disposition.default in stream.disposition
