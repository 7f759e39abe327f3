"""The CUDA path against the CPU and against stock transformers: `make test-gpu`, on a machine with a GPU."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import torch

from benchmarks.stock import Stock
from framescout.arrays import unit
from framescout.media.container import open_container
from framescout.media.frames import read_frames
from framescout.media.probing import probe
from framescout.models.cuda_graphs import Replayed
from framescout.models.encoders import SentenceEncoder, VisualEncoder
from framescout.settings import Settings
from framescout_retrieval.search.gpu import empty_gpu_scan
from framescout_retrieval.search.table import widened
from tests.api.films import film
from tests.models.test_encoders import PICTURES, QUERIES
from tests.retrieval.test_ranking import table_of
from tests.retrieval.test_semid import occupancy, small_indexer

pytestmark = pytest.mark.gpu
ON_GPU, ON_CPU = Settings(), Settings(runtime="onnx")


@pytest.fixture(autouse=True)
def _graphs_are_captured(caplog):
    assert torch.cuda.is_available()
    yield
    assert not [record for record in caplog.get_records("call") if "CUDA graph" in record.message]


def least_cosine(ours, theirs):
    return (ours * theirs).sum(axis=-1).min()


@pytest.mark.parametrize("device", ["cuda", "cpu"])
def test_the_visual_encoder_agrees_with_stock_at_any_batch_size(device):
    stock, encoder = Stock(device), VisualEncoder(ON_GPU.visual_model, ON_GPU)
    expected = stock.embed_pictures(PICTURES)
    for count in (1, 3, 70, 3):
        rows = np.arange(count) % len(PICTURES)
        assert least_cosine(encoder.embed_frames(np.stack(PICTURES)[rows]), expected[rows]) > 0.999
    with ThreadPoolExecutor() as pool:
        together = np.stack(list(pool.map(encoder.embed_query, QUERIES)))
    assert least_cosine(together, np.stack([stock.embed_query(query) for query in QUERIES])) > 0.999


def test_the_sentence_encoder_agrees_with_the_cpu():
    gpu, cpu = (SentenceEncoder(settings.subtitle_model, settings) for settings in (ON_GPU, ON_CPU))
    for texts in (QUERIES, ["a long line " * 40, "short"], QUERIES[::-1]):
        assert least_cosine(gpu.embed_passages(texts), cpu.embed_passages(texts)) > 0.999


def test_many_shapes_and_functions_leave_earlier_graphs_whole():
    kept = Replayed(lambda rows: (rows @ rows.T,), "cuda")
    for size in [*range(1, 40), 1]:
        rows = torch.rand(size, 64)
        for function in (Replayed(lambda rows: (rows @ rows.T,), "cuda"), kept):
            torch.testing.assert_close(function(rows)[0], rows @ rows.T, atol=1e-2, rtol=1e-2)


def test_a_replayed_beam_search_agrees_with_the_cpu(monkeypatch):
    gpu = small_indexer()
    monkeypatch.setattr("framescout_retrieval.semid.indexer.device", lambda: "cpu")
    cpu = small_indexer()
    monkeypatch.undo()
    for text, rows in (("w1 w2", slice(None)), ("w9", slice(0, 9))):
        ours, theirs = (indexer.propose(text, 11, occupancy(indexer, rows)) for indexer in (gpu, cpu))
        assert ours[0].tolist() == theirs[0].tolist()
        assert ours[1] == pytest.approx(theirs[1], abs=1e-2)


def test_faiss_gpu_agrees_with_the_cpu_under_filters_and_deletions():
    vectors = unit(np.random.default_rng(0).normal(size=(9000, 64)))
    gpu, cpu = (table_of(range(9000), vectors) for _ in range(2))
    gpu.on_gpu = empty_gpu_scan(gpu.blocks[0].d)
    gpu.on_gpu.add(gpu.read(np.arange(9000)))
    assert gpu.on_gpu.search(widened(vectors[7], 1), 1, gpu.alive.values).tolist() == [7]
    for table in (gpu, cpu):
        table.remove(0)
    for among in (None, np.arange(9000) % 2 == 0, np.arange(9000) < 20):
        ours, theirs = (table.search(widened(vectors[0], 1), 10, among, ann=False)[0] for table in (gpu, cpu))
        assert ours.tolist() == theirs.tolist()


def test_the_hardware_decoder_shows_the_same_frames(tmp_path):
    opener = partial(film(tmp_path / "a.mp4", ("coins.png", 2), ("rocket.jpg", 2)).open, "rb")
    timeline = probe(opener, None).timeline
    with open_container(opener, "cuda") as container:
        assert container.input.streams.video[0].codec_context.is_hwaccel
    frames = [0, timeline.frame_count // 3, timeline.frame_count - 1]
    ours, theirs = (read_frames(opener, timeline, frames, (224, 224), device) for device in ("cuda", None))
    assert np.abs(ours.astype(int) - theirs).mean() < 2
