import signal

import httpx
import pytest

from benchmarks.servers import Server, wait_until
from framescout import Client
from tests.api.films import film


def test_indexing_goes_on_after_a_restart_from_where_it_was(tmp_path):
    opening = [(f"slide:Opening {n}", 20) for n in range(6)]
    video = film(
        tmp_path / "talk.mp4", *opening, *[(f"slide:Part {n}", 15) for n in range(7)], ("coins.png", 15)
    )
    with Server(tmp_path / "data") as server, Client(server.url) as client:
        client.add(video)
        wait_until(lambda: client.get("talk").progress > 0)
        assert client.search("a slide").results == []  # nothing half made is served
        server.stop(signal.SIGKILL)

    with Server(tmp_path / "data") as server, Client(server.url) as client:
        assert client.wait("talk", timeout_s=600).status == "ready"
        assert server.count("frames_embedded") <= 8  # of 14 pictures
        assert client.search("old coins").results[0].end_s == 240


def test_one_off_uploads_expire(tmp_path):
    with (
        Server(tmp_path / "data", one_off_ttl_s=2, retry_interval_s=0.2) as server,
        Client(server.url) as client,
    ):
        reply = client.keyframes(film(tmp_path / "a.mp4", ("coins.png", 1)), "anything", preset="uniform")
        image_url = server.url + reply.keyframes[0].image_url
        assert httpx.get(image_url).status_code == 200
        wait_until(lambda: not any((server.data_dir / "uploads").iterdir()))
        assert httpx.get(image_url).status_code == 404


def test_a_second_server_on_one_data_folder_is_refused(one_process):
    with pytest.raises(RuntimeError, match="Another server is using"):
        Server(one_process.gateway.data_dir, "retrieval")
