"""`train` and `index: "semid"` with the real T5 and the real vision-language model."""

import json

import numpy as np
import pytest
from safetensors import safe_open

from benchmarks.ledger import rows
from benchmarks.msrvtt import import_arrays
from benchmarks.servers import Server, wait_until
from framescout import Client
from framescout.errors import ConflictError, InvalidRequestError, NotFoundError
from tests.api.films import film, srt

LECTURE = [
    ("coins.png", "Roman coins were struck from silver."),
    ("rocket.jpg", "The booster burns kerosene and oxygen."),
    ("brick.png", "Mortar holds each course of the wall."),
    ("coffee.png", "Espresso needs finely ground beans."),
    ("moon.png", "Craters are left by ancient impacts."),
    ("chelsea.png", "Whiskers help a hunter at night."),
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    with Server(folder / "data", retry_interval_s=1) as running, Client(running.url) as client:
        with pytest.raises(ConflictError, match="No video is indexed"):
            client.train()
        for name, scenes in (("first", LECTURE[:3]), ("second", LECTURE[3:])):
            cues = [(30 * n + 10, 30 * n + 15, words) for n, (_, words) in enumerate(scenes)]
            video = film(folder / f"{name}.mp4", *[(picture, 30) for picture, _ in scenes])
            client.add(video, subtitles=srt(folder / "lecture.srt", *cues))
        client.add(film(folder / "IMG 0042.mp4", ("horse.png", 2)), id="horse", metadata={"pet": True})
        for video in client.videos():
            client.wait(video.id)
        yield running


@pytest.fixture(scope="module")
def client(server):
    with Client(server.url) as client:
        with pytest.raises(ConflictError, match="framescout train"):
            client.search("a cat", index="semid")
        with pytest.raises(NotFoundError):
            client.training()
        with pytest.raises(InvalidRequestError, match="nobody"):
            client.train({"nobody": ["a sentence"]})
        client.train({"IMG 0042.mp4": ["Bramble at the Kentucky show"], "lost": ["x"]}, queries_per_video=2)
        with pytest.raises(ConflictError, match="is running"):
            client.train()
        client.wait_for_training()
        yield client


def ids(reply):
    return [result.video_id for result in reply.results]


def test_the_report_counts_each_kind_of_text(client):
    training = client.training()
    assert (training.report["captions"], training.report["subtitle_passages"]) == (1, 6)
    assert training.report["generated_queries"] >= 4
    assert training.report["reranker_kept"] is False  # there is too little to judge it on
    assert "lost" in training.notices[0]


@pytest.mark.parametrize("number", range(len(LECTURE)))
def test_one_beam_leads_to_the_right_moment_of_a_long_video(client, number):
    reply = client.search(LECTURE[number][1].upper(), index="semid", beams=1)
    assert (reply.stats.index, ids(reply)) == ("semid", [("first", "second")[number // 3]])
    assert 30 * (number % 3) <= reply.results[0].start_s < reply.results[0].end_s <= 30 * (number % 3) + 30


def test_by_default_it_ranks_a_small_library_as_the_exact_index_does(client):
    for query in ("a cup of coffee", "eine Rakete"):
        assert client.search(query, index="semid").results == client.search(query, index="exact").results
    assert ids(client.search("a cup of coffee", index="semid", beams=1, filter={"pet": True})) == ["horse"]


def test_a_caption_finds_what_the_picture_cannot_show(client):
    assert ids(client.search("Bramble in Kentucky", min_score=0.5)) == ["horse"]


def test_a_new_video_is_found_at_once_and_a_deleted_one_never_again(client, server, tmp_path):
    client.wait(client.add(film(tmp_path / "new.mp4", ("astronaut.png", 2))).id)
    before = server.count("beam_searches")
    for _ in range(2):
        assert ids(client.search("an astronaut", index="semid"))[0] == "new"
    assert server.count("beam_searches") == before + 1
    client.delete("new")
    assert "new" not in ids(client.search("an astronaut", index="semid"))


def test_searches_go_on_while_a_new_indexer_replaces_the_old(client, server):
    client.train(queries_per_video=0, epochs=1000)
    wait_until(lambda: client.training().stage == "training the indexer")
    client.cancel_training()
    assert client.training().status == "cancelled"

    new = client.train(queries_per_video=2, epochs=1)
    while client.training().status in ("queued", "running"):
        assert ids(client.search("a cup of coffee", index="semid"))[0] == "second"
    assert client.wait_for_training().report["generated_queries"] >= 4  # they were kept
    trained = server.data_dir / "objects/trained"
    wait_until(lambda: [path.parent.name for path in trained.glob("*/*.safetensors")] == [new.id])


def test_a_reranker_serves_only_if_it_won_on_held_out_captions(client, server, data_dir):
    library = {name: array[:70] for name, array in np.load(data_dir / "msrvtt/train_vectors.npz").items()}
    written = json.loads((data_dir / "msrvtt/train_captions.json").read_text())
    import_arrays(client, **library)
    client.train({str(i): written[i] for i in library["video_ids"]}, queries_per_video=0, minutes=0.2)
    report = client.wait_for_training().report
    assert report["held_out"] >= 100
    assert report["reranker_kept"] is (report["held_out_mrr_with"] > report["held_out_mrr_without"])
    with safe_open(
        server.data_dir / "objects/trained" / client.training().id / "indexer.safetensors", "np"
    ) as saved:
        assert ("adapter.weights" in saved.keys()) is report["reranker_kept"]  # noqa: SIM118 (it is no dict)
    assert ids(client.search(written["video5"][0]))[0] == "video5"


def test_captions_and_generated_queries_go_with_their_video(client, server):
    written = "SELECT COUNT(time_s), COUNT(video_id) FROM texts"
    (before,) = rows(server.data_dir, written)
    client.delete("horse")
    (after,) = rows(server.data_dir, written)
    assert np.subtract(before, after).tolist() == [2, 1]
