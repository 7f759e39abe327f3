"""python -m benchmarks.speed DATA HAYSTACKS WORK [PART...]"""

import sys
from pathlib import Path

from benchmarks.speed import growth, library, questions
from benchmarks.speed.bench import Bench

PARTS = {
    "clips": library.clips,
    "search": library.search,
    "start": library.start,
    "million": library.million,
    "stored": questions.stored,
    "paper": questions.paper,
    "indexed": questions.indexed,
    "growth": growth.growth,
}

if __name__ == "__main__":
    for name in sys.argv[4:] or PARTS:
        print(f"== {name}", flush=True)
        PARTS[name](Bench(*map(Path, sys.argv[1:4])))
