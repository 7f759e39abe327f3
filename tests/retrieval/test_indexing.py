import signal
import threading
from contextlib import closing

import pytest

from framescout import intake
from framescout.catalog import videos
from framescout.errors import UnavailableError
from framescout.footage import Footage
from framescout.resources import Resources
from framescout.settings import Settings
from framescout_retrieval.ingest.indexing import Job
from tests.api.films import film


@pytest.fixture
def resources(tmp_path):
    with closing(Resources(Settings(data_dir=tmp_path / "data"))) as opened:
        yield opened


def add(resources, path, job_id):
    with (
        path.open("rb") as file,
        intake.uploaded(resources, file, path.name, None, None) as arrival,
        resources.database.writing() as catalog,
    ):
        return intake.register(catalog, arrival, "a", status="queued", job_id=job_id)


def test_a_video_deleted_and_added_again_in_mid_job_is_indexed_from_its_start(
    resources, tmp_path, monkeypatch
):
    path = film(tmp_path / "a.mp4", ("coins.png", 65), ("moon.png", 65))
    first, embed, windows = add(resources, path, "old"), resources.visual.embed_frames, []

    def embed_and_replace_the_video(frames):
        windows.append(frames)
        if len(windows) == 2:
            with resources.database.writing() as catalog:
                videos.delete(catalog, first)
            add(resources, path, "new")
        return embed(frames)

    monkeypatch.setattr(resources.visual, "embed_frames", embed_and_replace_the_video)
    for job_id in ("old", "new"):
        Job(resources, job_id, threading.Event()).index()
    stretches = Footage(resources, first).stretches()
    assert (stretches.starts_s[0], stretches.ends_s[-1]) == (0, 130)


def test_a_decoder_that_is_told_to_stop_is_an_outage_and_no_fault_of_the_video(resources):
    with pytest.raises(UnavailableError):
        resources.decoders.run(signal.raise_signal, signal.SIGTERM)
