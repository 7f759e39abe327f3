"""A model hub that is down and then comes back, played by a local server."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from benchmarks.servers import Server, wait_until
from benchmarks.small_clip import small_clip
from framescout import Client
from framescout.errors import UnavailableError
from tests.api.films import film


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        file = self.server.folder / self.path.partition("?")[0].rpartition("/")[2]
        is_listing = "/tree/" in self.path
        content = file.read_bytes() if file.is_file() else b"[]"
        self.send_response(403 if self.server.is_down else 200 if file.is_file() or is_listing else 404)
        self.send_header("Content-Length", len(content))
        if not self.server.is_down:
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("X-Error-Code", "EntryNotFound")
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())


@pytest.fixture
def hub(tmp_path, monkeypatch):
    small_clip(tmp_path / "clip")
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.folder, server.is_down = tmp_path / "clip", True
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "downloads"))
        monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_work_waits_for_a_model_that_cannot_be_downloaded_and_goes_on_by_itself(hub, tmp_path):
    settings = {
        "visual_model": "tests/clip",
        "runtime": "torch",
        "model_dir": tmp_path,
        "retry_interval_s": 1,
    }
    with Server(tmp_path / "data", **settings) as server, Client(server.url) as client:
        client.add(film(tmp_path / "a.mp4", ("coins.png", 1)))
        wait_until(lambda: "tests/clip could not be loaded" in str(client.get("a").error))
        with pytest.raises(UnavailableError, match="tests/clip could not be loaded"):
            client.keyframes("a", "old coins")

        hub.is_down = False
        wait_until(lambda: client.get("a").status == "ready")
        assert [result.video_id for result in client.search("old coins").results] == ["a"]
