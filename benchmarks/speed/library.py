"""Adding clips, and searching a thousand videos and a million."""

import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile

import numpy as np

from benchmarks import million as large
from benchmarks.msrvtt import fresh, ingested, serving
from benchmarks.servers import Server
from benchmarks.speed.bench import Bench, report
from benchmarks.stock import CLIENTS, RECIPE_FRAMES
from benchmarks.timing import median_seconds, seconds
from framescout import Client

UNDER_WAY = ("queued", "indexing")
BARE_CALL = "import httpx, sys; print(httpx.post(sys.argv[1] + '/search', json={'query': sys.argv[2]}).text)"


def clips(bench: Bench) -> None:
    """Leaves its library for the other benchmarks."""
    stock_s = RECIPE_FRAMES * bench.stock.frame_s * len(bench.clips)
    with serving(fresh(bench.work / "adding")) as (server, client):
        client.delete(client.wait(client.add(bench.clips[0]).id).id)
        ours_s = seconds(server.run, "add", bench.clips[0].parent)
        frames = server.count("frames_embedded") / len(bench.clips)
    (bench.work / "adding").rename(fresh(bench.work / "clips"))
    report("Ingest of the clips", f"{ours_s:.0f} s, {stock_s / ours_s:.1f}x stock, {frames:.2f} frames each")


def search(bench: Bench) -> None:
    stock, copy = bench.stock, bench.work / "searched"
    with serving(fresh(copy, ingested(bench.data, bench.work))) as (server, client):
        median_seconds(client.search, bench.queries(10))
        outer, inner = _time_in_apps(server)
        idle = [seconds(client.search, query) for query in bench.queries(200)]
        outer, inner = np.subtract(_time_in_apps(server), (outer, inner))
        median_s = statistics.median(idle)
        report("/search, median", f"{1000 * median_s:.1f} ms = {median_s / stock.query_s:.2f} T")
        report("Gateway overhead", f"{(outer - inner) / sum(idle):.1%}")

        with ThreadPoolExecutor(CLIENTS) as pool:
            rate = 400 / seconds(lambda: list(pool.map(client.search, bench.queries(400))))
        report(
            f"/search, {CLIENTS} clients", f"{rate:.1f} a second = {rate / stock.queries_a_second:.2f}x stock"
        )

        pairs = [
            (seconds(server.run, "search", ours), seconds(_bare_call, server.url, bare))
            for ours, bare in zip(bench.queries(15), bench.queries(15), strict=True)
        ]
        ours_s, bare_s = np.median(pairs, axis=0)
        report("CLI search", f"{1000 * ours_s:.0f} ms = {ours_s / bare_s:.2f}x a bare process")

        haystack = client.add(
            bench.haystacks / "720p/video.mp4", subtitles=bench.haystacks / "720p/video.srt"
        )
        busy = []
        for query in takewhile(lambda _: client.get(haystack.id).status in UNDER_WAY, bench.unseen):
            time.sleep(0.2)  # so that ingest has the cores when the search comes
            busy.append(seconds(client.search, query))
        client.wait(haystack.id)  # raises if it failed
        busy_s, idle_s = np.percentile(busy, 95), np.percentile(idle, 95)
        report("/search during ingest, p95", f"{1000 * busy_s:.0f} ms = {busy_s / idle_s:.2f}x idle")


def start(bench: Bench) -> None:
    """On a library with subtitles, so that both encoders are needed."""
    stock, folder, haystack = bench.stock, bench.work / "started", bench.haystacks / "3m"
    with serving(fresh(folder, ingested(bench.data, bench.work))) as (_, client):
        video = client.wait(client.add(haystack / "video.mp4", subtitles=haystack / "video.srt").id)

    def first_answers(query: str) -> float:
        started = time.perf_counter()
        with Server(folder) as server, Client(server.url) as client:
            client.search(query)
            client.keyframes(video.id, query)
            return time.perf_counter() - started

    ours_s = statistics.median(map(first_answers, bench.queries(3)))
    report("Start to both answers", f"{ours_s:.1f} s = {ours_s / stock.loading_s:.2f}x loading stock")


def million(bench: Bench) -> None:
    large.build(bench.data, bench.work)
    stock_s = bench.stock.query_s + _numpy_scan_s()
    with serving(bench.work / "million") as (_, client):
        median_seconds(client.search, bench.queries(10))
        ours_s = median_seconds(client.search, bench.queries(200))
    report(
        "/search in a million", f"{1000 * ours_s:.1f} ms, {stock_s / ours_s:.1f}x as fast as {stock_s:.3f} s"
    )


def _numpy_scan_s() -> float:
    vectors = np.tile(np.random.default_rng(0).random((1000, 768), np.float32), (large.VIDEOS // 1000, 1))
    return median_seconds(lambda query: np.argpartition(vectors @ query, -10)[-10:], vectors[:9])


def _time_in_apps(server: Server) -> tuple[float, float]:
    outer, inner = (
        server.metric("request_seconds_sum", app=app, method="POST") for app in ("gateway", "retrieval")
    )
    return outer, inner


def _bare_call(url: str, query: str) -> None:
    subprocess.run([sys.executable, "-c", BARE_CALL, url, query], check=True, capture_output=True)
