import socket

import httpx
import pytest
from pydantic import ValidationError

from benchmarks.servers import Server
from framescout import Client
from framescout.errors import TooLargeError, UnauthorizedError, UnavailableError
from framescout.settings import Settings
from tests.api.films import film


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "videos.example"},
        {"Origin": "https://page.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_with_no_key_a_web_page_cannot_call(three_processes, headers):
    for server in (three_processes.gateway, three_processes.retrieval):
        assert httpx.get(f"{server.url}/videos", headers=headers).status_code == 403
        assert httpx.get(f"{server.url}/videos", headers={"Origin": server.url}).status_code == 200


def test_with_no_key_a_link_from_another_site_opens_the_page(one_process):
    visit = {"Sec-Fetch-Site": "cross-site"}
    assert one_process.http.get("/", headers=visit).status_code == 200
    assert one_process.http.get("/", headers=visit | {"Host": "videos.example"}).status_code == 403


def test_listening_beyond_loopback_needs_a_key(tmp_path):
    with pytest.raises(RuntimeError, match="set FRAMESCOUT_API_KEY"):
        Server(tmp_path, "all", "--host", "0.0.0.0")


def test_a_key_guards_all_but_health_checks_and_signed_links(tmp_path):
    video = film(tmp_path / "a.mp4", ("coins.png", 1))
    keys = {"api_key": "sesame", "read_only_keys": "peek, glance"}
    with Server(tmp_path / "data", **keys, max_upload_bytes=200_000, log_format="json") as server:
        for key in (None, "wrong"):
            with Client(server.url, api_key=key) as stranger, pytest.raises(UnauthorizedError):
                stranger.add(video)
        with Client(server.url, api_key="sesame") as client:
            reply = client.keyframes(client.add(video, index=False).id, "anything", preset="uniform", k=1)
            (tmp_path / "big.mp4").write_bytes(bytes(300_000))
            with pytest.raises(TooLargeError):
                client.add(tmp_path / "big.mp4")
        with httpx.Client(base_url=server.url, headers={"Authorization": "Bearer glance"}) as reader:
            question = {"video_id": "a", "query": "anything", "preset": "uniform"}
            assert reader.post("/keyframes", json=question).status_code == 200
            for call in (
                "POST /videos",
                "PATCH /videos/a",
                "DELETE /videos/a",
                "POST /train",
                "POST /vectors",
            ):
                assert "read-only" in reader.request(*call.split()).json()["detail"]
            assert reader.get("/videos/a").status_code == 200

        link = reply.keyframes[0].image_url
        assert "sesame" not in link + server.log
        statuses = {
            "/healthz": 200,
            "/readyz": 200,
            link: 200,
            reply.video.file_url: 200,
            link.partition("?")[0]: 401,
            link.replace("/2.jpg", "/1.jpg"): 401,
            link.replace("expires=", "expires=9"): 401,
            "/videos?" + link.partition("?")[2]: 401,
            "/metrics": 401,
            "/page/no-such-file": 404,
        }
        assert {path: httpx.get(server.url + path).status_code for path in statuses} == statuses


def test_read_only_keys_need_the_main_key():
    with pytest.raises(ValidationError, match="need FRAMESCOUT_API_KEY"):
        Settings(read_only_keys="peek")


def test_calls_to_this_machine_pass_no_proxy(one_process, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{closed.getsockname()[1]}")
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        with Client(one_process.gateway.url) as client:
            assert client.get("spaceflight").status == "ready"


def test_a_service_that_is_down_is_named_and_is_used_again_when_it_is_back(tmp_path):
    with Server(tmp_path, "keyframes", api_key="sesame") as keyframes:
        assert httpx.post(f"{keyframes.url}/keyframes").status_code == 401  # on its own port too
    urls = {"retrieval_url": keyframes.url, "keyframes_url": keyframes.url}
    with Server(tmp_path, "gateway", **urls) as gateway, Client(gateway.url) as client:
        assert httpx.get(f"{gateway.url}/readyz").status_code == 503
        with pytest.raises(UnavailableError, match="retrieval service does not answer"):
            client.search("anything")
        with Server(tmp_path, "retrieval", "--port", keyframes.url.rpartition(":")[2]):
            assert client.videos() == []
