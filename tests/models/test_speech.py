from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.speech import Recording, film_clip, synthesised, text_of, word_error_rate
from framescout.media.audio import SAMPLE_RATE
from framescout.models import speech, voice_activity
from framescout.models.speech import Transcriber
from framescout.models.voice_activity import HANDOVER_S, LONGEST_UTTERANCE_S, WINDOW_S, find_utterances
from framescout.settings import Settings


@pytest.fixture(scope="module")
def transcriber():
    return Transcriber(Settings().speech_model, Settings().model_dir, threads=1)


@pytest.fixture(scope="module")
def film(data_dir):
    return film_clip(data_dir)


def transcribe(transcriber, recording, language=None):
    return list(transcriber.transcribe(recording.read, recording.duration_s, language))


def seconds(duration_s):
    return np.arange(round(duration_s * SAMPLE_RATE)) / SAMPLE_RATE


def silent_except(samples, starts_s, duration_s):
    track = np.zeros(duration_s * SAMPLE_RATE, dtype=np.float32)
    for start_s in starts_s:
        track[start_s * SAMPLE_RATE :][: len(samples)] = samples
    return Recording(track, "")


def test_film_dialogue_becomes_timed_cues(transcriber, film):
    cues = transcribe(transcriber, film)

    assert word_error_rate(film.text, text_of(cues)) < 0.35
    assert "universe" in next(cue.text for cue in cues if cue.start_s <= 2.5 < cue.end_s).lower()
    assert "crown jewel" in cues[-1].text
    assert (cues[-1].start_s, cues[-1].end_s) == pytest.approx((4.3, 6.0), abs=0.4)


def test_speech_keeps_its_time_after_long_silence_and_across_a_window_border(transcriber, film):
    start_s = WINDOW_S - 5
    cues = transcribe(transcriber, silent_except(film.samples, [start_s], WINDOW_S + 60), "en-US")

    [across] = [cue for cue in cues if "stolen the crown" in cue.text]
    assert (across.start_s - start_s, across.end_s - start_s) == pytest.approx((4.3, 6.0), abs=0.4)
    assert text_of(cues).lower().count("universe") == 1
    assert all(start_s <= cue.start_s < cue.end_s <= start_s + 7 for cue in cues)


def test_german_is_detected_and_pauses_are_put_back(transcriber, program):
    program("espeak-ng")
    greeting = synthesised("Guten Morgen und herzlich willkommen.", "de").samples
    recording = silent_except(greeting, [2], 50)
    remark = synthesised("Das Wetter ist heute sehr schön.", "de").samples
    recording.samples[40 * SAMPLE_RATE :][: len(remark)] = remark

    first, second = transcribe(transcriber, recording)

    assert "Morgen" in first.text
    assert "heute" in second.text
    assert (first.start_s, second.start_s) == pytest.approx((2, 40), abs=0.4)


@pytest.mark.parametrize(
    "sound",
    [
        pytest.param(seconds(0), id="nothing"),
        pytest.param(0 * seconds(20), id="silence"),
        pytest.param(np.random.default_rng(0).normal(0, 0.1, 20 * SAMPLE_RATE), id="noise"),
        pytest.param(0.5 * np.sin(2 * np.pi * 440 * seconds(20)), id="tone"),
    ],
)
def test_sound_without_speech_gives_no_cues_and_needs_no_model(sound, tmp_path):
    transcriber = Transcriber(str(tmp_path / "absent"), tmp_path, threads=1)

    assert transcribe(transcriber, Recording(sound.astype(np.float32), "")) == []
    assert not any(tmp_path.iterdir())


def test_unbroken_speech_is_read_in_windows_and_cut_only_between_words(monkeypatch):
    monkeypatch.setattr(
        "faster_whisper.vad.get_speech_timestamps", lambda samples, _: [{"start": 0, "end": len(samples)}]
    )
    is_word = seconds(HANDOVER_S + WINDOW_S + 40) % 7 < 6.7
    recording = Recording(np.where(is_word, 0.5, 0.01).astype(np.float32), "")

    def read(start_s, end_s):
        assert end_s - start_s <= WINDOW_S + 1 / SAMPLE_RATE
        return recording.read(start_s, end_s)

    utterances = list(find_utterances(read, recording.duration_s))

    assert np.array_equal(np.concatenate([each.samples for each in utterances]), recording.samples)
    assert max(each.duration_s for each in utterances) <= LONGEST_UTTERANCE_S
    for earlier, later in pairwise(utterances):
        assert later.start_s == pytest.approx(earlier.start_s + earlier.duration_s)
        assert not is_word[round(later.start_s * SAMPLE_RATE)]


def segment(text, compression_ratio=1.0, seek=0, word_s=0.25):
    words = [
        SimpleNamespace(start=index * word_s, end=(index + 1) * word_s, word=f" {word}")
        for index, word in enumerate(text.split())
    ]
    return SimpleNamespace(words=words, compression_ratio=compression_ratio, seek=seek)


@pytest.fixture
def scripted(monkeypatch, tmp_path):
    """Transcribe 20 s with a Whisper that gives these answers in turn. Returns cues, and its last options."""

    def run(*answers, language=None):
        remaining, asked = iter(answers), {}

        def answer(_samples, **options):
            asked.update(options)
            return next(remaining), None

        whisper = SimpleNamespace(
            transcribe=answer,
            supported_languages=["en", "de"],
            frames_per_second=100,
            model=SimpleNamespace(is_multilingual=True),
        )
        monkeypatch.setattr(speech, "_load", lambda *_: whisper)
        monkeypatch.setattr(voice_activity, "_speech_spans", lambda samples: [(0, len(samples))])
        return transcribe(Transcriber("scripted", tmp_path, 1), Recording(seconds(20), ""), language), asked

    return run


@pytest.mark.parametrize(
    ("tag", "code"), [("de", "de"), ("de-DE", "de"), ("ger", "de"), ("tlh", None), ("?", None), (None, None)]
)
def test_a_known_language_is_imposed_and_any_other_detected(scripted, tag, code):
    _, asked = scripted([], language=tag)

    assert (None if asked["multilingual"] else asked["language"]) == code


@pytest.mark.parametrize(("count", "word_s"), [(70, 0.25), (10, 1.9)])
def test_an_endless_sentence_is_split_into_subtitles(scripted, count, word_s):
    text = " ".join(f"word{index}" for index in range(count))
    cues, _ = scripted([segment(text, word_s=word_s)])

    assert text_of(cues) == text
    assert all(len(cue.text) <= 84 and cue.end_s - cue.start_s <= 7 for cue in cues)


def test_a_loop_is_decoded_again_without_repeats(scripted):
    cues, asked = scripted([segment("oh yeah " * 30, compression_ratio=9)], [segment("Hello.")])

    assert text_of(cues) == "Hello."
    assert asked["no_repeat_ngram_size"] > 0


def test_words_heard_in_the_breath_after_the_last_sentence_are_dropped(scripted):
    cues, _ = scripted([segment("Goodbye."), segment("Thanks for watching!", seek=1970)])

    assert text_of(cues) == "Goodbye."
