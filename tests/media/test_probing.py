import io
import resource
import struct
import subprocess
import sys
import zipfile
from contextlib import closing

import av
import numpy as np
import pytest
from av.stream import Disposition
from PIL import Image

from framescout.errors import UnreadableVideoError
from framescout.media import container, formats, scanning, tracks
from framescout.media.frames import read_frames
from framescout.media.pool import DecoderPool
from framescout.media.probing import probe
from framescout.subtitles.cues import Cue
from tests.media.clips import (
    FPS,
    opener,
    painted,
    read_numbers,
    subtitles,
    tone,
    video_packets,
    write_clip,
)


def refusal(path):
    with pytest.raises(UnreadableVideoError) as caught:
        probe(opener(path))
    return str(caught.value)


@pytest.mark.parametrize(
    ("name", "codec", "media_type"),
    [
        ("a.mp4", "mpeg4", "video/mp4"),
        ("a.mov", "mpeg4", "video/quicktime"),
        ("a.mkv", "mpeg4", "video/x-matroska"),
        ("a.webm", "libvpx", "video/webm"),
        ("a.ts", "mpeg2video", "video/mp2t"),
    ],
)
def test_the_type_comes_from_the_bytes_and_not_the_name(tmp_path, name, codec, media_type):
    found = probe(opener(write_clip(tmp_path / name, 10, codec=codec, options={}).rename(tmp_path / "a.txt")))
    assert (found.media_type, found.timeline.width, found.timeline.height, found.has_audio) == (
        media_type,
        160,
        96,
        False,
    )


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "is empty"),
        ("Grüße\n".encode() * 500, "it is text"),
        (b"%PDF-1.7\n" + bytes(2000), "a PDF"),
        (np.random.default_rng(0).bytes(5000), "unknown format"),
    ],
    ids=["empty", "text", "pdf", "noise"],
)
def test_other_files_are_refused_as_what_they_are(tmp_path, data, reason):
    (tmp_path / "a.mp4").write_bytes(data)
    assert reason in refusal(tmp_path / "a.mp4")


@pytest.mark.parametrize("inside", ["a.mp4", "a.ts"])
def test_an_archive_is_refused_even_with_a_video_inside(tmp_path, inside):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(write_clip(tmp_path / inside), inside)
    assert "an archive" in refusal(tmp_path / "a.zip")


@pytest.mark.parametrize("suffix", ["jpg", "png", "gif", "webp", "bmp", "tiff", "avif"])
def test_a_still_picture_is_refused(tmp_path, suffix):
    Image.fromarray(painted(5)).save(tmp_path / f"a.{suffix}")
    assert "a still picture" in refusal(tmp_path / f"a.{suffix}")


def cover_art(output):
    stream = output.add_stream("png")
    stream.width, stream.height, stream.pix_fmt = 160, 96, "rgb24"
    stream.disposition = Disposition.attached_pic
    return stream.encode(av.VideoFrame.from_ndarray(painted(5))) + stream.encode(None)


@pytest.mark.parametrize(
    ("name", "codec", "extras", "reason"),
    [
        ("a.wav", "pcm_s16le", [], "audio without a picture"),
        ("a.m4a", "aac", [], "audio without a picture"),
        ("a.mp4", "aac", [cover_art], "audio with cover art"),
        ("a.mp3", "libmp3lame", [cover_art], "audio with cover art"),
    ],
)
def test_audio_is_refused(tmp_path, name, codec, extras, reason):
    with av.open(tmp_path / name, "w") as output:
        output.mux([packet for add in [*extras, tone((0, 1), codec=codec)] for packet in add(output)])
    assert reason in refusal(tmp_path / name)


def test_a_video_with_cover_art_is_a_video(tmp_path):
    path = write_clip(tmp_path / "a.mp4", 10, extras=[cover_art])
    assert probe(opener(path)).timeline.frame_count == 10


@pytest.mark.parametrize(
    "script",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:4,\n{}\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile {}\n",
    ],
    ids=["hls", "concat"],
)
def test_a_playlist_never_opens_the_file_it_names(tmp_path, monkeypatch, script):
    monkeypatch.chdir(tmp_path)
    playlist = tmp_path / "list.m3u8"
    playlist.write_text(script.format(write_clip(tmp_path / "private.ts").name))
    with av.open(playlist.name) as unguarded:
        assert next(unguarded.decode(video=0)).width == 160
    assert "a playlist" in refusal(playlist)


