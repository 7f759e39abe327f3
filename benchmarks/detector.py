"""How often the detector sees an object that a clip's captions name, and one that they never name."""

import json
import random
import re
import sys
from pathlib import Path

import numpy as np

from benchmarks.stock import even_frames
from framescout.settings import Settings
from framescout_keyframes.detection import OwlVitDetector, cell_side, detect_in_frames

OBJECTS = [
    "airplane",
    "baby",
    "ball",
    "bicycle",
    "bird",
    "boat",
    "bowl",
    "car",
    "cat",
    "chair",
    "couch",
    "dog",
    "fish",
    "flower",
    "glasses",
    "guitar",
    "hat",
    "helmet",
    "horse",
    "knife",
    "laptop",
    "microphone",
    "motorcycle",
    "pan",
    "phone",
    "piano",
    "pot",
    "stroller",
    "table",
    "truck",
]
CLIPS, MOST_CLIPS_OF_AN_OBJECT, CAPTIONS_THAT_PROVE = 64, 5, 3
THRESHOLDS = (0.1, 0.2, 0.7)


def main(data: Path) -> None:
    captions = json.loads((data / "msrvtt/captions.json").read_text(encoding="utf-8"))
    mentions: dict[str, list[int]] = {}
    used = np.zeros(len(OBJECTS))
    for clip in random.Random(0).sample(sorted(captions), len(captions)):
        counts = [sum(bool(re.search(rf"\b{name}s?\b", text)) for text in captions[clip]) for name in OBJECTS]
        named = np.array(counts) >= CAPTIONS_THAT_PROVE
        if len(mentions) < CLIPS and named.any() and used[named].max() < MOST_CLIPS_OF_AN_OBJECT:
            mentions[clip], used = counts, used + named
    table = np.array(list(mentions.values()))
    present, absent = table >= CAPTIONS_THAT_PROVE, table == 0

    detector = OwlVitDetector(Settings().detector_model)
    middles = [even_frames(data / f"msrvtt/clips/{clip}.mp4")[4] for clip in mentions]
    print(f"{present.sum()} present and {absent.sum()} absent pairs; % of each that reach {THRESHOLDS}")
    for cells in (1, 16):
        side = cell_side(detector, cells)
        grids = np.stack([frame.resize((side, side)) for frame in middles]).reshape(-1, cells, side, side, 3)
        seen = np.vstack([detect_in_frames(detector, grid, OBJECTS) for grid in grids])
        rates = (f"{(seen[present] >= t).mean():.0%} / {(seen[absent] >= t).mean():.1%}" for t in THRESHOLDS)
        print(f"| {cells} |", " | ".join(rates), "|")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
