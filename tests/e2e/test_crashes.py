import subprocess
import sys
from contextlib import closing

from benchmarks.ledger import rows
from framescout.resources import Resources
from framescout.settings import Settings
from tests.api.films import film
from tests.retrieval.test_indexing import add

WORKER = """
import os, pathlib, sys, time
from framescout.resources import Resources
from framescout.settings import Settings
from framescout_retrieval.ingest import engine, jobs

engine.MAX_CRASHES = jobs.MAX_CRASHES = 2
jobs.Job.index = lambda job: os._exit(9)
resources = Resources(Settings(data_dir=pathlib.Path(sys.argv[1])))
worker = jobs.Jobs(resources)
worker.start()
while jobs.Job(resources, "job", None).video():
    worker.catch_up()
    time.sleep(0.2)
worker.stop()
"""


def test_a_video_that_keeps_killing_the_server_is_given_up(tmp_path):
    with closing(Resources(Settings(data_dir=tmp_path))) as resources:
        add(resources, film(tmp_path / "a.mp4", ("coins.png", 1)), "job")
    exits = [
        subprocess.run([sys.executable, "-c", WORKER, tmp_path], timeout=300).returncode for _ in range(3)
    ]
    assert exits == [9, 9, 0]
    ((status, error),) = rows(tmp_path, "SELECT status, error FROM videos")
    assert (status, "died 2 times" in error) == ("failed", True)
