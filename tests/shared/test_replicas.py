import socket
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

from framescout.replicas import Replicas

pytestmark = pytest.mark.anyio

FINE = b"HTTP/1.0 200 OK\r\nContent-Length: 2\r\n\r\nok"
DEATHS = {
    "before answering": b"",
    "while answering": FINE[:-1],
    "at the end of a shutdown": b"HTTP/1.0 500 Internal Server Error\r\nContent-Type: text/plain\r\n\r\n",
}


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def replica():
    """Starts a server that sends these replies in turn. Returns its URL and the bodies that it got."""

    def start(*replies):
        got = []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                got.append(self.rfile.read(int(self.headers["content-length"])))
                self.wfile.write(replies[len(got) - 1])

        server = exits.enter_context(HTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        exits.callback(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}", got

    with ExitStack() as exits:
        yield start


def caller(*urls):
    return httpx.AsyncClient(transport=Replicas(urls), base_url="http://localhost", timeout=60)


async def test_replicas_take_turns(replica):
    (first, got_first), (second, got_second) = replica(FINE, FINE), replica(FINE)
    async with caller(first, second) as http:
        for body in (b"1", b"2", b"3"):
            await http.post("/search", content=body)
    assert (got_first, got_second) == ([b"1", b"3"], [b"2"])


@pytest.mark.parametrize("death", DEATHS)
async def test_a_question_is_asked_again_at_one_url_that_stands_for_many(replica, death):
    url, got = replica(DEATHS[death], FINE)
    async with caller(url) as http:
        assert (await http.post("/search", content=b"cats")).text == "ok"
    assert got == [b"cats", b"cats"]


async def test_a_change_that_may_have_arrived_is_not_sent_again(replica):
    (first, _), (second, got) = replica(b""), replica(FINE)
    async with caller(first, second) as http:
        with pytest.raises(httpx.TransportError):
            await http.post("/train", content=b"{}")
    assert got == []


async def test_an_upload_goes_whole_to_the_next_replica_if_one_is_down(replica):
    async def upload():
        yield b"film"

    url, got = replica(FINE)
    with socket.socket() as down:
        down.bind(("127.0.0.1", 0))
        async with caller(f"http://127.0.0.1:{down.getsockname()[1]}", url) as http:
            await http.post("/videos", content=upload(), headers={"content-length": "4"})
    assert got == [b"film"]
