"""Real servers on free loopback ports, for the benchmarks and the tests."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Self

import httpx

START_LIMIT_S = 60


class Server:
    """`framescout serve` with default settings, but for those given by name."""

    def __init__(self, data_dir: Path, part: str = "all", *arguments: str, **settings: object) -> None:
        data_dir.mkdir(parents=True, exist_ok=True)
        self.data_dir = data_dir
        self._log = data_dir / f"{part}.log"
        kept = {
            n: v for n, v in os.environ.items() if not n.startswith("FRAMESCOUT_") or n.endswith("MODEL_DIR")
        }
        environment = kept | {f"FRAMESCOUT_{name.upper()}": str(value) for name, value in settings.items()}
        command = [sys.executable, "-m", "framescout_cli", "serve", part, "--data-dir", str(data_dir)]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, "--port", "0", *arguments], stdout=log, stderr=subprocess.STDOUT, env=environment
            )
        try:
            self.url = self.wait_for_log(r"Serving [^\n]* at (http://\S+)\n", START_LIMIT_S)[1]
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

    def count(self, metric: str) -> float:
        found = re.search(rf"^framescout_{metric}_total (\S+)", httpx.get(f"{self.url}/metrics").text, re.M)
        return float(found[1]) if found else 0.0

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        self.process.send_signal(how)
        try:
            self.process.wait(30)
        finally:
            self.process.kill()
