"""Every video in the evaluation data, against what the ffmpeg program shows."""

import re
import shutil
import subprocess

import numpy as np
import pytest

from framescout.errors import UnreadableVideoError
from framescout.media.audio import read_audio
from framescout.media.frames import read_frames
from framescout.media.probing import probe
from tests.media.clips import opener

SIDE = 96
COMPARED_S = 12
LUMA = [0.299, 0.587, 0.114]
HDR = {"dolbyVision-hdr.MOV", "hlg10-color-test.mp4"}
NOT_VIDEOS = {"friday.vtt", "sample_audio_only.mp4"}
TONE_MAP = (
    "format=yuv444p10le,zscale=t=linear:npl=203,format=gbrpf32le,zscale=p=bt709,"
    "tonemap=mobius:param=0.5:peak=100:desat=0,zscale=t=iec61966-2-1,"
)


@pytest.fixture
def videos(data_dir):
    return data_dir / "videos"


def shown_by_ffmpeg(path):
    """The times, upright display size and small pictures of the frames in the first seconds."""
    assert shutil.which("ffmpeg"), "the tests on the evaluation data need the ffmpeg program"
    filters = f"showinfo=checksum=0,scale={SIDE}:{SIDE}:flags=bilinear+full_chroma_int+accurate_rnd,"
    filters += TONE_MAP if path.name in HDR else ""
    command = ["ffmpeg", "-nostdin", "-nostats", "-threads", "1", "-t", str(COMPARED_S), "-i", path, "-an"]
    command += ["-vf", filters + "format=rgb24", "-vsync", "passthrough", "-f", "rawvideo", "-"]
    done = subprocess.run(command, capture_output=True, check=True)
    log = done.stderr.decode(errors="replace")
    pictures = np.frombuffer(done.stdout, np.uint8).reshape(-1, SIDE, SIDE, 3)
    times_s = np.array(re.findall(r"pts_time:(\S+)", log), dtype=float)[: len(pictures)]
    across, down, width, height = map(int, re.search(r"sar:(\d+)/(\d+) s:(\d+)x(\d+)", log).groups())
    return times_s - times_s[0], (round(width * (across / down or 1)), height), pictures


def test_every_video_shows_what_ffmpeg_shows(videos, subtests):
    for path in sorted(path for path in videos.iterdir() if path.name not in NOT_VIDEOS):
        with subtests.test(path.name):
            found = probe(opener(path))
            timeline = found.timeline
            times_s, size, expected = shown_by_ffmpeg(path)
            assert (found.timeline.width, found.timeline.height) == size
            assert not any("cut short" in notice for notice in found.notices)
            assert timeline.frame_count == len(times_s) or timeline.duration_s > COMPARED_S
            assert timeline.times_s[: len(times_s)] == pytest.approx(times_s, abs=1e-3)

            chosen = np.linspace(0, len(times_s) - 1, 5).astype(int)
            pictures = read_frames(opener(path), timeline, timeline.frames_at(times_s[chosen]), (SIDE, SIDE))
            difference = pictures.astype(int) - expected[chosen]
            # Older FFmpeg sites chroma half a pixel off, and the HDR chain ends in another gamma.
            colour_limit, luma_limit = (6, 6) if path.name in HDR else (3, 0.5)
            assert np.abs(difference).mean(axis=(1, 2, 3)).max() < colour_limit
            assert np.abs(difference @ LUMA).mean(axis=(1, 2)).max() < luma_limit


@pytest.mark.parametrize("name", ["long_180p_av1.mp4", "tears-of-steel-battle-clip-medium.webm"])
def test_seeking_equals_decoding_on(videos, name):
    video = opener(videos / name)
    timeline = probe(video).timeline
    in_sequence = read_frames(video, timeline, range(700), (32, 32))
    assert np.array_equal(read_frames(video, timeline, [333, 699], (32, 32)), in_sequence[[333, 699]])


def test_sound_with_wobbling_timestamps_is_unbroken(videos):
    path = videos / "tears-of-steel-battle-clip-medium.webm"
    command = ["ffmpeg", "-nostdin", "-i", path, "-t", "10", "-ac", "1", "-ar", "16000", "-f", "f32le", "-"]
    expected = np.frombuffer(subprocess.run(command, capture_output=True, check=True).stdout, np.float32)
    samples = read_audio(opener(path), probe(opener(path)).timeline, 0, 9)
    # The two may differ by a few milliseconds on where the sound starts.
    shifted = (expected[8000 + shift : len(samples) + shift] for shift in range(-80, 81))
    assert max(np.corrcoef(samples[8000:], other)[0, 1] for other in shifted) > 0.99


def test_audio_is_refused(videos):
    with pytest.raises(UnreadableVideoError, match="audio"):
        probe(opener(videos / "sample_audio_only.mp4"))


@pytest.mark.parametrize("name", ["sample_with_srt.mkv", "sample_with_vtt_subtitles.mkv"])
def test_embedded_text_is_read(videos, name):
    found = probe(opener(videos / name))
    assert (found.cues[0].text, found.notices) == ("This is the first subtitle.", [])


def test_bitmap_subtitles_are_passed_over_with_a_notice(videos):
    found = probe(opener(videos / "sample_with_pgs_subtitles.mkv"))
    assert found.cues == []
    assert "bitmap" in found.notices[0]
