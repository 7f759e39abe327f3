"""Search on imported vectors, with the thresholds of a large library brought down to a small one."""

import io
import json
from contextlib import closing

import httpx
import numpy as np
import pytest
from PIL import Image

from benchmarks.servers import wait_until
from framescout.arrays import unit
from framescout.catalog import moments, videos
from framescout.errors import ConflictError, InvalidRequestError, TooLargeError, UnavailableError
from framescout.resources import Resources
from framescout.schemas.search import SearchRequest
from framescout.schemas.training import TrainRequest
from framescout.settings import Settings
from framescout_retrieval.app import create_app
from framescout_retrieval.importing import import_vectors
from framescout_retrieval.ingest import switching
from framescout_retrieval.search import snapshots, table, upkeep
from framescout_retrieval.search.candidates import choose
from framescout_retrieval.search.compression import Measure
from framescout_retrieval.search.index import SearchIndex
from framescout_retrieval.search.keeper import Keeper
from framescout_retrieval.search.searcher import Searcher
from framescout_retrieval.training.requests import captions_of, start
from tests.api.test_calls import listening

COUNT = 1500
IDS = [f"v{n}" for n in range(COUNT)]
VECTORS = unit(np.random.default_rng(0).normal(size=(COUNT, 768)))


@pytest.fixture
def resources(tmp_path):
    with closing(Resources(Settings(data_dir=tmp_path))) as opened:
        switching.begin(opened)
        yield opened


def send(resources, model=None, **arrays):
    file = io.BytesIO()
    np.savez(file, **arrays)
    return import_vectors(resources, file, model or resources.settings.visual_model)


def like(searcher, video_id, **options):
    reply = searcher.search(SearchRequest(like=video_id, **options))
    return [result.video_id for result in reply.results], reply.stats.index


def delete(resources, *video_ids):
    with resources.database.writing() as catalog:
        for video_id in video_ids:
            videos.delete(catalog, videos.get(catalog, video_id))


def test_a_large_library_is_compressed_saved_and_restored(resources, monkeypatch):
    monkeypatch.setattr(upkeep, "LARGE_ROWS", 1000)
    monkeypatch.setattr(upkeep, "QUIET_S", 0)
    monkeypatch.setattr(table, "BLOCK_ROWS", 512)
    send(resources, video_ids=IDS, vectors=VECTORS, metadata=[json.dumps({"n": n % 7}) for n in range(COUNT)])
    keeper = Keeper(resources)
    nearest = [IDS[n] for n in np.argsort(-VECTORS @ VECTORS[0])[1:]]
    assert like(Searcher(resources, keeper), "v0") == (nearest[:10], "exact")
    keeper.tend()
    assert keeper.current("auto")[0].measures["ann"].recall >= 0.98

    delete(resources, nearest[0])
    send(resources, video_ids=["twin"], vectors=VECTORS[:1], metadata=['{"n": 3}'])
    read = []
    apply = SearchIndex._apply
    monkeypatch.setattr(SearchIndex, "_apply", lambda self, c, ids: (read.extend(ids), apply(self, c, ids)))
    restarted = Searcher(resources, Keeper(resources))
    threes = ["twin", *(i for i in nearest[1:] if int(i[1:]) % 7 == 3)]
    for index in ("exact", "ann"):
        assert like(restarted, "v0", index=index, k=5) == (["twin", *nearest[1:5]], index)
        assert like(restarted, "v0", index=index, filter={"n": 3}) == (threes[:10], index)
    assert read == [nearest[0], "twin"]

    resources.objects.put(resources.objects.keys("search")[-2], b"damaged")
    assert like(Searcher(resources, Keeper(resources)), "v0", k=2)[0] == ["twin", nearest[1]]


