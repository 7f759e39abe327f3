import signal

import httpx
import pytest

from benchmarks.servers import Server, wait_until
from framescout import Client
from framescout.errors import IndexingError
from tests.api.films import film, srt


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_indexing_goes_on_after_a_restart_from_where_it_was(tmp_path, how):
    opening = [(f"slide:Opening {n}", 20) for n in range(6)]
    video = film(
        tmp_path / "talk.mp4", *opening, *[(f"slide:Part {n}", 15) for n in range(7)], ("coins.png", 15)
    )
    with Server(tmp_path / "data") as server, Client(server.url) as client:
        client.add(video)
        wait_until(lambda: client.get("talk").progress > 0)
        assert client.search("a slide").results == []  # nothing half made is served
        server.stop(how)

    with Server(tmp_path / "data") as server, Client(server.url) as client:
        assert client.wait("talk", timeout_s=60).status == "ready"
        assert server.count("frames_embedded") <= 8  # of 14 pictures
        assert client.search("old coins").results[0].end_s == 240


def test_another_subtitle_model_embeds_subtitles_again_and_no_frame(tmp_path):
    subtitles = srt(tmp_path / "a.srt", (0, 2, "Penguins cannot fly."))
    with Server(tmp_path / "data") as server, Client(server.url) as client:
        client.wait(client.add(film(tmp_path / "a.mp4", ("coins.png", 2)), subtitles=subtitles).id)
        with pytest.raises(RuntimeError, match="Another server is using"):
            Server(tmp_path / "data", "retrieval")

    other = "sentence-transformers/all-mpnet-base-v2"
    with Server(tmp_path / "data", subtitle_model=other) as server, Client(server.url) as client:
        client.wait("a", timeout_s=300)
        assert client.search("flightless penguins").results[0].matched == "speech"
        assert server.count("frames_embedded") == 0


def test_a_model_that_cannot_be_loaded_is_named_and_the_video_waits(tmp_path):
    with (
        Server(tmp_path / "data", visual_model=tmp_path / "no-model", model_dir=tmp_path) as server,
        Client(server.url) as client,
    ):
        client.add(film(tmp_path / "a.mp4", ("coins.png", 1)))
        with pytest.raises(IndexingError, match="no-model could not be loaded"):
            client.wait("a", timeout_s=60)
        assert client.get("a").status == "queued"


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
