"""Kills a server with SIGKILL at seeded moments of its work, and audits the library after each restart."""

import json
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import httpx
import psutil
import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from benchmarks.ledger import LOOKS, Ledger, leftovers, ready, rows
from benchmarks.servers import Server, wait_until
from benchmarks.small_clip import small_clip
from benchmarks.timing import seconds
from framescout.models.preparation import prepared
from framescout.settings import Settings

KILLS = {"upload": 30, "ingest": 35, "deletion": 20, "migration": 10, "training": 5}
UPLOAD_BYTES = 8 * 2**20  # so that sending and storing take a good part of the call
_FIRST_REVISION = "0001"
_TRAINING = {"queries_per_video": 0, "epochs": 5, "branching": 2, "leaf_size": 2}


class Run:
    """Each method named for a kind of work starts it and kills it. It says if the work was unfinished."""

    def __init__(self, data_dir: Path, seed: int) -> None:
        self._data_dir, self._random = data_dir, random.Random(seed)
        self._training_s = 0.0
        self._model = prepared(Settings().model_dir, "small-clip", "random", small_clip)
        self.ledger = Ledger(data_dir)

    def start(self) -> None:
        # Short, so that what a kill left behind is cleared within the run.
        self.server = Server(self._data_dir, visual_model=self._model, retry_interval_s=1, takeover_after_s=5)
        self.http = httpx.Client(base_url=self.server.url, timeout=600)

    def stop(self, how: signal.Signals = signal.SIGKILL) -> None:
        children = psutil.Process(self.server.process.pid).children(recursive=True)
        self.server.stop(how)
        wait_until(lambda: not any(map(_is_alive, children)))

    def upload(self) -> bool:
        def add() -> None:
            self.ledger.add(self.http, UPLOAD_BYTES)

        self.ledger.add(self.http)  # the first also starts the decoders
        return self._kill_during(add, seconds(add))

    def ingest(self) -> bool:
        def index() -> None:
            added = self.ledger.add(self.http)
            wait_until(lambda: added.id in ready(self.http))

        index()  # the first also loads the model
        return self._kill_during(index, seconds(index))

    def deletion(self) -> bool:
        def delete_two() -> None:
            for video_id in list(self.ledger.kept)[:2]:
                self.ledger.delete(self.http, video_id)

        self.ledger.add(self.http)
        self.ledger.add(self.http)
        return self._kill_during(delete_two, seconds(delete_two))

    def training(self) -> bool:
        if not self._training_s:
            self._start_training()
            self._training_s = seconds(self._await_training)
        self._start_training()
        return self._kill_during(self._await_training, self._training_s)

    def migration(self) -> bool:
        """The library is put back into the first revision's tables, and the command that updates it dies."""
        self.stop(signal.SIGTERM)
        self.ledger.were_ready.clear()  # the update queues them, to be indexed from their stored vectors
        _rewind(self._data_dir)
        whole_s = self._migrate(kill_after_s=None)
        _rewind(self._data_dir)
        self._migrate(kill_after_s=self._random.random() * whole_s)
        return rows(self._data_dir, "SELECT * FROM alembic_version") == [(_FIRST_REVISION,)]

    def recover(self, kind: str) -> None:
        self.http.close()
        self.start()
        if kind == "training":
            self._await_training()
        self.ledger.audit(self.http)
        for video_id in list(self.ledger.kept)[:-LOOKS]:
            self.ledger.delete(self.http, video_id)

    def _start_training(self) -> None:
        captions = {name: [f"blocks number {name}", f"colours of {name}"] for name in self.ledger.kept}
        files = {"captions": json.dumps(captions).encode()}
        self.http.post("/train", data=_TRAINING, files=files).raise_for_status()

    def _await_training(self) -> None:
        def is_done() -> bool:
            training = self.http.get("/train").raise_for_status().json()
            assert training["status"] not in ("failed", "cancelled"), training
            time.sleep(0.5)
            return bool(training["status"] == "done")

        wait_until(is_done, 900)
        question = {"query": "blocks", "index": "semid"}
        assert self.http.post("/search", json=question).raise_for_status().json()["results"]

    def _kill_during(self, work: Callable[[], object], usual_s: float) -> bool:
        with ThreadPoolExecutor(1) as thread:
            outcome = thread.submit(work)
            time.sleep(self._random.random() * usual_s)
            self.stop()
        try:
            outcome.result()
        except httpx.TransportError:
            return True
        return False

    def _migrate(self, kill_after_s: float | None) -> float:
        """Returns for how long the catalog was open. SQLite's log is there for just that time."""
        log = self._data_dir / "catalog.sqlite-wal"
        arguments = [sys.executable, "-m", "framescout_cli", "migrate", "--data-dir", str(self._data_dir)]
        with subprocess.Popen(arguments, env=self.server.environment, stderr=subprocess.DEVNULL) as process:
            while not log.exists() and process.poll() is None:
                time.sleep(0.001)
            opened = time.monotonic()
            while log.exists() and process.poll() is None:
                if kill_after_s is not None and time.monotonic() - opened > kill_after_s:
                    process.kill()
                time.sleep(0.001)
            open_s = time.monotonic() - opened
        assert process.returncode in (0, -signal.SIGKILL), "The migration failed."
        return open_s


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False


def _rewind(data_dir: Path) -> None:
    """Leave the data folder as the first revision would have, with the same videos."""
    current, first = data_dir / "catalog.sqlite", data_dir / "first.sqlite"
    with sa.create_engine(f"sqlite:///{first}", poolclass=sa.NullPool).begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "framescout.catalog:migrations")
        command.upgrade(config, _FIRST_REVISION)
        schema = sa.MetaData()
        schema.reflect(connection)
    with closing(sqlite3.connect(current)) as catalog, catalog:
        catalog.execute("ATTACH ? AS first", [str(first)])
        for name in schema.tables.keys() - {"alembic_version"}:
            columns = ", ".join(schema.tables[name].columns.keys())
            catalog.execute(f"DELETE FROM first.{name}")
            catalog.execute(f"INSERT INTO first.{name} ({columns}) SELECT {columns} FROM main.{name}")
    first.replace(current)
    shutil.rmtree(data_dir / "objects", ignore_errors=True)


def main(kills: Mapping[str, int] = KILLS, seed: int = 0) -> None:
    kinds = list(Counter(kills).elements())
    random.Random(seed).shuffle(kinds)
    cut_short: Counter[str] = Counter()
    data_dir = Path(tempfile.mkdtemp(prefix="framescout-kills-"))
    print(f"The library is in {data_dir}, and stays there if an audit fails.")
    run = Run(data_dir, seed)
    run.start()
    try:
        for _ in range(LOOKS + 1):
            run.ledger.add(run.http)
        run.ledger.audit(run.http)
        for number, kind in enumerate(kinds, 1):
            cut_short[kind] += getattr(run, kind)()
            run.recover(kind)
            print(f"Kill {number}, during {kind}: the audit passed.", flush=True)
        for video_id in list(run.ledger.kept):
            run.ledger.delete(run.http, video_id)
        with suppress(TimeoutError):
            wait_until(lambda: not leftovers(data_dir))
        assert not leftovers(data_dir), f"Left behind: {leftovers(data_dir)}"
    finally:
        run.http.close()
        run.server.stop()
    shutil.rmtree(data_dir)
    for kind, count in kills.items():
        print(f"{kind}: {count} kills, of which {cut_short[kind]} cut the work short")
    print(f"{run.ledger.acknowledged} videos were acknowledged. None was lost, and nothing was left behind.")


if __name__ == "__main__":
    main()