def test_stills_that_cannot_reach_the_page_are_not_read_and_no_page_changes(resources, monkeypatch):
    send(resources, video_ids=IDS[:150], vectors=VECTORS[np.arange(150) % 50])  # with ties
    send(resources, video_ids=IDS[150:160], vectors=VECTORS[150:170].reshape(10, 2, -1))
    searcher, read, by_id = Searcher(resources, Keeper(resources)), [], moments.by_id
    monkeypatch.setattr(moments, "by_id", lambda c, ids: (read.append(len(ids)), by_id(c, ids))[1])
    whole, *pages = (
        searcher.search(SearchRequest(query="a cat", k=k, offset=offset))
        for k, offset in ((160, 0), (4, 0), (4, 4), (4, 8))
    )
    assert [r.video_id for page in pages for r in page.results] == [r.video_id for r in whole.results[:12]]
    assert pages[0].stats.candidates == read[0] == 160
    assert read[1] < 30


def test_deleted_vectors_leave_memory_and_the_snapshot_within_a_day(resources, monkeypatch):
    send(resources, video_ids=IDS[:3], vectors=VECTORS[:3])
    keeper = Keeper(resources)
    snapshots.save(keeper.current("auto")[0], resources.objects)
    delete(resources, "v1")
    assert len(keeper.current("auto")[0].pictures) == 3
    monkeypatch.setattr(upkeep, "FORGET_WITHIN_S", 0)
    keeper.tend()
    assert len(keeper.current("auto")[0].pictures) == 2
    assert resources.objects.keys("search") == []


def test_a_restart_does_not_put_off_forgetting(resources, monkeypatch):
    monkeypatch.setattr(upkeep, "LARGE_ROWS", 64)
    monkeypatch.setattr(upkeep, "QUIET_S", 0)
    send(resources, video_ids=IDS[:70], vectors=VECTORS[:70])
    keeper = Keeper(resources)
    for gone in ([], ["v1"]):
        delete(resources, *gone)
        keeper.refresh()
        keeper.tend()
    before, after = (one.current("auto")[0].first_removal_at for one in (keeper, Keeper(resources)))
    assert before == after is not None


def test_a_full_gpu_holds_up_no_upkeep(resources, monkeypatch):
    def full(_):
        raise RuntimeError("cudaMalloc error out of memory")

    changes = {"LARGE_ROWS": 64, "QUIET_S": 0, "has_gpu_faiss": lambda: True, "empty_gpu_scan": full}
    for name, value in changes.items():
        monkeypatch.setattr(upkeep, name, value)
    send(resources, video_ids=IDS[:70], vectors=VECTORS[:70])
    keeper = Keeper(resources)
    keeper.refresh()
    keeper.tend()
    assert resources.objects.keys("search")


@pytest.mark.parametrize(
    ("ann", "expected"),
    [(Measure(0.99, 0.01), "ann"), (Measure(0.9, 0.01), "exact"), (Measure(1, 0.3), "exact")],
)
def test_auto_takes_the_fastest_index_that_keeps_its_recall(resources, ann, expected):
    index = Keeper(resources).current("auto")[0]
    index.measures = {"exact": Measure(1, 0.2), "ann": ann}
    assert choose(SearchRequest(query="a"), index, None) == expected