@pytest.mark.parametrize("only_guard", ["format_whitelist", "protocol_whitelist"])
def test_each_guard_against_nested_opens_holds_by_itself(tmp_path, monkeypatch, only_guard):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(formats, "check_head", lambda head: None)
    monkeypatch.setattr(
        container, "_CONTAINER_OPTIONS", {only_guard: container._CONTAINER_OPTIONS[only_guard]}
    )
    (tmp_path / "list").write_text(f"ffconcat version 1.0\nfile {write_clip(tmp_path / 'private.ts').name}\n")
    assert "not a video" in refusal(tmp_path / "list")


def test_a_mov_that_refers_to_another_file_is_refused(tmp_path):
    data = bytearray(write_clip(tmp_path / "private.mov").read_bytes())
    # Swap the data reference that says "in this file" for a Mac alias record that names the other one.
    name = b"/private.mov\0\0"
    alias = bytes(134) + struct.pack(">HH16xHH", 1, 1, 2, len(name)) + name + b"\xff\xff\0\0"
    entry = data.rindex(b"dref") + 12
    data[entry : entry + 12] = struct.pack(">I4s", 8 + len(alias), b"alis") + alias
    for box in (b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref"):
        start = data.rindex(box) - 4
        struct.pack_into(">I", data, start, struct.unpack_from(">I", data, start)[0] + len(alias) - 4)
    (tmp_path / "reference.mov").write_bytes(data)
    with av.open(tmp_path / "reference.mov", container_options={"enable_drefs": "1"}) as unguarded:
        assert next(unguarded.decode(video=0)).width == 160
    assert "refers to other files" in refusal(tmp_path / "reference.mov")


def test_an_unknown_codec_is_refused(tmp_path):
    path = write_clip(tmp_path / "a.mkv", 5)
    path.write_bytes(path.read_bytes().replace(b"V_MPEG4/ISO/AVC", b"V_MPEG4/ISO/XYZ"))
    assert "no decoder" in refusal(path)


def test_too_many_pixels_are_refused(tmp_path):
    (tmp_path / "a.y4m").write_bytes(b"YUV4MPEG2 W9000 H9000 F25:1 Ip C420\nFRAME\n" + bytes(1000))
    assert "9000x9000" in refusal(tmp_path / "a.y4m")


def test_a_small_file_with_a_huge_picture_is_refused_before_it_is_decoded(tmp_path):
    jpeg = io.BytesIO()
    Image.new("L", (16_000, 16_000)).save(jpeg, "JPEG")
    with av.open(tmp_path / "a.avi", "w") as output:
        packet = av.Packet(jpeg.getvalue())
        packet.stream, packet.pts = output.add_mux_stream("mjpeg", FPS, width=16_000, height=16_000), 0
        output.mux(packet)
    with closing(DecoderPool(1, deadline_s=60)) as pool:
        before_kb = pool.run(resource.getrusage, resource.RUSAGE_SELF).ru_maxrss
        with pytest.raises(UnreadableVideoError, match="limit of 8192x8192"):
            pool.run(probe, opener(tmp_path / "a.avi"))
        assert pool.run(resource.getrusage, resource.RUSAGE_SELF).ru_maxrss - before_kb < 100_000


def test_too_many_frames_or_subtitles_are_refused(tmp_path, monkeypatch):
    path = write_clip(tmp_path / "a.mkv", 60, extras=[subtitles("subrip", b"word " * 100)])
    monkeypatch.setattr(tracks, "MAX_SUBTITLE_BYTES", 500)
    assert "subtitles are over the limit" in refusal(path)
    monkeypatch.setattr(scanning, "_MAX_FRAMES", 10)
    assert "10 frames" in refusal(path)  # before the cue at frame 25 was reached


def test_the_longest_video_is_a_day(tmp_path):
    assert "24 hours" in refusal(write_clip(tmp_path / "a.mkv", ticks=[0, 1, 25 * 3600 * FPS]))
    assert (
        probe(opener(write_clip(tmp_path / "b.mkv", ticks=[0, 1, 23 * 3600 * FPS]))).timeline.frame_count == 3
    )


@pytest.mark.parametrize("bytes_into_packet", [0, 5])
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.flv"])
def test_a_recording_cut_short_gives_what_is_there_and_says_so(tmp_path, name, bytes_into_packet):
    path = write_clip(tmp_path / name, muxer_options={"movflags": "faststart"} if name == "a.mp4" else None)
    path.write_bytes(path.read_bytes()[: video_packets(path)[60].pos + bytes_into_packet])
    found = probe(opener(path))
    assert found.notices == ["The recording is cut short: only its first 2.4 s can be played."]
    assert read_numbers(path, found.timeline, range(found.timeline.frame_count)) == list(range(60))


def test_sound_that_outlasts_the_picture_is_no_damage(tmp_path):
    found = probe(opener(write_clip(tmp_path / "a.mkv", 25, extras=[tone((0, 3))])))
    assert (found.notices, found.has_audio, found.timeline.duration_s) == ([], True, pytest.approx(1))


def test_an_mp4_cut_before_its_index_is_refused(tmp_path):
    path = write_clip(tmp_path / "a.mp4")
    path.write_bytes(path.read_bytes()[: video_packets(path)[60].pos])
    assert "no readable index" in refusal(path)


def test_errors_of_the_storage_are_not_blamed_on_the_video(tmp_path):
    with pytest.raises(FileNotFoundError):
        probe(opener(tmp_path / "absent.mp4"))

    noise = np.random.default_rng(0).integers(0, 256, (60, 96, 160, 3), dtype=np.uint8)
    path = write_clip(tmp_path / "a.mkv", 60, paint=noise.__getitem__)
    data, timeline = path.read_bytes(), probe(opener(path)).timeline

    class FailingHalfway(io.BytesIO):
        def read(self, size):
            if self.tell() > len(data) // 2:
                raise ConnectionResetError("the share went away")
            return super().read(size)

    with pytest.raises(ConnectionResetError):
        probe(lambda: FailingHalfway(data))
    with pytest.raises(ConnectionResetError):
        read_frames(lambda: FailingHalfway(data), timeline, [59], (32, 32))


@pytest.mark.parametrize(
    ("name", "codec", "payload"),
    [
        ("a.mkv", "srt", "<i>Grüße,</i>\n{Welt}".encode()),
        ("a.mkv", "ass", r"0,0,Default,,0,0,0,,{\i1}Grüße,{note}\N\{Welt\}".encode()),
        ("a.mkv", "webvtt", "<v Ann>Grüße,\n{Welt}".encode()),
        ("a.mp4", "mov_text", b"\0\x0f" + "Grüße,\n{Welt}".encode()),
    ],
    ids=["srt", "ass", "webvtt", "mov_text"],
)
def test_embedded_subtitles_are_on_the_timelines_clock(tmp_path, name, codec, payload):
    track = subtitles(codec, payload, language="deu", start_s=3)
    found = probe(opener(write_clip(tmp_path / name, ticks=range(50, 150), extras=[track])))
    assert (found.cues, found.cue_language) == ([Cue(1.0, 2.5, "Grüße, {Welt}")], "deu")


@pytest.mark.parametrize(
    ("language", "default", "text", "notices"),
    [(None, 0, "one", 0), (None, 1, "deux", 0), ("de", 1, "drei", 0), ("ja", 1, "deux", 1)],
)
def test_the_choice_among_subtitle_tracks(tmp_path, language, default, text, notices):
    tracks = [
        subtitles("srt", b"one", language="eng"),
        subtitles("srt", b"deux", language="fre", disposition=default),
        subtitles("srt", b"nur Schilder", language="ger", disposition=Disposition.forced),
        subtitles("srt", b"drei", language="ger"),
    ]
    found = probe(opener(write_clip(tmp_path / "a.mkv", extras=tracks)), language)
    assert ([cue.text for cue in found.cues], len(found.notices)) == ([text], notices)


def test_a_timeline_can_be_used_without_ffmpeg():
    check = "import sys, framescout.media.timeline; assert 'av' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)
