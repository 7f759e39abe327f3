import os
import time

import pytest

from benchmarks.servers import wait_until
from framescout.errors import ConflictError, InvalidRequestError, UnavailableError
from tests.api.films import film, srt


@pytest.fixture
def shared_video(stack, request):
    folder = stack.source / request.node.originalname
    folder.mkdir()
    return film(folder / "mint.mp4", ("coins.png", 3)), f"{folder.name}/mint.mp4"


def test_a_source_is_read_where_it_lies_with_its_sidecar(stack, shared_video):
    path, key = shared_video
    srt(path.with_name("mint.en.srt"), (0, 3, "Good morning."))
    srt(path.with_name("mint.de.srt"), (0, 3, "Guten Morgen."))
    original, uploads = path.read_bytes(), stack.uploads()

    video = stack.client.wait(stack.client.add(source=key, language="de").id)
    assert (video.source, video.subtitles, stack.uploads()) == (key, "file", uploads)
    assert stack.client.search("old coins").results[0].subtitle == "Guten Morgen."
    assert stack.http.get(video.file_url).content == original
    stack.client.delete(video.id)
    assert path.read_bytes() == original


def test_a_share_that_is_away_keeps_its_index(stack, shared_video):
    path, key = shared_video
    stack.client.wait(stack.client.add(source=key).id)
    away = path.rename(path.with_suffix(".away"))

    found = stack.client.search("old coins").results[0]
    assert found.video_id == "mint"
    assert len(stack.client.keyframes("mint", "coins", k=2).keyframes) == 2
    with pytest.raises(UnavailableError, match="Mount its share"):
        stack.client.image(found.thumbnail_url)
    away.rename(path)
    assert stack.client.image(found.thumbnail_url).startswith(b"\xff\xd8")


def test_indexing_waits_for_a_share_to_come_back(stack, shared_video):
    path, key = shared_video
    stack.client.add(source=key, index=False)
    away = path.rename(path.with_suffix(".away"))
    stack.client.update("mint", index=True)
    while not (waiting := stack.client.get("mint")).error:
        time.sleep(0.05)
    assert (waiting.status, "is not there" in waiting.error) == ("queued", True)

    away.rename(path)
    wait_until(lambda: stack.client.get("mint").status == "ready")


def test_a_source_that_was_replaced_is_not_shown_as_the_old_video(stack, shared_video):
    path, key = shared_video
    stack.client.add(source=key, index=False)
    film(path, ("horse.png", 5))
    with pytest.raises(ConflictError, match="has changed"):
        stack.client.image("/videos/mint/frames/0.jpg")


def test_a_source_is_known_by_its_bytes_and_not_by_its_size_or_time(single):
    path = film(single.source / "swapped.mp4", ("coins.png", 1))
    original, image_url = path.read_bytes(), "/videos/swapped/frames/0.jpg"
    single.client.add(source=path.name, index=False)
    image, times = single.client.image(image_url), path.stat()

    path.write_bytes(film(path, ("black", 1)).read_bytes().ljust(len(original), b"\0"))
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert path.stat().st_size == len(original)
    with pytest.raises(ConflictError, match="has changed"):
        single.client.image(image_url)
    single.client.update("swapped", index=True)
    wait_until(lambda: single.client.get("swapped").status == "failed")  # and so is not tried for ever

    path.write_bytes(original)
    assert single.client.image(image_url) == image


def test_uploading_a_source_keeps_the_video_when_the_source_goes(single, tmp_path):
    path = film(single.source / "leaving.mp4", ("coins.png", 1))
    single.client.add(source=path.name, index=False)
    assert single.client.add(path, index=False).source is None
    path.unlink()
    assert single.client.image("/videos/leaving/frames/0.jpg").startswith(b"\xff\xd8")


def test_a_damaged_sidecar_is_an_error_unless_it_is_waved_away(single):
    film(single.source / "damaged.mp4", ("coins.png", 1)).with_suffix(".srt").touch()
    with pytest.raises(InvalidRequestError, match=r"damaged\.srt"):
        single.client.add(source="damaged.mp4")
    assert single.client.add(source="damaged.mp4", sidecars=False, index=False).subtitles == "none"


def test_nothing_outside_the_sources_is_read(single, tmp_path):
    outside = film(single.source.parent / "outside.mp4", ("coins.png", 1))
    (single.source / "link.mp4").symlink_to(outside)
    (single.source / "up").symlink_to(outside.parent)
    served = f"{single.gateway.url}/videos/spaceflight/file"
    for key in [
        "../outside.mp4",
        str(outside),
        f"file://{outside}",
        served,
        "link.mp4",
        "up/outside.mp4",
        ".",
    ]:
        with pytest.raises(InvalidRequestError, match="source"):
            single.client.add(source=key)
