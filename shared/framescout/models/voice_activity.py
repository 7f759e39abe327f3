"""Finds the stretches of a sound track in which somebody speaks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from framescout.media.audio import SAMPLE_RATE

Samples = NDArray[np.float32]
AudioReader = Callable[[float, float], Samples]

WINDOW_S = 300
# Whisper hears this much at a time.
LONGEST_UTTERANCE_S = 30
# An utterance that starts later than this in a window may run past its end, so it is left to the next one.
HANDOVER_S = WINDOW_S - LONGEST_UTTERANCE_S - 1

_CUT_SEARCH_S = 10
# Longer than the closure of a "t" or a "p", which is silence inside a word.
_PAUSE_S = 0.2


@dataclass(frozen=True)
class Utterance:
    start_s: float
    samples: Samples

    @property
    def duration_s(self) -> float:
        return len(self.samples) / SAMPLE_RATE


def find_utterances(read_audio: AudioReader, duration_s: float) -> Iterator[Utterance]:
    """Speech in time order, without overlaps, reading at most `WINDOW_S` at a time."""
    start_s = 0.0
    while start_s < duration_s:
        is_last = start_s + WINDOW_S >= duration_s
        window = read_audio(start_s, min(start_s + WINDOW_S, duration_s))
        handover = HANDOVER_S * SAMPLE_RATE
        resume = handover
        for first, end in _speech_spans(window):
            if first >= handover and not is_last:
                break
            # A view would keep the whole window alive.
            yield Utterance(start_s + first / SAMPLE_RATE, window[first:end].copy())
            resume = max(resume, end)
        if is_last:
            return
        start_s += resume / SAMPLE_RATE


def _speech_spans(samples: Samples) -> Iterator[tuple[int, int]]:
    from faster_whisper.vad import VadOptions, get_speech_timestamps

    # The detector's own length limit cuts through a word when it hears no pause, as over music.
    options = VadOptions(min_speech_duration_ms=250, min_silence_duration_ms=1000, speech_pad_ms=300)
    longest = LONGEST_UTTERANCE_S * SAMPLE_RATE
    for span in get_speech_timestamps(samples, options):
        first, end = span["start"], span["end"]
        while end - first > longest:
            earliest_cut = first + longest - _CUT_SEARCH_S * SAMPLE_RATE
            cut = earliest_cut + _quietest_point(samples[earliest_cut : first + longest])
            yield first, cut
            first = cut
        yield first, end


def _quietest_point(samples: Samples) -> int:
    pause = round(_PAUSE_S * SAMPLE_RATE)
    energy = np.cumsum(np.square(samples, dtype=np.float64))
    return int(np.argmin(energy[pause:] - energy[:-pause])) + pause // 2
