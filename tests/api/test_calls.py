"""Queues, hang-ups and request ids, around a service whose work lasts as long as each test likes."""

import json
import logging
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from types import SimpleNamespace

import httpx
import pytest
import uvicorn
from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from prometheus_client import REGISTRY

from benchmarks.servers import wait_until
from framescout.calls import stop_if_abandoned
from framescout.fingerprints import content_id_of
from framescout.logs import configure_logging
from framescout.media.pool import DecoderPool
from framescout.replicas import Replicas
from framescout.schemas.search import SearchRequest
from framescout.settings import Settings
from framescout.web.apps import new_app
from framescout.web.bodies import read_body
from framescout_gateway.upstream import Upstream

SETTINGS = Settings(calls_at_once=45, calls_waiting=2)  # more at once than a thread pool has by default


@contextmanager
def listening(app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=5))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(params=["one process", "apart"])
def rig(request):
    """POST /keyframes runs `rig.work`, which by default goes on until `rig.finish` is set."""

    def work():
        while not rig.finish.wait(0.02):
            stop_if_abandoned()

    rig = SimpleNamespace(finish=threading.Event(), work=work, started=[])
    service = new_app("service", SETTINGS)

    @service.post("/keyframes")
    async def keyframes(request: Request) -> None:
        async with read_body(request, SearchRequest, "file") as body:
            rig.started.append(body.fields.query)
            await run_in_threadpool(rig.work)

    @service.post("/search")
    async def search(request: Request) -> SearchRequest:
        async with read_body(request, SearchRequest, "image") as body:
            return await run_in_threadpool(lambda: body.fields)

    with ExitStack() as exits:
        if request.param == "apart":
            upstream = Upstream("service", Replicas([exits.enter_context(listening(service))]))
        else:
            upstream = Upstream("service", httpx.ASGITransport(service))
        gateway = new_app("gateway", SETTINGS)
        gateway.router.on_shutdown.append(upstream.close)
        for path in ("/keyframes", "/search"):
            gateway.add_route(path, upstream.forward, ["POST"])
        url = exits.enter_context(listening(gateway))
        rig.http = exits.enter_context(httpx.Client(base_url=url, timeout=60))
        yield rig
        rig.finish.set()


def depth(queue):
    return REGISTRY.get_sample_value("framescout_queue_depth", {"queue": queue})


@contextmanager
def calling(rig, **body):
    """A call that hangs up at the end of the block."""
    request = rig.http.build_request("POST", "/keyframes", **body)
    head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    with socket.create_connection((request.url.host, request.url.port)) as line:
        line.sendall(f"POST /keyframes HTTP/1.1\r\n{head}\r\n".encode() + request.read())
        yield


def test_a_full_queue_refuses_its_own_kind_and_no_other(rig):
    with ThreadPoolExecutor(47) as callers:
        admitted = [callers.submit(rig.http.post, "/keyframes", json={"query": "a"}) for _ in range(47)]
        wait_until(lambda: depth("keyframes") == 47 and len(rig.started) == 45)
        refused = rig.http.post("/keyframes", files={"file": bytes(2**22)})
        others = [rig.http.post("/search", json={}), rig.http.get("/healthz"), rig.http.get("/metrics")]
        assert len(rig.started) == 45
        rig.finish.set()
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "2")
    assert "keyframes is full" in refused.json()["detail"]
    assert {reply.status_code for reply in others + [call.result() for call in admitted]} == {200}
    wait_until(lambda: depth("keyframes") == 0)


@pytest.mark.parametrize("body", [{"json": {}}, {"files": {"file": bytes(2**21)}}], ids=["json", "upload"])
def test_hanging_up_stops_the_work(rig, body):
    with calling(rig, **body):
        wait_until(lambda: rig.started)
    wait_until(lambda: depth("keyframes") == 0)


def test_hanging_up_in_the_queue_gives_up_the_place(rig):
    with ExitStack() as running:
        for _ in range(45):
            running.enter_context(calling(rig, json={"query": "early"}))
        wait_until(lambda: len(rig.started) == 45)
        with calling(rig, json={"query": "late"}):
            wait_until(lambda: depth("keyframes") == 46)
        wait_until(lambda: depth("keyframes") == 45)
    wait_until(lambda: depth("keyframes") == 0)
    assert "late" not in rig.started


