"""The whole stack, started once. The last test kills parts of it, so it has to stay last."""

import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import httpx
import pytest

from benchmarks.servers import Server, wait_until
from framescout import Client
from framescout_cli.samples import SAMPLES, write_samples
from tests.api.films import film, srt
from tests.stack.cluster import Cluster, framescout
from tests.stack.parts import SERVICES

QUERIES = ["a cat looks at the camera", "a rocket on its pad", "how much did the work cost", "grass"]
QUESTIONS = {"spaceflight": "When do we see the galaxies?", "garden-path": "When should it be watered?"}
PROMISED_S = 2  # for a change to reach every replica


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    return write_samples(tmp_path_factory.mktemp("samples"))


def fill(client, samples):
    for year, path in enumerate(samples, 2020):
        client.add(path, subtitles=path.with_suffix(".srt"), metadata={"year": year})
    for name in SAMPLES:
        client.wait(name, timeout_s=600)


@pytest.fixture(scope="module")
def embedded(samples, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("embedded")) as server, Client(server.url) as client:
        fill(client, samples)
        yield SimpleNamespace(server=server, client=client)


@pytest.fixture(scope="module")
def stack(parts, access, samples, tmp_path_factory):
    with Cluster(parts.new_library(), tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.run(*SERVICES["migrate"]["command"], check=True)
        workers, retrieval = cluster.start("worker", 2), cluster.start("retrieval", 2)
        keyframes = cluster.start("keyframes", 2, retrieval=retrieval)
        (gateway,) = cluster.start("gateway", retrieval=retrieval, keyframes=keyframes)
        headers = {"Authorization": f"Bearer {cluster.api_key}"}
        # Unlike `Client`, httpx does not try a call again, so it hides no failure.
        with cluster.client(gateway) as client, httpx.Client(headers=headers, timeout=600) as http:
            fill(client, samples)
            servers = {"gateway": gateway, "retrieval": retrieval, "keyframes": keyframes, "workers": workers}
            yield SimpleNamespace(cluster=cluster, client=client, http=http, **servers)


def found(stack, server, query, **options):
    reply = stack.http.post(f"{server.url}/search", json={"query": query, **options}).raise_for_status()
    return [result["video_id"] for result in reply.json()["results"]]


def rankings(client, **options):
    results = [result for query in QUERIES for result in client.search(query, **options).results]
    assert len(results) > len(QUERIES)
    return [(r.video_id, r.start_s, r.end_s, r.subtitle, r.metadata) for r in results], [
        r.score for r in results
    ]


def picks(client):
    frames = [one for video in QUESTIONS.items() for one in client.keyframes(*video, k=3, seed=0).keyframes]
    return [(one.frame_index, one.rank, one.subtitle) for one in frames], [one.score for one in frames]


def assert_same(answers, expected):
    assert answers[0] == expected[0]
    assert answers[1] == pytest.approx(expected[1], abs=2e-3)


def test_every_replica_answers_as_the_embedded_server_does(stack, embedded):
    assert sum(worker.count("frames_embedded") for worker in stack.workers) > 0
    assert [replica.count("frames_embedded") for replica in stack.retrieval] == [0, 0]
    for servers, ask in [(stack.retrieval, rankings), (stack.keyframes, picks)]:
        expected = ask(embedded.client)
        for server in (*servers, stack.gateway):
            with stack.cluster.client(server) as client:
                assert_same(ask(client), expected)


def test_a_browser_gets_ranges_and_pictures_from_the_gateway_alone(stack, samples):
    video = stack.client.get(samples[0].stem)
    part = httpx.get(stack.gateway.url + video.file_url, headers={"Range": "bytes=1000-"}, timeout=60)
    assert (part.status_code, part.content) == (206, samples[0].read_bytes()[1000:])
    thumbnail_url = stack.client.search("a cat").results[0].thumbnail_url
    assert httpx.get(stack.gateway.url + thumbnail_url, timeout=60).content.startswith(b"\xff\xd8")


def test_an_add_and_a_delete_reach_every_replica(stack, tmp_path):
    stack.client.wait(stack.client.add(film(tmp_path / "mint.mp4", ("coins.png", 2))).id)
    time.sleep(PROMISED_S)
    assert [found(stack, replica, "old coins")[0] for replica in stack.retrieval] == ["mint", "mint"]
    stack.client.delete("mint")
    time.sleep(PROMISED_S)
    assert not any("mint" in found(stack, replica, "old coins") for replica in stack.retrieval)


def test_a_second_replica_embeds_no_subtitle_that_the_first_has(stack, parts, tmp_path):
    def costs(replica):
        def counts():
            return replica.count("passages_embedded"), replica.count("cache_hits", cache="passages")

        before = counts()
        with stack.cluster.client(replica) as client:
            client.keyframes("birds", "Which birds are flightless?", k=1)
        return [now - then for now, then in zip(counts(), before, strict=True)]

    subtitles = srt(tmp_path / "birds.srt", (0, 1, "Penguins cannot fly."), (1, 2, "Swifts hardly land."))
    stack.client.add(film(tmp_path / "birds.mp4", ("horse.png", 2)), subtitles=subtitles, index=False)
    parts.redis.client.flushall()
    (first_embedded, first_hits), (second_embedded, second_hits) = map(costs, stack.keyframes)
    assert (first_embedded > 0, first_hits) == (True, 0)
    assert (second_embedded, second_hits > 0) == (0, True)
    stack.client.delete("birds")
    assert parts.redis.client.keys() == []


@pytest.fixture(scope="module")
def trained(stack):
    captions = {name: [line for _, *lines in scenes for line in lines] for name, scenes in SAMPLES.items()}
    stack.client.train(captions=captions, queries_per_video=0, epochs=2, branching=2, leaf_size=2)
    stack.client.wait_for_training(timeout_s=600)


def test_a_new_indexer_reaches_every_replica_and_they_share_its_candidates(stack, parts, trained):
    time.sleep(PROMISED_S)
    first, second = stack.retrieval
    ranking = found(stack, first, "a cat at breakfast", index="semid")
    assert ranking
    assert found(stack, second, "a cat at breakfast", index="semid") == ranking
    assert [replica.count("beam_searches") for replica in stack.retrieval] == [1, 0]
    assert found(stack, second, "a garden wall", index="semid")
    assert second.count("beam_searches") == 1

    def misses(replica):
        found(stack, replica, "a cat at breakfast", index="semid")
        return replica.count("cache_misses", cache="semids")

    # A replica that has the next indexer cannot use the candidates of the last.
    before = [misses(replica) for replica in stack.retrieval]
    stack.client.train(queries_per_video=0, epochs=1)
    stack.client.wait_for_training(timeout_s=600)
    for replica, missed in zip(stack.retrieval, before, strict=True):
        wait_until(lambda replica=replica, missed=missed: misses(replica) > missed)
        parts.redis.client.unlink(*parts.redis.client.keys("*semids*"))


def test_a_backup_of_the_running_cluster_answers_as_it_did(stack, trained, samples, tmp_path):
    (tmp_path / "backup.zip").write_bytes(stack.cluster.run("backup", "-", check=True).stdout)
    framescout("restore", tmp_path / "backup.zip", "--data-dir", tmp_path / "data", check=True)
    with Server(tmp_path / "data") as server, Client(server.url) as client:
        for index in ("exact", "semid"):
            assert_same(rankings(client, index=index), rankings(stack.client, index=index))
        assert httpx.get(server.url + client.get(samples[0].stem).file_url).content == samples[0].read_bytes()
        assert (server.count("frames_embedded"), server.count("passages_embedded")) == (0, 0)

    refusal = stack.cluster.run("restore", tmp_path / "backup.zip", text=True)
    assert (refusal.returncode, "not empty" in refusal.stderr) == (1, True)


def test_an_embedded_library_moves_to_a_cluster_with_nothing_embedded_again(
    embedded, parts, access, tmp_path
):
    expected, backup = (rankings(embedded.client), picks(embedded.client)), tmp_path / "backup.zip"
    framescout("backup", backup, "--data-dir", embedded.server.data_dir, check=True)
    with Cluster(parts.new_library(), tmp_path) as cluster:
        with backup.open("rb") as file:
            cluster.run("restore", "-", stdin=file, check=True)
        for service, ask, answers in zip(
            ["retrieval", "keyframes"], [rankings, picks], expected, strict=True
        ):
            (server,) = cluster.start(service)
            with cluster.client(server) as client:
                assert_same(ask(client), answers)
            assert (server.count("frames_embedded"), server.count("passages_embedded")) == (0, 0)
            assert server.metric("queue_depth", queue="indexing") == 0


def long_film(path):
    """So that a worker can be caught at it."""
    return film(path, *[(f"slide:{path.stem} {part}", 8) for part in range(16)])


@contextmanager
def caught_indexing(stack, path, *, paused):
    """Adds a video. Since the other workers are paused, the one that is not has it during the block."""
    try:
        for worker in paused:
            worker.process.send_signal(signal.SIGSTOP)
        video_id = stack.client.add(path).id
        wait_until(lambda: stack.client.get(video_id).status == "indexing")
        yield
    finally:
        for worker in paused:
            worker.process.send_signal(signal.SIGCONT)


def test_a_worker_that_is_told_to_stop_hands_its_job_on(stack, tmp_path):
    (leaving,) = stack.cluster.start("worker")
    with caught_indexing(stack, long_film(tmp_path / "handed-on.mp4"), paused=stack.workers):
        leaving.stop(signal.SIGTERM)
    assert stack.client.get("handed-on").error is None
    assert stack.client.wait("handed-on", timeout_s=300).status == "ready"
    assert not any("gone silent" in worker.log for worker in stack.workers)


@contextmanager
def reads_going_on(stack):
    """Yields a function that waits for a few more reads. One that fails fails the block."""
    url, answered, done = stack.gateway.url, [], threading.Event()

    def search():
        assert found(stack, stack.gateway, "a cat looks at the camera")[0] == "slow-morning"

    def the_rest():
        question = {"video_id": "garden-path", "query": QUESTIONS["garden-path"], "k": 1}
        (frame,) = stack.http.post(f"{url}/keyframes", json=question).raise_for_status().json()["keyframes"]
        for path in (frame["image_url"], "/videos", "/videos/spaceflight/file", "/readyz"):
            stack.http.get(url + path).raise_for_status()

    def repeat(read):
        while not done.wait(0.05):
            answered.append(read())

    def some_more():
        enough = len(answered) + 6
        wait_until(lambda: len(answered) >= enough or [loop.result() for loop in loops if loop.done()])

    with ThreadPoolExecutor() as pool:
        loops = [pool.submit(repeat, read) for read in (search, search, the_rest)]
        try:
            yield some_more
        finally:
            done.set()
        for loop in loops:
            loop.result()


def test_nothing_is_lost_and_no_read_fails_while_parts_die(stack, parts, tmp_path):
    films = [film(tmp_path / f"talk-{n}.mp4", (f"slide:Talk {n}", 1)) for n in range(4)]
    (victim, survivor), acknowledged = stack.workers, ["cut-off"]
    with reads_going_on(stack) as some_more_reads:
        some_more_reads()
        with caught_indexing(stack, long_film(tmp_path / "cut-off.mp4"), paused=[survivor]):
            victim.stop(signal.SIGKILL)
        faults = [
            lambda: stack.retrieval[0].stop(signal.SIGKILL),
            parts.redis.client.flushall,
            parts.redis.stop,
            lambda: stack.keyframes[0].stop(signal.SIGKILL),
        ]
        for fault, path in zip(faults, films, strict=True):
            fault()
            acknowledged.append(stack.client.add(path).id)
            some_more_reads()
    try:
        assert [stack.client.wait(name, timeout_s=300).status for name in acknowledged] == ["ready"] * 5
        assert "A worker has gone silent" in survivor.log
        (newcomer,) = stack.cluster.start("retrieval")
        for server in (stack.gateway, newcomer):
            assert set(found(stack, server, "a slide", k=100)) >= set(acknowledged)
    finally:
        parts.redis.start()