def test_an_import_can_be_sent_again_and_parts_a_long_video(resources):
    arrays = {"video_ids": [7, 8], "vectors": VECTORS[:8].reshape(2, 4, -1), "durations_s": [8, 400]}
    assert [send(resources, **arrays).added for _ in range(2)] == [2, 0]
    send(resources, video_ids=["sixth"], vectors=VECTORS[6:7])
    best = Searcher(resources, Keeper(resources)).search(SearchRequest(like="sixth")).results[0]
    assert (best.video_id, best.start_s, best.end_s, best.thumbnail_url) == ("8", 200, 300, None)


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"model": "openai/clip-vit-base-patch32"}, InvalidRequestError, "cannot be compared"),
        ({"vectors": VECTORS[:2, :512]}, InvalidRequestError, r"\(2, 768\)"),
        ({"vectors": VECTORS[:2] * [[1], [np.nan]]}, InvalidRequestError, "of b are not finite"),
        ({"video_ids": ["a", "a"]}, InvalidRequestError, "id of its own"),
        ({"video_ids": ["a", "../b"]}, InvalidRequestError, "position 1"),
        ({"video_ids": np.array(["a", "b"], object)}, InvalidRequestError, "not objects"),
        ({"metadata": ["{}", "[1]"]}, InvalidRequestError, "position 1"),
        ({"durations_s": [1, 0]}, InvalidRequestError, "above zero"),
        ({"duration": [1, 2]}, InvalidRequestError, "durations_s"),
        ({"video_ids": ["a", "old"]}, ConflictError, "old has other vectors"),
    ],
)
def test_a_bad_import_names_its_fault_and_adds_nothing(resources, change, error, words):
    send(resources, video_ids=["old"], vectors=VECTORS[9:10])
    with pytest.raises(error, match=words):
        send(resources, **{"video_ids": ["a", "b"], "vectors": VECTORS[:2]} | change)
    with resources.database.reading() as catalog:
        assert videos.count(catalog) == 1


def test_captions_for_an_absent_id_go_to_no_video_with_a_like_name(resources):
    send(resources, video_ids=["talk"], vectors=VECTORS[:1])
    with pytest.raises(InvalidRequestError, match="name no single video"):
        start(resources, TrainRequest(), {"talk.2": ["a second talk"]})
    assert start(resources, TrainRequest(), {"clips/talk.MOV": ["a talk"]}).notices == []


class Contrary:
    """A second stage that likes least what the first likes best."""

    def __init__(self, resources):
        pass

    def score(self, query, candidates):
        return -(candidates.pooled @ query.look)


def test_another_second_stage_orders_the_same_candidates(resources):
    send(resources, video_ids=IDS[:20], vectors=VECTORS[:20])
    rankings, settings = [], resources.settings
    for name in ("framescout_retrieval.search.second_stage:MeanPooled", f"{__name__}:Contrary"):
        resources.settings = settings.model_copy(update={"second_stage": name})
        reply = Searcher(resources, Keeper(resources)).search(SearchRequest(query="a cat", candidates=5))
        rankings.append([result.video_id for result in reply.results])
    assert len(rankings[0]) == 5
    assert rankings[0] != rankings[1]
    assert set(rankings[0]) == set(rankings[1])


def test_a_replica_is_not_ready_until_it_has_caught_up(resources, monkeypatch):
    def away(_):
        raise UnavailableError("A model is away.")

    with monkeypatch.context() as outage:
        outage.setattr(SearchIndex, "catch_up", away)
        outage.setattr(resources, "settings", resources.settings.model_copy(update={"retry_interval_s": 0.1}))
        with listening(create_app(resources)) as url:
            assert httpx.get(f"{url}/readyz").status_code == 503
            outage.setattr(SearchIndex, "catch_up", lambda _: None)
            wait_until(lambda: httpx.get(f"{url}/readyz").is_success)


def test_too_many_vectors_captions_or_pixels_are_refused_before_they_are_unpacked(resources, monkeypatch):
    send(resources, video_ids=["a"], vectors=VECTORS[:1])
    monkeypatch.setattr("framescout_retrieval.importing.MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(TooLargeError, match="several files"):
        send(resources, video_ids=["b"], vectors=VECTORS[:1])
    monkeypatch.setattr("framescout_retrieval.training.requests.MAX_CAPTION_BYTES", 10)
    with pytest.raises(TooLargeError, match="Captions may"):
        captions_of(io.BytesIO(b'{"a": ["a sentence"]}'), "captions.json")
    Image.new("1", (8200, 8200)).save(image := io.BytesIO(), "PNG")
    with pytest.raises(TooLargeError, match="pixels"):
        Searcher(resources, Keeper(resources)).search(SearchRequest(), image)
