"""Real servers on free loopback ports, for the benchmarks and the tests."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

START_LIMIT_S = 60


def wait_until(condition: Callable[[], object], limit_s: float = 120) -> None:
    deadline = time.monotonic() + limit_s
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {limit_s} s in vain.")
        time.sleep(0.05)


def free_ports(count: int) -> list[int]:
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [one.getsockname()[1] for one in sockets]
    for one in sockets:
        one.close()
    return ports


class Server:
    """`framescout serve` with default settings, but for those given by name."""

    def __init__(self, data_dir: Path, part: str = "all", *arguments: str, **settings: object) -> None:
        data_dir.mkdir(parents=True, exist_ok=True)
        self.data_dir = data_dir
        self._headers = {"Authorization": f"Bearer {settings['api_key']}"} if "api_key" in settings else {}
        self._log = data_dir / f"{part}.log"
        kept = {
            n: v for n, v in os.environ.items() if not n.startswith("FRAMESCOUT_") or n.endswith("MODEL_DIR")
        }
        self.environment = kept | {
            f"FRAMESCOUT_{name.upper()}": str(value) for name, value in settings.items()
        }
        command = [sys.executable, "-m", "framescout_cli", "serve", part, "--data-dir", str(data_dir)]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, "--port", "0", *arguments],
                stdout=log,
                stderr=subprocess.STDOUT,
                env=self.environment,
            )
        try:
            self.url = self.wait_for_log(r"Serving [^\n]* at (http://\S+:\d+)\D", START_LIMIT_S)[1]
            httpx.get(f"{self.url}/healthz", timeout=START_LIMIT_S).raise_for_status()
        except BaseException:
            self.stop()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def log(self) -> str:
        return self._log.read_text()

    def wait_for_log(self, pattern: str, limit_s: float) -> re.Match[str]:
        deadline = time.monotonic() + limit_s
        while not (found := re.search(pattern, self.log, re.DOTALL)):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The server never printed {pattern!r}:\n{self.log}")
            time.sleep(0.05)
        return found

    def run(self, *arguments: object) -> None:
        """A `framescout` command that calls this server."""
        command = [sys.executable, "-m", "framescout_cli", *map(str, arguments), "--url", self.url]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    def memory(self, kind: str) -> int:
        """Bytes over the server and its decoders. `rss` counts what they share in each, and `pss` once."""
        process = psutil.Process(self.process.pid)
        return sum(getattr(p.memory_full_info(), kind) for p in [process, *process.children(recursive=True)])

    def count(self, counter: str, **labels: str) -> float:
        return self.metric(f"{counter}_total", **labels)

    def metric(self, name: str, **labels: str) -> float:
        """The sum of the samples of `framescout_<name>` that have these labels."""
        reply = httpx.get(f"{self.url}/metrics", headers=self._headers, timeout=START_LIMIT_S)
        return sum(
            sample.value
            for family in text_string_to_metric_families(reply.raise_for_status().text)
            for sample in family.samples
            if sample.name == f"framescout_{name}" and labels.items() <= sample.labels.items()
        )

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        self.process.send_signal(how)
        try:
            self.process.wait(30)
        finally:
            self.process.kill()
