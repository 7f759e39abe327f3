import numpy as np
import pytest

from framescout.media import decoding
from framescout.media.container import Container
from framescout.media.frames import read_frames
from framescout.media.probing import probe
from framescout.media.timeline import Timeline
from tests.media.clips import (
    B_FRAMES,
    FPS,
    number_in,
    opener,
    painted,
    read_numbers,
    tone,
    video_packets,
    write_clip,
)

OPEN_GOP = {"x264-params": B_FRAMES["x264-params"] + ":open-gop=1"}
MPEG = {"g": "12", "bf": "2", "sc_threshold": "1000000000"}
X265 = "keyint=20:bframes=3:b-adapt=0:scenecut=0:log-level=none:pools=none"
ENCODINGS = {
    "b_frames.mp4": {},
    "b_frames.mkv": {},
    "b_frames.ts": {},
    "b_frames.flv": {},
    "b_frames.avi": {},
    "b_frames.h264": {},
    "fragmented.mp4": {"muxer_options": {"movflags": "frag_keyframe+empty_moov"}},
    "no_index.mkv": {"muxer_options": {"live": "1"}},
    "open_gop.mp4": {"options": OPEN_GOP},
    "open_gop.ts": {"options": OPEN_GOP},
    "open_gop.avi": {"options": OPEN_GOP},
    "refresh.mkv": {"options": {"x264-params": "keyint=20:intra-refresh=1:bframes=0:scenecut=0"}},
    "interlaced.ts": {"options": {"x264-params": B_FRAMES["x264-params"] + ":tff=1"}},
    "hevc.mp4": {"codec": "libx265", "options": {"x265-params": X265}},
    "hevc_layers.mkv": {"codec": "libx265", "options": {"x265-params": X265 + ":temporal-layers=3"}},
    "hevc.hevc": {"codec": "libx265", "options": {"x265-params": X265}},
    "av1.mkv": {"codec": "libsvtav1", "options": {"g": "20", "preset": "12"}},
    "vp9.webm": {"codec": "libvpx-vp9", "options": {"g": "20", "cpu-used": "8"}},
    "mpeg2.mpg": {"codec": "mpeg2video", "options": MPEG},
    "mpeg2.ts": {"codec": "mpeg2video", "options": MPEG},
    "mpeg2.mxf": {"codec": "mpeg2video", "options": MPEG},
    "mpeg4.avi": {"codec": "mpeg4", "options": MPEG},
    "wmv2.wmv": {"codec": "wmv2", "options": {"g": "12"}},
    "prores.mov": {"codec": "prores", "options": {}, "pix_fmt": "yuv422p10le"},
    "animated.gif": {"codec": "gif", "options": {}, "pix_fmt": "rgb8"},
}


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = write_clip(tmp_path_factory.mktemp("clip") / "clip.mp4")
    return path, probe(opener(path)).timeline


@pytest.mark.parametrize("name", ENCODINGS)
def test_any_choice_of_frames_gives_those_frames(tmp_path, name):
    path = write_clip(tmp_path / name, **ENCODINGS[name])
    found = probe(opener(path))
    timeline = found.timeline
    assert found.notices == []
    assert timeline.times_s == pytest.approx(np.arange(100) / FPS, abs=1e-3)
    assert timeline.duration_s == pytest.approx(4.0, abs=1e-3)
    assert read_numbers(path, timeline, range(100)) == list(range(100))

    sequential = read_frames(opener(path), timeline, range(100), (80, 48))
    random = np.random.default_rng(0)
    choices = [[index] for index in (*range(56, 64), 0, 97, 98, 99)]
    choices += [random.choice(100, count).tolist() for count in (2, 3, 5, 8, 30)]
    for indices in choices:
        pictures = read_frames(opener(path), timeline, indices, (80, 48))
        assert np.array_equal(pictures, sequential[indices]), indices


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv", "clip.ts"])
def test_only_what_is_needed_is_decoded(tmp_path, monkeypatch, name):
    path = write_clip(tmp_path / name)
    timeline = probe(opener(path)).timeline
    fed, decoded, decode_packet = [], [], decoding.decode_packet

    def spy(decoder, packet, *label):
        fed.extend(label)
        frames = decode_packet(decoder, packet, *label)
        decoded.extend(frame.pts for frame in frames)
        return frames

    monkeypatch.setattr(decoding, "decode_packet", spy)
    monkeypatch.delattr(Container, "rewind")
    assert timeline.keyframes.tolist() == [0, 20, 40, 60, 80]
    assert read_numbers(path, timeline, [20, 80]) == fed == [20, 80]
    decoded.clear()
    assert read_numbers(path, timeline, [45, 48]) == [45, 48]
    assert decoded == [40, 42, 44, 45, 46, 48]


