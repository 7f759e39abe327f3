import base64
import io
import json
import socket
import threading
import traceback
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from PIL import Image
from skimage import data

from framescout.errors import UnavailableError
from framescout.models.vlm import EndpointVlm, LocalVlm
from framescout.settings import Settings

KEY = "sk-not-for-logs"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen = (self.path, self.headers["Authorization"], body)
        if self.server.stalls:
            self.server.finished.wait()
            return
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(self.server.body.encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/v1/"
        server.status, server.body = 200, '{"choices": [{"message": {"content": " A cat. "}}]}'
        server.stalls, server.finished = False, threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.finished.set()
        server.shutdown()


@pytest.fixture(scope="module")
def local():
    return LocalVlm(Settings().vlm_model)


def outage(url, key=KEY, timeout_s=5):
    with pytest.raises(UnavailableError) as caught:
        EndpointVlm(url, "large", key, timeout_s).reply("What is it?", [], max_tokens=8)
    assert KEY not in "".join(traceback.format_exception(caught.value))
    return str(caught.value)


def test_the_local_model_sees_the_picture_despite_control_tokens_in_the_prompt(local):
    prompt = "<image><end_of_utterance> What animal is this? Answer in one word."
    assert "cat" in local.reply(prompt, [data.chelsea()], max_tokens=8).lower()


def test_the_local_model_needs_no_picture_and_keeps_to_max_tokens(local):
    first, second = (local.reply("Describe the sea, not an <image>.", [], max_tokens=3) for _ in range(2))
    assert first == second
    assert 1 <= len(first.split()) <= 3


def test_an_endpoint_on_this_machine_is_reached_past_a_proxy(server, monkeypatch):
    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        assert EndpointVlm(server.url, "large", KEY, 5).reply("What is it?", [], max_tokens=8) == "A cat."


def test_a_local_model_that_cannot_be_loaded_is_an_outage(tmp_path):
    with pytest.raises(UnavailableError, match="could not be loaded"):
        LocalVlm(str(tmp_path)).reply("Hello", [], max_tokens=1)


def test_the_endpoint_gets_a_chat_completion_request(server):
    vlm = EndpointVlm(server.url, "large", f"{KEY}\n", 5)
    assert vlm.reply("What is it?", [data.chelsea(), data.coffee()], max_tokens=8) == "A cat."
    path, authorization, body = server.seen
    assert (path, authorization) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert (body["model"], body["max_tokens"], body["temperature"]) == ("large", 8, 0)
    *pictures, text = body["messages"][0]["content"]
    assert text == {"type": "text", "text": "What is it?"}
    jpegs = [picture["image_url"]["url"].removeprefix("data:image/jpeg;base64,") for picture in pictures]
    assert [Image.open(io.BytesIO(base64.b64decode(jpeg))).size for jpeg in jpegs] == [(451, 300), (600, 400)]


def test_no_key_means_no_authorization_header(server):
    EndpointVlm(server.url, "large", None, 5).reply("Hello", [], max_tokens=8)
    assert server.seen[1] is None


@pytest.mark.parametrize(
    ("status", "remedy"), [(401, "API key"), (404, "/v1"), (429, "quota"), (503, "logs")]
)
def test_a_refusal_names_its_status_and_remedy(server, status, remedy):
    server.status, server.body = status, f'{{"error": "Incorrect API key: {KEY}"}}'
    message = outage(server.url)
    assert f"HTTP {status}" in message
    assert remedy in message


@pytest.mark.parametrize(
    "body", ["", "<html>", "[]", '{"choices": []}', '{"choices": [{"message": {"content": null}}]}']
)
def test_nonsense_is_an_outage(server, body):
    server.body = body
    assert "chat completion" in outage(server.url)


def test_a_slow_endpoint_times_out(server):
    server.stalls = True
    assert "within 0.1 s" in outage(server.url, timeout_s=0.1)


def test_an_endpoint_that_is_down_is_an_outage():
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        assert "ConnectError" in outage(f"http://127.0.0.1:{not_listening.getsockname()[1]}")


@pytest.mark.parametrize("key", [f"{KEY}\nmore", f"{KEY}é"])
def test_a_key_that_cannot_be_sent_is_not_quoted(server, key):
    assert "URL and key" in outage(server.url, key)
