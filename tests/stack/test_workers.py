"""The job engine across processes, with jobs that only say that they have begun."""

import signal
import subprocess
import sys
import time

import pytest

from benchmarks.servers import wait_until
from framescout_retrieval.ingest.engine import Engine, Queue

TAKEOVER_S = 3
WORKER = """
import pathlib, sys, time
from framescout.settings import Settings
from framescout_retrieval.ingest import engine

def run(job_id):
    pathlib.Path(sys.argv[2], job_id).touch()
    time.sleep(600)

settings = Settings(database_url=sys.argv[1], takeover_after_s={takeover_s})
engine.DBOS.workflow(name="only_in_{release}")(lambda: None)  # DBOS tells releases apart by their code
engine.Engine(settings, [engine.Queue("work", run, 2), engine.Queue("single", run, 1, 1)]).start()
time.sleep(600)
"""


@pytest.fixture
def settings(new_library):
    return new_library()


@pytest.fixture
def enqueue(settings):
    """As a retrieval replica does, which must run nothing itself."""
    ran = []
    engine = Engine(settings, [Queue("work", ran.append, 2), Queue("single", ran.append, 1, 1)])
    engine.start()
    yield engine.enqueue
    engine.stop()
    assert ran == []


@pytest.fixture
def start_worker(settings, tmp_path):
    workers = []

    def start(release):
        folder, script = tmp_path / release, tmp_path / f"{release}.py"
        folder.mkdir()
        script.write_text(WORKER.format(takeover_s=TAKEOVER_S, release=release))
        workers.append(
            subprocess.Popen([sys.executable, script, settings.database_url.get_secret_value(), folder])
        )
        return workers[-1], lambda: {path.name for path in folder.iterdir()}

    yield start
    for worker in workers:
        worker.kill()
        worker.wait()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP])
def test_a_newer_release_takes_the_jobs_of_a_silent_worker_and_not_of_a_busy_one(enqueue, start_worker, how):
    enqueue("work", "a")
    enqueue("single", "first")
    enqueue("single", "second")
    old, begun_by_old = start_worker("old")
    wait_until(lambda: begun_by_old() == {"a", "first"})
    enqueue("work", "b")
    enqueue("work", "waiting")
    wait_until(lambda: "b" in begun_by_old())

    _, begun_by_new = start_worker("new")
    wait_until(begun_by_new)
    time.sleep(1.5 * TAKEOVER_S)
    assert begun_by_new() == {"waiting"}

    old.send_signal(how)
    wait_until(lambda: begun_by_new() == {"waiting", "a", "first"})
