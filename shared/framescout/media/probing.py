"""Reads a file once to learn whether it is a video that plays, and all that is needed to use it."""

from dataclasses import dataclass

import av
from av.stream import Disposition, Stream
from av.video.stream import VideoStream

from framescout.errors import UnreadableVideoError
from framescout.media import formats
from framescout.media.audio import audio_stream
from framescout.media.container import Container, Opener, open_container
from framescout.media.scanning import Scanner
from framescout.media.timeline import Timeline
from framescout.media.tracks import SubtitleTrack
from framescout.subtitles.cues import Cue

_NOT_FOOTAGE = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image
# The length in the header of a whole file is often off by a few frames.
_LENGTH_TOLERANCE_S = 0.5


@dataclass(frozen=True)
class Probe:
    timeline: Timeline
    has_audio: bool
    media_type: str
    """The MIME type to serve the file with."""
    cues: list[Cue]
    """The embedded subtitles, on the timeline's clock."""
    cue_language: str | None
    """As the file names it, such as "eng"."""
    notices: list[str]
    """What the owner should know, though the video is usable."""


def probe(opener: Opener, language: str | None = None) -> Probe:
    """Raises `UnreadableVideoError`, with the reason, for all but a video that plays."""
    with open_container(opener) as container:
        video = _video_stream(container)
        scanner = Scanner(video, container.demuxer)
        subtitles = SubtitleTrack(container, language)
        reached_s = _read_packets(container, video, scanner, subtitles)
        timeline = scanner.finish()
        if timeline.frame_count == 1 and container.demuxer in formats.ANIMATED_PICTURES:
            raise formats.not_a_video(formats.STILL_PICTURE)
        notices = list(subtitles.notices)
        if _is_cut_short(container, video, scanner, reached_s):
            notices.append(
                f"The recording is cut short: only its first {timeline.duration_s:.1f} s can be played."
            )
        cues = subtitles.cues(timeline)
        return Probe(
            timeline=timeline,
            has_audio=audio_stream(container) is not None,
            media_type=formats.media_type(container.demuxer, container.head),
            cues=cues,
            cue_language=subtitles.language if cues else None,
            notices=notices,
        )


def _video_stream(container: Container) -> VideoStream:
    """The default video track, else the largest."""
    streams = container.input.streams
    videos = [stream for stream in streams.video if not stream.disposition & _NOT_FOOTAGE]
    if not videos and streams.audio:
        raise formats.not_a_video("audio with cover art" if streams.video else "audio without a picture")
    if not videos:
        raise formats.not_a_video(formats.STILL_PICTURE if streams.video else "without a video track")
    decodable = [stream for stream in videos if stream.codec_context is not None]
    if not decodable:
        raise UnreadableVideoError("There is no decoder for the video's codec. Convert it to H.264 in MP4.")
    return max(
        decodable, key=lambda video: (Disposition.default in video.disposition, video.width * video.height)
    )


def _read_packets(
    container: Container, video: VideoStream, scanner: Scanner, subtitles: SubtitleTrack
) -> float:
    """Returns the time, on the file's clock, at which the last packet ends."""
    streams: list[Stream] = [video, subtitles.stream] if subtitles.stream else [video]
    if video.duration is None:
        # Only the whole file has a stated length then, and any track may be the one that fills it.
        streams = list(container.input.streams)
    ticks_s = {stream.index: float(stream.time_base or 0) for stream in streams}
    reached_s = 0.0
    for packet in container.packets(*streams):
        end_s = ((packet.pts or packet.dts or 0) + (packet.duration or 0)) * ticks_s[packet.stream_index]
        reached_s = max(reached_s, end_s)
        if packet.stream is video:
            scanner.add(packet)
        elif packet.stream is subtitles.stream:
            subtitles.add(packet)
    return reached_s


def _is_cut_short(container: Container, video: VideoStream, scanner: Scanner, reached_s: float) -> bool:
    if scanner.ends_mid_packet:
        return True
    if container.demuxer == "mov":
        return sum(1 for entry in video.index_entries if entry.size) > scanner.packet_count
    if container.demuxer == "avi":
        # FFmpeg scales an AVI's stated length to the bytes that are there, but not its frame count.
        stated_s = float(video.frames * (video.time_base or 0))
    elif video.duration is None:
        stated_s = (container.input.duration or 0) / av.time_base
    else:
        return False
    return stated_s > reached_s + _LENGTH_TOLERANCE_S
