"""Adds, changes, deletes, searches and asks for keyframes all at once, and checks every answer."""

import itertools
import random
import statistics
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import psutil

from benchmarks.blocks import blocks, saying
from benchmarks.ledger import leftovers, ready
from benchmarks.servers import Server, wait_until

IDS = [f"clip-{number}" for number in range(12)]  # few, so that each comes back with other bytes and words
CORES = 0.5
MAX_GROWTH = 0.05
_WORDS = ["red", "green", "blue", "square", "wall", "pattern", "bright", "dark", "tiles", "parcel", "door"]


@dataclass(frozen=True)
class State:
    """What an id is known to be. `serial` is in its metadata and subtitles, and None after a delete."""

    serial: int | None
    step: int


class Soak:
    def __init__(self, server: Server, http: httpx.Client) -> None:
        self._http, self._process = http, psutil.Process(server.process.pid)
        self._steps = itertools.count(1)
        self._settled = dict.fromkeys(IDS, State(None, 0))  # an id is left out while it changes
        self._stopping = threading.Event()
        self.calls: Counter[str] = Counter()
        self.memory_mb: list[float] = []

    def change(self, rng: random.Random) -> None:
        video_id, serial = rng.choice(IDS), next(self._steps)
        exists = self._settled.pop(video_id).serial is not None
        if exists and rng.random() < 0.7:
            self._call("delete", "DELETE", f"/videos/{video_id}")
            self._settled[video_id] = State(None, serial)
            return
        form = {
            "data": {"metadata": f'{{"serial": {serial}}}'},
            "files": {"subtitles": saying(_line(serial))},
        }
        if exists:
            self._call("change", "PATCH", f"/videos/{video_id}", **form)
        else:
            form["data"]["id"], form["files"]["file"] = video_id, blocks(serial, serial)
            self._call("add", "POST", "/videos", **form)
        wait_until(lambda: video_id in ready(self._http))
        self._settled[video_id] = State(serial, serial)

    def search(self, rng: random.Random) -> None:
        before = self._settled.copy()
        reply = self._call("search", "POST", "/search", json={"query": _question(rng), "k": len(IDS)})
        results = {result["video_id"]: result for result in reply.json()["results"]}
        for video_id, state in before.items() & self._settled.copy().items():
            result = results.get(video_id)
            shown = result and (result["metadata"]["serial"], result["subtitle"])
            assert shown == (state.serial and (state.serial, _line(state.serial))), (video_id, state, result)

    def keyframes(self, rng: random.Random) -> None:
        video_id = rng.choice(IDS)
        state = self._settled.get(video_id)
        body = {"video_id": video_id, "query": _question(rng), "k": 2, "budget": 2}
        reply = self._call("keyframes", "POST", "/keyframes", may_be_gone=True, json=body)
        frames = reply.json().get("keyframes", [])
        images = [self._call("image", "GET", frame["image_url"], may_be_gone=True) for frame in frames]
        if state and state == self._settled.get(video_id):
            expected = [_line(state.serial)] * 2 if state.serial else []
            assert [frame["subtitle"] for frame in frames] == expected, (state, reply.text)
            assert all(image.content.startswith(b"\xff\xd8") for image in images)

    def one_off(self, rng: random.Random) -> None:
        data = {"query": _question(rng), "preset": "uniform"}
        self._call("one-off", "POST", "/keyframes", data=data, files={"file": blocks(0, next(self._steps))})

    def run(self, seconds: float, seed: int) -> None:
        pauses_s = [(self.change, 0.2), (self.search, 0.5), (self.search, 0.5), (self.keyframes, 0.5)]
        pauses_s.append((self.one_off, 5))
        self._started, self._cpu_at_start_s = time.monotonic(), self._cpu_s()
        with ThreadPoolExecutor(len(pauses_s)) as threads:
            callers = [
                threads.submit(self._repeat, step, pause_s, random.Random(f"{seed}-{number}"))
                for number, (step, pause_s) in enumerate(pauses_s)
            ]
            try:
                while time.monotonic() - self._started < seconds:
                    self.memory_mb.append(self._total(lambda process: process.memory_info().rss) / 1e6)
                    if wait(callers, 1, FIRST_EXCEPTION).done:
                        break
            finally:
                self._stopping.set()
        for caller in callers:
            caller.result()

    def _repeat(self, step: Callable[[random.Random], None], pause_s: float, rng: random.Random) -> None:
        while not self._stopping.wait(rng.uniform(0, 2 * pause_s)):
            if self._cpu_s() - self._cpu_at_start_s <= CORES * (time.monotonic() - self._started):
                step(rng)

    def _call(self, kind: str, *call: str, may_be_gone: bool = False, **body: Any) -> httpx.Response:
        reply = self._http.request(*call, **body)
        assert reply.is_success or (may_be_gone and reply.status_code == 404), (call, reply.text)
        self.calls[kind] += 1
        return reply

    def _cpu_s(self) -> float:
        return self._total(lambda process: sum(process.cpu_times()[:2]))

    def _total(self, measure: Callable[[psutil.Process], float]) -> float:
        """Over the server and its decoders."""
        total = 0.0
        for process in [self._process, *self._process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                total += measure(process)
        return total


def _line(serial: int) -> str:
    return f"Parcel {serial} is at the door."


def _question(rng: random.Random) -> str:
    return " ".join(rng.choices(_WORDS, k=4))


def main(seconds: float = 600, seed: int = 0) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder), one_off_ttl_s=5, retry_interval_s=2) as server,
        httpx.Client(base_url=server.url, timeout=600) as http,
    ):
        soak, rng = Soak(server, http), random.Random(seed)
        for step in (soak.change, soak.search, soak.keyframes):  # loads the models
            step(rng)
        soak.run(seconds, seed)
        for video_id in ready(http):
            http.delete(f"/videos/{video_id}").raise_for_status()
        wait_until(lambda: not leftovers(server.data_dir))
        assert "Traceback" not in server.log, server.log

    samples = soak.memory_mb
    fifths = [
        statistics.median(samples[n * len(samples) // 5 : (n + 1) * len(samples) // 5]) for n in range(5)
    ]
    print(
        f"{soak.calls.total()} calls in {seconds:g} s, with no error and no stale result: {dict(soak.calls)}"
    )
    print("Resident MB of the server and its decoders, by fifth of the run:", *map(round, fifths))
    assert fifths[-1] <= (1 + MAX_GROWTH) * fifths[1], "Memory grew after the first fifth."


if __name__ == "__main__":
    main()
