"""Compares subtitle encoders, alone, on English questions and across five languages."""

import json
import sys
import time
from itertools import permutations
from pathlib import Path

import numpy as np

from framescout.models.encoders import SentenceEncoder
from framescout.settings import Settings
from framescout.subtitles.cues import Cue
from framescout.subtitles.reading import read_subtitles

MODELS = (
    "ibm-granite/granite-embedding-107m-multilingual",
    "ibm-granite/granite-embedding-97m-multilingual-r2",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
)
LANGUAGES = ("en", "ja", "ru", "sv", "ar")
TUTORIALS, BEST = 8, 4


def recall(encoder: SentenceEncoder, queries: list[str], lines: list[str], right: list[int]) -> float:
    """How often the right line is among the best few."""
    asked = np.stack([encoder.embed_query(query) for query in queries])
    ranked = np.argsort(-asked @ encoder.embed_passages(lines).T, axis=1)[:, :BEST]
    return 100 * float((ranked == np.array(right)[:, None]).any(axis=1).mean())


def across(encoder: SentenceEncoder, asked: list[Cue], track: list[Cue]) -> float:
    """Each line of one language as the question, and the line at its time in another as the answer."""
    starts_s = np.array([cue.start_s for cue in track])
    pairs = [(cue.text, int(np.abs(starts_s - cue.start_s).argmin()), cue.start_s) for cue in asked]
    pairs = [pair for pair in pairs if abs(starts_s[pair[1]] - pair[2]) < 0.5]
    return recall(encoder, [p[0] for p in pairs], [cue.text for cue in track], [p[1] for p in pairs])


def main(data: Path) -> None:
    tutorials = json.loads((data / "pstuts/transcripts.json").read_text(encoding="utf-8"))[::2][:TUTORIALS]
    lines = {
        (n, line["sent_id"]): line["sent"] for n, one in enumerate(tutorials) for line in one["transcripts"]
    }
    asked = [(qa["q"], (n, qa["sent_id"])) for n, one in enumerate(tutorials) for qa in one["qa"]][::3]
    questions, right = [text for text, _ in asked], [list(lines).index(key) for _, key in asked]
    folder = data / "subtitles/elephants_dream"
    tracks = [read_subtitles((folder / f"captions.{code}.vtt").read_bytes(), code) for code in LANGUAGES]
    for name in MODELS:
        encoder = SentenceEncoder(name, Settings(runtime="torch"))
        english = recall(encoder, questions, list(lines.values()), right)
        started = time.process_time()
        encoder.embed_passages(list(lines.values()))
        cost_ms = 1000 * (time.process_time() - started) / len(lines)
        foreign = np.mean([across(encoder, *pair) for pair in permutations(tracks, 2)])
        print(f"| {name} | {english:.1f} | {foreign:.1f} | {cost_ms:.0f} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
