import signal
import threading
from contextlib import closing

import numpy as np
import pytest

from benchmarks.small_clip import small_clip
from framescout import intake
from framescout.catalog import videos
from framescout.errors import UnavailableError
from framescout.footage import Footage
from framescout.metrics import FRAMES_EMBEDDED
from framescout.models.devices import has_cuda
from framescout.resources import Resources
from framescout.schemas.search import SearchRequest
from framescout.settings import Settings
from framescout_retrieval.ingest import switching
from framescout_retrieval.ingest.indexing import Job
from framescout_retrieval.search.keeper import Keeper
from framescout_retrieval.search.searcher import Searcher
from tests.api.films import film


@pytest.fixture
def resources(tmp_path):
    with closing(Resources(Settings(data_dir=tmp_path / "data"))) as opened:
        switching.begin(opened)
        yield opened


def add(resources, path, job_id, video_id="a"):
    with (
        path.open("rb") as file,
        intake.uploaded(resources, file, path.name, None, None) as arrival,
        resources.database.writing() as catalog,
    ):
        return intake.register(catalog, arrival, video_id, status="queued", job_id=job_id)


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


def test_a_job_that_runs_out_of_gpu_memory_stays_owed(resources, tmp_path, monkeypatch):
    def embed(_):
        raise RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB.")

    add(resources, film(tmp_path / "a.mp4", ("coins.png", 1)), "job")
    job = Job(resources, "job", threading.Event())
    monkeypatch.setattr(resources.visual, "embed_frames", embed)
    job.index()
    assert (job.video().status, "GPU is out of memory" in job.video().error) == ("queued", True)


@pytest.mark.skipif(has_cuda(), reason="needs a machine with no GPU")
def test_a_missing_hardware_decoder_is_an_outage_and_no_fault_of_the_video(resources, tmp_path, monkeypatch):
    add(resources, film(tmp_path / "a.mp4", ("coins.png", 1)), "job")
    monkeypatch.setattr(
        resources, "settings", resources.settings.model_copy(update={"hardware_decoder": "cuda"})
    )
    job = Job(resources, "job", threading.Event())
    job.index()
    assert (job.video().status, "FRAMESCOUT_HARDWARE_DECODER" in job.video().error) == ("queued", True)


def test_a_decoder_that_is_told_to_stop_is_an_outage_and_no_fault_of_the_video(resources):
    with pytest.raises(UnavailableError):
        resources.decoders().run(signal.raise_signal, signal.SIGTERM)


def test_a_change_of_model_serves_the_old_index_until_the_new_one_is_whole(resources, tmp_path):
    old, keeper = resources.settings, Keeper(resources)
    small = {"visual_model": str(small_clip(tmp_path / "clip")), "runtime": "torch", "model_dir": tmp_path}

    def work(worker, video_id):
        with resources.database.reading() as catalog:
            Job(worker, videos.get(catalog, video_id).job_id, threading.Event()).index()

    def served():
        switching.switch_if_ready(resources)  # by a replica that has the old settings
        keeper.tend()
        index = keeper.current("auto")[0]
        found = Searcher(resources, keeper).search(SearchRequest(query="old coins")).results
        return index.pictures.vectors(np.arange(1)).shape[1], sorted(result.video_id for result in found)

    add(resources, film(tmp_path / "a.mp4", ("coins.png", 1)), "1")
    work(resources, "a")
    with closing(Resources(old.model_copy(update=small))) as changed:
        resources.visual_named = {
            old.visual_model: resources.visual,
            small["visual_model"]: changed.visual,
        }.get
        switching.begin(changed)
        add(resources, film(tmp_path / "b.mp4", ("moon.png", 1)), "2", "b")
        work(resources, "b")
        assert served() == (768, ["a", "b"])
        work(resources, "a")
        assert served() == served() == (16, ["a", "b"])

        embedded = FRAMES_EMBEDDED._value.get()
        switching.begin(resources)
        for video_id in "ab":
            work(resources, video_id)
        assert served() == (768, ["a", "b"])
        assert FRAMES_EMBEDDED._value.get() == embedded
