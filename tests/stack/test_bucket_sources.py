import httpx
import obstore
import pytest

from benchmarks.servers import Server
from framescout import Client
from framescout.errors import InvalidRequestError
from tests.api.films import film, srt


def test_a_bucket_is_a_source_too(new_library, tmp_path):
    url = f"{new_library().storage_url}/2024"
    bucket = obstore.store.from_url(url)
    video = film(tmp_path / "mint.mp4", ("horse.png", 3), ("coins.png", 3))
    bucket.put("may/mint.mp4", video)
    bucket.put("may/mint.srt", srt(tmp_path / "mint.srt", (3, 6, "Struck in Athens.")))
    with Server(tmp_path / "data", sources=url) as server, Client(server.url) as client:
        added = client.wait(client.add(source="may/mint.mp4").id)
        found = client.search("old coins").results[0]
        assert (found.start_s, found.subtitle) == (3, "Struck in Athens.")
        assert client.image(found.thumbnail_url).startswith(b"\xff\xd8")
        assert httpx.get(server.url + added.file_url, follow_redirects=True).content == video.read_bytes()
        with pytest.raises(InvalidRequestError, match="No file"):
            client.add(source="may/missing.mp4")
        client.delete(added.id)
    assert bucket.head("may/mint.mp4")["size"] == video.stat().st_size
