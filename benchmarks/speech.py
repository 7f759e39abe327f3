"""Word error rate and CPU cost of Whisper's sizes: python -m benchmarks.speech DATA

The film clip is real speech, but short. The longer samples are spoken by espeak-ng, which must be installed.
"""

import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from faster_whisper import decode_audio
from rapidfuzz.distance import Levenshtein

from framescout.media.audio import SAMPLE_RATE
from framescout.models.speech import Transcriber
from framescout.models.voice_activity import Samples
from framescout.settings import Settings
from framescout.subtitles.cues import Cue
from framescout.subtitles.reading import read_subtitles

MODELS = ["openai/whisper-tiny", "openai/whisper-base", "openai/whisper-small"]
ENGLISH = (
    "Good morning, and welcome to the workshop. Today we are going to repair an old bicycle that I found "
    "behind the station. First we remove the front wheel and look for holes in the tube. The chain is "
    "covered with rust, so it has to soak in oil overnight. My neighbor believes that the frame was built "
    "in Italy shortly after the war. Please wear gloves whenever you touch the broken cables. Next week we "
    "will paint everything dark green and ride along the river to the harbor."
)
GERMAN = (
    "Guten Morgen und willkommen in der Werkstatt. Heute reparieren wir ein altes Fahrrad, das ich hinter "
    "dem Bahnhof gefunden habe. Zuerst bauen wir das Vorderrad aus und suchen nach Löchern im Schlauch. Die "
    "Kette ist voller Rost und muss über Nacht in Öl liegen. Mein Nachbar glaubt, dass der Rahmen kurz nach "
    "dem Krieg in Italien gebaut wurde. Bitte tragen Sie bei der Arbeit immer Handschuhe. Nächste Woche "
    "streichen wir alles grün und fahren am Fluss entlang zum Hafen."
)


@dataclass(frozen=True)
class Recording:
    samples: Samples
    text: str

    @property
    def duration_s(self) -> float:
        return len(self.samples) / SAMPLE_RATE

    def read(self, start_s: float, end_s: float) -> Samples:
        return self.samples[round(start_s * SAMPLE_RATE) : round(end_s * SAMPLE_RATE)]


def text_of(cues: Iterable[Cue]) -> str:
    return " ".join(cue.text for cue in cues)


def word_error_rate(expected: str, heard: str) -> float:
    expected_words, heard_words = (re.findall(r"\w[\w']*", text.casefold()) for text in (expected, heard))
    return Levenshtein.distance(expected_words, heard_words) / len(expected_words)


def film_clip(data_dir: Path) -> Recording:
    subtitles = data_dir / "videos" / "friday.vtt"
    cues = read_subtitles(subtitles.read_bytes(), subtitles.name)
    return Recording(decode_audio(str(subtitles.with_suffix(".mp4"))), text_of(cues))


def synthesised(text: str, voice: str) -> Recording:
    with tempfile.TemporaryDirectory() as folder:
        wave = str(Path(folder) / "speech.wav")
        subprocess.run(["espeak-ng", "-v", voice, "-s", "150", "-w", wave, text], check=True)
        return Recording(decode_audio(wave), text)


def measure(transcriber: Transcriber, recording: Recording) -> str:
    started_s = time.process_time()
    heard = text_of(transcriber.transcribe(recording.read, recording.duration_s))
    cost = (time.process_time() - started_s) / recording.duration_s
    return f"{word_error_rate(recording.text, heard):.0%}, {cost:.2f}"


def main(data: Path) -> None:
    film = film_clip(data)
    recordings = {"Film": film, "English": synthesised(ENGLISH, "en-us"), "German": synthesised(GERMAN, "de")}
    print("Word error rate, and CPU seconds per second of audio on one thread, with the language detected.\n")
    headings = (f"{name} ({recording.duration_s:.0f} s)" for name, recording in recordings.items())
    print("| Model |", " | ".join(headings), "|")
    print("|---" * (len(recordings) + 1) + "|")
    for model_name in MODELS:
        transcriber = Transcriber(model_name, Settings().model_dir, threads=1)
        # Loading is not to be timed.
        next(transcriber.transcribe(film.read, film.duration_s), None)
        cells = (measure(transcriber, recording) for recording in recordings.values())
        print(f"| {model_name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
