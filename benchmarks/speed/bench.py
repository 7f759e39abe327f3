"""What each part of the benchmark is given: its folders, unseen queries, and a baseline timed just now."""

import json
import subprocess
import sys
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace


class Bench:
    def __init__(self, data: Path, haystacks: Path, work: Path) -> None:
        self.data, self.haystacks, self.work = data, haystacks, work
        self.clips = sorted((data / "msrvtt/clips").glob("*.mp4"))
        captions = json.loads((data / "msrvtt/train_captions.json").read_text("utf-8"))
        self.unseen = iter(dict.fromkeys(text for texts in captions.values() for text in texts))

    @cached_property
    def stock(self) -> SimpleNamespace:
        """In a process of its own, which none of Framescout's settings for threads reach."""
        command = [sys.executable, "-m", "benchmarks.stock", str(self.clips[0])]
        times = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
        print(f"F = {1000 * times['frame_s']:.0f} ms, T = {1000 * times['query_s']:.0f} ms")
        return SimpleNamespace(**times)

    def queries(self, count: int) -> list[str]:
        return [next(self.unseen) for _ in range(count)]

    def in_frames(self, seconds: float) -> str:
        return f"{seconds:.2f} s = {seconds / self.stock.frame_s:.2f} F"


def report(work: str, figure: str) -> None:
    print(f"{work}: {figure}", flush=True)
