from benchmarks.ledger import rows
from benchmarks.servers import Server, wait_until
from framescout import Client
from tests.api.films import film, srt


def test_another_subtitle_model_embeds_subtitles_again_and_no_frame(tmp_path):
    subtitles = srt(tmp_path / "a.srt", (0, 2, "Penguins cannot fly."))
    with Server(tmp_path / "data") as server, Client(server.url) as client:
        client.wait(client.add(film(tmp_path / "a.mp4", ("coins.png", 2)), subtitles=subtitles).id)

    other = "sentence-transformers/all-mpnet-base-v2"
    with Server(tmp_path / "data", subtitle_model=other) as server, Client(server.url) as client:
        wait_until(lambda: rows(server.data_dir, "SELECT subtitle_model FROM library") == [(other,)], 600)
        assert client.search("flightless penguins").results[0].matched == "speech"
        assert server.count("frames_embedded") == 0
