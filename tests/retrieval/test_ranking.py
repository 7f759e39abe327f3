import numpy as np
import pytest

from framescout.arrays import unit
from framescout.schemas.search import SearchRequest
from framescout_retrieval.search.candidates import CandidateIndex
from framescout_retrieval.search.filters import passes
from framescout_retrieval.search.moments import moment_edges, same_look
from framescout_retrieval.search.reranking import query_weighted

X, Y, Z = np.eye(3, dtype=np.float32)


def test_a_moment_is_scored_by_the_frames_that_match():
    scores, similarities = query_weighted(np.stack([X, Y, Y, Y, Z]), np.array([0, 3]), X)
    assert scores == pytest.approx([1, 0], abs=1e-6)  # the mean of the first moment would score 0.45
    assert similarities.tolist() == [1, 0, 0, 0, 0]


def test_a_short_clip_is_one_moment_and_a_long_video_parts_at_its_changes():
    vectors = np.stack([X, X, Y, Y, Y, Z])
    assert moment_edges(vectors, np.arange(6) * 5.0, np.arange(1, 7) * 5.0).tolist() == [0, 6]
    assert moment_edges(vectors, np.arange(6) * 10.0, np.arange(1, 7) * 10.0).tolist() == [0, 2, 5, 6]
    assert same_look(vectors.astype(np.float16), np.array([0, 4, 6]), 2) == (2, 3)


def test_one_long_video_does_not_crowd_out_the_others():
    index = CandidateIndex()
    index.add(0, np.stack([X] * 500), np.zeros(500, np.float32))
    index.add(1, unit(np.stack([X + Y])), np.zeros(1, np.float32))
    index.add(2, np.stack([Y]), np.zeros(1, np.float32))
    assert {0, 1} <= set(index.search(X, 8, 2, None)[0])
    assert index.search(X, 1, 1, {2})[0].tolist() == [2]
    index.remove(0)
    assert index.search(X, 8, 3, None)[0].tolist() == [1, 2]


def test_a_vector_that_matches_everything_gives_way():
    index = CandidateIndex()
    index.add(0, np.stack([X, X]), np.array([0.5, 0.25], np.float32))
    _, rows, scores = index.search(X, 2, 1, None)
    assert (rows.tolist(), scores.tolist()) == ([1, 0], [0.75, 0.5])


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ({"id": ["a", "b"]}, True),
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
    assert passes(parsed, "a", metadata | {"camera": {"make": "Nikon"}}) is expected
