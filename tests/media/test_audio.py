import numpy as np
import pytest

from framescout.media.audio import SAMPLE_RATE, read_audio
from framescout.media.probing import probe
from tests.media.clips import TONE_HZ, opener, tone, write_clip


def listen(path, start_s, end_s):
    return read_audio(opener(path), probe(opener(path)).timeline, start_s, end_s)


def audible_spans_s(samples):
    loud = np.abs(samples).reshape(-1, SAMPLE_RATE // 100).max(axis=1) > 0.25
    return (np.flatnonzero(np.diff(loud, prepend=False, append=False)) / 100).tolist()


def test_samples_are_the_sound_at_that_time(tmp_path):
    path = write_clip(tmp_path / "a.mov", 200, extras=[tone((0, 8), codec="pcm_s16le", rate=44_100)])
    samples = listen(path, 5.01, 7.01)
    expected = 0.5 * np.sin(2 * np.pi * TONE_HZ * (5.01 + np.arange(2 * SAMPLE_RATE) / SAMPLE_RATE))
    assert samples.dtype == np.float32
    assert np.abs(samples - expected).max() < 0.05


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "aac"), ("a.mkv", "libopus"), ("a.ts", "mp2")])
def test_sound_is_on_the_clock_of_a_picture_that_starts_late(tmp_path, name, codec):
    sound = tone((0, 10), codec=codec, silent_s=(7, 8))
    path = write_clip(tmp_path / name, ticks=range(50, 250), extras=[sound])
    assert audible_spans_s(listen(path, 0, 7)) == pytest.approx([0, 5, 6, 7], abs=0.021)
    assert audible_spans_s(listen(path, 4, 7)) == pytest.approx([0, 1, 2, 3], abs=0.021)


def test_a_late_start_gaps_and_the_end_are_silence(tmp_path):
    path = write_clip(tmp_path / "a.mkv", extras=[tone((1, 2), (3, 4), codec="pcm_s16le")])
    samples = listen(path, 0, 5)
    assert len(samples) == 5 * SAMPLE_RATE
    assert audible_spans_s(samples) == pytest.approx([1, 2, 3, 4], abs=0.011)


def test_sound_follows_the_picture_across_a_splice(tmp_path):
    path = write_clip(tmp_path / "a.ts", extras=[tone((0, 4), codec="mp2", silent_s=(2, 3))])
    path.write_bytes(path.read_bytes() * 2)
    assert audible_spans_s(listen(path, 5, 7.5)) == pytest.approx([0, 1, 2, 2.5], abs=0.021)


def test_a_video_without_sound_is_silent(tmp_path):
    assert np.array_equal(listen(write_clip(tmp_path / "a.mp4"), 1, 2), np.zeros(SAMPLE_RATE))
