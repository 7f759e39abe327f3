"""Speech to cues, with Whisper on CTranslate2."""

import logging
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from framescout.lazy import Lazy
from framescout.media.audio import SAMPLE_RATE
from framescout.models.devices import has_cuda
from framescout.models.preparation import loading, prepared
from framescout.models.voice_activity import (
    LONGEST_UTTERANCE_S,
    AudioReader,
    Samples,
    Utterance,
    find_utterances,
)
from framescout.subtitles.cues import Cue, tidy
from framescout.subtitles.languages import same_language

if TYPE_CHECKING:
    from faster_whisper import WhisperModel
    from faster_whisper.transcribe import Segment

logger = logging.getLogger(__name__)

# Two lines of 42 characters for seven seconds, the usual limits of a subtitle.
_LONGEST_CUE_CHARACTERS = 84
_LONGEST_CUE_S = 7.0
_LONGEST_PAUSE_IN_CUE_S = 1.0
_SENTENCE_ENDS = tuple(".?!…。？！؟।")

# Text that compresses better than this is Whisper caught in a loop.
_LOOP_COMPRESSION_RATIO = 2.4
_LOOP_TOKENS = 4
# Whisper listens again to whatever follows its last word, and invents a phrase if that is only a breath.
_SHORTEST_REMAINDER_S = 1.0


class Transcriber:
    """Whisper, fetched and loaded when the first speech is heard."""

    def __init__(self, model_name: str, cache_dir: Path, threads: int) -> None:
        self.model = Lazy(partial(_load, model_name, cache_dir, threads))

    def transcribe(
        self, read_audio: AudioReader, duration_s: float, language: str | None = None
    ) -> Iterator[Cue]:
        """Cues in time order. `read_audio(start_s, end_s)` gives 16 kHz mono on the video's clock.

        Unless `language` names one that Whisper knows, it is detected for every half minute of speech.
        """
        for passage in _passages(find_utterances(read_audio, duration_s)):
            samples = np.concatenate([utterance.samples for utterance in passage])
            words = _recognise(self.model(), samples, language)
            yield from tidy(_join_words(_on_video_clock(words, passage)))


def _convert(model_name: str, folder: Path) -> None:
    from ctranslate2.converters import TransformersConverter

    # Without a tokenizer in the folder, faster-whisper fetches one at every start.
    converter = TransformersConverter(model_name, copy_files=["tokenizer.json", "preprocessor_config.json"])
    converter.convert(str(folder), quantization="int8", force=True)


def _load(model_name: str, cache_dir: Path, threads: int) -> "WhisperModel":
    from faster_whisper import WhisperModel

    folder = prepared(cache_dir, model_name, "ctranslate2-int8", partial(_convert, model_name))
    load_on = partial(WhisperModel, str(folder), compute_type="int8", cpu_threads=threads)
    if has_cuda():
        try:
            model = load_on(device="cuda")
            # CTranslate2 looks for its CUDA libraries, which need not be torch's, only when it first runs.
            model.encode(model.feature_extractor(np.zeros(SAMPLE_RATE, dtype=np.float32)))
        except (RuntimeError, ValueError) as error:
            logger.warning("Speech is transcribed on the CPU, because CUDA failed: %s", error)
        else:
            return model
    with loading(model_name):
        return load_on(device="cpu")


def _passages(utterances: Iterable[Utterance]) -> Iterator[list[Utterance]]:
    """Groups that fill Whisper's input, since encoding a short one costs as much as a full one."""
    passage: list[Utterance] = []
    for utterance in utterances:
        if sum(earlier.duration_s for earlier in passage) + utterance.duration_s > LONGEST_UTTERANCE_S:
            yield passage
            passage = []
        passage.append(utterance)
    if passage:
        yield passage


def _recognise(model: "WhisperModel", samples: Samples, language: str | None) -> list[Cue]:
    """One cue a word, timed from the first sample. Words bring their own spaces, if their script has any."""
    code = next((code for code in model.supported_languages if same_language(code, language or "")), None)

    def decode(no_repeat_ngram_size: int) -> list["Segment"]:
        segments, _ = model.transcribe(
            samples,
            # `multilingual` replaces the stand-in with what it detects, and spares None's second encoding.
            language=code or "en",
            multilingual=code is None and model.model.is_multilingual,
            # The default falls back on sampling, which differs from run to run.
            temperature=0.0,
            no_repeat_ngram_size=no_repeat_ngram_size,
            condition_on_previous_text=False,
            word_timestamps=True,
        )
        last_seek = max(len(samples) / SAMPLE_RATE - _SHORTEST_REMAINDER_S, 0) * model.frames_per_second
        return [segment for segment in segments if segment.seek <= last_seek]

    segments = decode(no_repeat_ngram_size=0)
    if any(segment.compression_ratio > _LOOP_COMPRESSION_RATIO for segment in segments):
        segments = decode(no_repeat_ngram_size=_LOOP_TOKENS)
    return [Cue(float(word.start), float(word.end), word.word) for part in segments for word in part.words]


def _on_video_clock(words: Iterable[Cue], passage: list[Utterance]) -> Iterator[Cue]:
    """Put the silences back. A word stays within the utterance that holds its middle."""
    offsets_s = [0.0, *accumulate(utterance.duration_s for utterance in passage[:-1])]
    for word in words:
        index = bisect_right(offsets_s, (word.start_s + word.end_s) / 2) - 1
        utterance = passage[index]
        within_s = np.clip(np.subtract([word.start_s, word.end_s], offsets_s[index]), 0, utterance.duration_s)
        start_s, end_s = (utterance.start_s + within_s).tolist()
        yield Cue(start_s, end_s, word.text)


def _join_words(words: Iterable[Cue]) -> list[Cue]:
    cues: list[Cue] = []
    for word in words:
        if cues and _continues(cues[-1], word):
            cues[-1] = Cue(cues[-1].start_s, word.end_s, cues[-1].text + word.text)
        else:
            cues.append(word)
    return cues


def _continues(cue: Cue, word: Cue) -> bool:
    if word.start_s - cue.end_s > _LONGEST_PAUSE_IN_CUE_S:
        return False
    return (
        not cue.text.endswith(_SENTENCE_ENDS)
        and len(cue.text + word.text) <= _LONGEST_CUE_CHARACTERS
        and word.end_s - cue.start_s <= _LONGEST_CUE_S
    )