def test_the_gateway_queues_its_own_lookups_and_stops_hashing_on_a_hang_up():
    gateway = new_app("gateway", Settings(calls_at_once=1, calls_waiting=0))
    gateway.get("/lookup")(lambda: content_id_of(SimpleNamespace(read=bytes)))  # a file with no end
    with listening(gateway) as url:
        with socket.create_connection(("127.0.0.1", httpx.URL(url).port)) as line:
            line.sendall(b"GET /lookup HTTP/1.1\r\nHost: localhost\r\n\r\n")
            wait_until(lambda: depth("lookup") == 1)
            assert httpx.get(f"{url}/lookup").status_code == 429
        wait_until(lambda: depth("lookup") == 0)


def test_an_upload_that_stalls_gives_up_its_place(rig, monkeypatch):
    monkeypatch.setattr("framescout.web.calls.STALLED_AFTER_S", 0.2)
    head = "Host: localhost\r\nContent-Type: multipart/form-data; boundary=x\r\nContent-Length: 100"
    with socket.create_connection((rig.http.base_url.host, rig.http.base_url.port), timeout=60) as line:
        line.sendall(f"POST /keyframes HTTP/1.1\r\n{head}\r\n\r\n--x".encode())
        assert line.recv(12) == b"HTTP/1.1 408"
        wait_until(lambda: depth("keyframes") == 0)


def test_hanging_up_frees_the_decoder(rig):
    with closing(DecoderPool(1, deadline_s=600)) as pool:
        rig.work = lambda: pool.run(time.sleep, 600)
        with calling(rig, json={}):
            wait_until(lambda: depth("decoding") == 1)
        wait_until(lambda: depth("decoding") == 0)
        assert pool.run(abs, -1) == 1


def test_a_gpu_out_of_memory_is_a_503_and_the_next_call_works(rig):
    def work():
        rig.work = dict
        raise RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB.")

    rig.work = work
    reply = rig.http.post("/keyframes", json={})
    assert (reply.status_code, reply.headers["retry-after"]) == (503, "10")
    assert "GPU is out of memory" in reply.json()["detail"]
    assert rig.http.post("/keyframes", json={}).status_code == 200


def test_a_search_form_takes_a_large_image_and_a_filter(rig):
    form = {"filter": '{"year": [2020, 2021]}'}
    reply = rig.http.post("/search", data=form, files={"image": bytes(32 * 2**20)})
    assert reply.json()["filter"] == {"year": [2020, 2021]}
    chunks = [b'--x\r\nContent-Disposition: form-data; name="image"; filename="a"\r\n\r\n', bytes(34 * 2**20)]
    kind = {"Content-Type": "multipart/form-data; boundary=x"}
    assert rig.http.post("/search", content=iter(chunks), headers=kind).status_code == 413


@pytest.fixture
def log_as(monkeypatch, capsys):
    """Sets the log up as a server does, for this test alone. Returns what reads it."""
    for name in (None, "dbos"):
        monkeypatch.setattr(logging.getLogger(name), "handlers", [])

    def start(log_format):
        configure_logging(Settings(log_format=log_format))
        return lambda: capsys.readouterr().err.splitlines()

    yield start
    logging.captureWarnings(False)


def test_one_id_marks_the_reply_the_problem_and_each_line_of_the_log(rig, log_as):
    read, lines = log_as("json"), []
    rig.work = lambda: 1 / 0
    reply = rig.http.post("/keyframes?signature=hush", json={}, headers={"X-Request-ID": "mine-7"})
    assert (reply.status_code, reply.json()["request_id"]) == (500, reply.headers["x-request-id"])

    wait_until(lambda: lines.extend(map(json.loads, read())) or len(lines) == 3)
    assert {line["request_id"] for line in lines} == {"mine-7"}
    assert "ZeroDivisionError" in lines[0]["exception"]
    assert {(line["app"], line["status"]) for line in lines[1:]} == {("service", 500), ("gateway", 500)}
    assert "hush" not in str(lines)

    made = rig.http.post("/search", json={"k": 0}, headers={"X-Request-ID": "no spaces"})
    assert made.json()["request_id"] == made.headers["x-request-id"] != "no spaces"


def test_text_in_the_log_stays_on_its_line(log_as):
    read = log_as("text")
    logging.getLogger("framescout").warning("Video %s", "a\nERROR \x1b[2J")
    assert [line.partition(" ")[2] for line in read()] == [r"WARNING Video a\nERROR \x1b[2J"]