def test_variable_rate_and_a_late_start(tmp_path):
    path = write_clip(tmp_path / "vfr.mkv", ticks=[250, 251, 252, 275, 276, 350, 351])
    timeline = probe(opener(path)).timeline
    assert timeline.times_s == pytest.approx([0, 0.04, 0.08, 1, 1.04, 4, 4.04])
    assert timeline.frames_at([-5, 0, 0.039, 0.04, 0.9, 3.99, 4, 99]).tolist() == [0, 0, 0, 1, 2, 4, 5, 6]
    assert read_numbers(path, timeline, timeline.frames_at([3.0, 0.5])) == [4, 2]


def test_an_edit_list_hides_the_first_frames(tmp_path):
    path = write_clip(tmp_path / "trimmed.mp4", ticks=range(-27, 73))
    found = probe(opener(path))
    assert (found.timeline.frame_count, found.notices) == (73, [])
    assert found.timeline.keyframes.tolist() == [0, 13, 33, 53]
    assert read_numbers(path, found.timeline, [0, 12, 13, 72]) == [27, 39, 40, 99]


def test_a_recording_that_starts_between_keyframes(tmp_path):
    path = write_clip(tmp_path / "late.ts", options=OPEN_GOP)
    path.write_bytes(path.read_bytes()[video_packets(path)[7].pos :])
    timeline = probe(opener(path)).timeline
    assert read_numbers(path, timeline, range(timeline.frame_count)) == list(range(20, 100))


def test_joined_recordings_play_one_after_the_other(tmp_path):
    path = write_clip(tmp_path / "joined.ts")
    path.write_bytes(path.read_bytes() * 2)
    timeline = probe(opener(path)).timeline
    assert timeline.times_s == pytest.approx(np.arange(200) / FPS)
    assert read_numbers(path, timeline, [5, 99, 100, 163]) == [5, 99, 0, 63]


def test_a_broadcast_may_change_its_size_and_gain_a_track(tmp_path):
    first = write_clip(tmp_path / "first.ts", 250)
    second = write_clip(
        tmp_path / "second.ts", paint=lambda n: painted(n).repeat(2, axis=1), extras=[tone((0, 4))]
    )
    first.write_bytes(first.read_bytes() + second.read_bytes())
    timeline = probe(opener(first)).timeline
    pictures = read_frames(opener(first), timeline, [249, 250, 349], timeline.size_within(None))
    assert pictures.shape == (3, 96, 160, 3)
    assert [number_in(picture) for picture in pictures] == [249, 0, 99]


@pytest.mark.parametrize(
    ("lost", "asked", "given"),
    [(range(40, 60), [39, 42, 58, 70], [39, 39, 60, 70]), (range(40, 100), [10, 95], [10, 39])],
)
def test_the_nearest_frame_stands_in_for_a_damaged_one(tmp_path, lost, asked, given):
    path = write_clip(tmp_path / "damaged.mp4")
    data, packets = bytearray(path.read_bytes()), video_packets(path)
    for packet in (packets[number] for number in lost):
        data[packet.pos : packet.pos + packet.size] = b"\xff" * packet.size
    path.write_bytes(data)
    assert read_numbers(path, probe(opener(path)).timeline, asked) == given


def test_a_timeline_survives_storage(clip):
    _, timeline = clip
    restored = Timeline.from_bytes(timeline.to_bytes())
    for name, value in vars(timeline).items():
        assert type(getattr(restored, name)) is type(value)
        assert np.array_equal(getattr(restored, name), value)
    assert restored.fps == pytest.approx(FPS)
