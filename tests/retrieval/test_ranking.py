import faiss
import numpy as np
import pytest

from framescout.arrays import unit
from framescout.catalog.moments import Moments
from framescout.schemas.search import SearchRequest
from framescout_retrieval.moments import moment_edges, same_look
from framescout_retrieval.search import table as table_module
from framescout_retrieval.search.candidates import scan
from framescout_retrieval.search.compression import Trial, compress
from framescout_retrieval.search.filters import Facets
from framescout_retrieval.search.gpu import GpuScan
from framescout_retrieval.search.reranking import caption_evidence
from framescout_retrieval.search.second_stage import query_weighted
from framescout_retrieval.search.table import VectorTable, widened

X, Y, Z = np.eye(3, dtype=np.float32)


def table_of(slots, vectors, baselines=None):
    table = VectorTable()
    table.add(
        np.array(slots), np.arange(len(slots)), np.array(vectors), np.array(baselines or [0] * len(slots))
    )
    return table


def test_a_moment_is_scored_by_the_frames_that_match():
    moments = Moments(np.arange(2), ["a", "b"], np.array([0, 3, 5]), None, np.stack([X, Y, Y, Y, Z]))
    assert query_weighted(moments, X) == pytest.approx([1, 0], abs=1e-6)
    assert moments.pooled[0] @ X == pytest.approx(0.447, abs=1e-3)


def test_a_short_clip_is_one_moment_and_a_long_video_parts_at_its_changes():
    vectors = np.stack([X, X, Y, Y, Y, Z])
    assert moment_edges(vectors, np.arange(6) * 5.0, np.arange(1, 7) * 5.0).tolist() == [0, 6]
    assert moment_edges(vectors, np.arange(6) * 10.0, np.arange(1, 7) * 10.0).tolist() == [0, 2, 5, 6]
    assert same_look(vectors, np.array([0, 4, 6]), 2) == (2, 3)


def test_one_long_video_does_not_crowd_out_the_others(monkeypatch):
    monkeypatch.setattr(table_module, "BLOCK_ROWS", 64)
    table = table_of([0] * 500 + [1, 2], [X] * 500 + [unit(X + Y), Y])

    def slots(rows, videos, among=None):
        return table.slots.values[scan(table, widened(X, 1), among, rows, videos, ann=False)[0]].tolist()

    assert slots(3, 2) == [0, 0, 0, 1]
    assert slots(1, 1, table.rows_among(np.array([False, False, True]))) == [2]
    table.remove(0)
    assert slots(8, 3) == [1, 2]


def test_a_vector_that_matches_everything_gives_way():
    rows, scores = table_of([0, 0], [X, X], [0.5, 0.25]).search(widened(X, 1), 2, None, ann=False)
    assert (rows.tolist(), scores.tolist()) == ([1, 0], [0.75, 0.5])


@pytest.mark.parametrize("among", [None, np.arange(5000) % 2 == 0, np.arange(5000) < 20])
def test_a_scan_that_cannot_filter_or_remove_changes_no_result(among):
    vectors = unit(np.random.default_rng(0).normal(size=(5000, 8)))
    table, query = table_of(range(5000), vectors), widened(vectors[0], 1)
    table.remove(0)
    expected = table.search(query, 10, among, ann=False)[0].tolist()
    table.on_gpu = GpuScan(faiss.IndexFlatIP(len(query)))
    for piece in table.pieces():
        table.on_gpu.add(table.read(piece))
        assert table.search(query, 10, among, ann=False)[0].tolist() == expected


def test_the_compressed_index_keeps_its_recall_its_filters_and_its_deletions(monkeypatch):
    random = np.random.default_rng(0)
    centres, clusters = random.normal(size=(40, 32)), random.integers(40, size=6000)
    vectors = unit(centres[clusters] + random.normal(size=(6000, 32)))
    table = table_of(range(5000), vectors[:5000])
    assert compress(table, Trial(table, vectors[5000:5050])).recall >= 0.98
    assert table.compressed.nprobe < table.compressed.nlist
    trial = Trial(table, vectors[5050:5100])
    with monkeypatch.context() as patch:
        patch.setattr(table.blocks[0], "search", None)  # it is not to fall back on the scan
        assert trial.run(lambda n: table.search(trial.queries[n], 256, None, ann=True)[0]).recall >= 0.97

    table.add(np.arange(5000, 6000), np.arange(5000, 6000), vectors[5000:], np.zeros(1000))
    query = widened(vectors[5999], 1)
    assert table.search(query, 10, None, ann=True)[0][0] == 5999
    table.remove(5999)
    assert 5999 not in table.search(query, 10, None, ann=True)[0]
    far_away = (centres @ vectors[5999] < 0)[clusters]
    exact, approximate = (table.search(query, 10, far_away, ann=ann)[0] for ann in (False, True))
    assert far_away[approximate].all()
    assert approximate.tolist() == exact.tolist()


def test_captions_only_ever_add_and_a_users_count_for_more():
    found = caption_evidence(
        np.array([0, 1, 2, 2, 3]), np.array([1, 0, 1, 1, 1]), np.array([2.5, 2.5, 1.5, 1.5, -1])
    )
    assert found == pytest.approx({0: 2, 1: 1, 2: 2**0.5})


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ({"id": ["a", "b"]}, True),
        ({"id": {"lt": "b"}}, True),
        ({"metadata.id": 7}, True),
        ({"year": 2024.0, "camera.make": "Nikon"}, True),
        ({"year": 2024, "camera.make": "Canon"}, False),
        ({"year": "2024"}, False),
        ({"year": {"gte": 2024, "lt": 2025}}, True),
        ({"year": {"gt": 2024}}, False),
        ({"day": {"gte": "2024-05-01"}}, True),
        ({"day": {"gte": 5}}, False),
        ({"tags": "sea"}, True),
        ({"tags": ["city", "sun"]}, True),
        ({"public": 1}, False),
        ({"missing": {"lt": 1}}, False),
    ],
)
def test_filters(conditions, expected):
    metadata = {"id": 7, "year": 2024, "day": "2024-06-30", "tags": ["sea", "sun"], "public": True}
    parsed = SearchRequest(query="x", filter=conditions).filter
    facets = Facets()
    facets.add({0: {"year": 10**400, "tags": [], "public": 0, "day": None}})
    facets.add({1: metadata | {"camera": {"make": "Nikon"}}})
    passed = facets.passing(parsed, ["z", "a"], {"z": 0, "a": 1})
    assert passed.tolist() == [conditions == {"year": {"gt": 2024}}, expected]
