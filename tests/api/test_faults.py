"""Faults and large input, on the servers that the other tests share."""

import resource
import socket
import time
from contextlib import closing, contextmanager
from types import SimpleNamespace

import httpx
import psutil
import psycopg
import pytest
import sqlalchemy as sa

from benchmarks.ledger import rows
from benchmarks.servers import wait_until
from framescout import intake
from framescout.errors import UnavailableError
from framescout.failures import explained
from framescout.loose_uploads import remove_loose_uploads
from framescout.resources import Resources
from framescout.settings import Settings
from tests.api.films import film


@contextmanager
def files_limited_to(size, server):
    """As on a full disk, the kernel refuses the server's writes beyond this size."""
    process = psutil.Process(server.process.pid)
    limits = process.rlimit(resource.RLIMIT_FSIZE)
    process.rlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        process.rlimit(resource.RLIMIT_FSIZE, limits)


def padded(path, size):
    with path.open("r+b") as file:
        file.seek(0, 2)
        file.write(size.to_bytes(4) + b"free")
        file.truncate(file.tell() + size - 8)
    return path


@pytest.mark.parametrize("room", [0, 2**25], ids=["no room at all", "no room for the video"])
def test_a_full_disk_refuses_writes_serves_reads_and_recovers(single, tmp_path, room):
    video, uploads = padded(film(tmp_path / "a.mp4", ("coins.png", 1)), 2**25), single.uploads()
    with files_limited_to(room, single.gateway):
        reply = single.http.post("/videos", files={"file": video.read_bytes()})
        assert (reply.status_code, "Check its space" in reply.json()["detail"]) == (503, True)
        if not room:
            assert single.http.patch("/videos/spaceflight", json={"metadata": {}}).status_code == 503
        found = single.client.search("a rocket").results[0]
        assert single.client.image(found.thumbnail_url).startswith(b"\xff\xd8")
    assert single.uploads() == uploads
    assert single.client.get("spaceflight").metadata["year"] == 2020
    assert single.client.wait(single.client.add(video).id).status == "ready"


def test_indexing_that_meets_a_full_disk_goes_on_when_there_is_room(single, tmp_path):
    video = film(tmp_path / "a.mp4", *[(f"slide:Step {n}", 1) for n in range(8)])
    embedded = single.gateway.count("frames_embedded")
    single.client.add(video)
    wait_until(lambda: single.client.get("a").status == "indexing")
    with files_limited_to(0, single.gateway):
        wait_until(lambda: single.gateway.count("frames_embedded") > embedded)
        time.sleep(2)  # for the job to fail at storing them, and its queue at noting that
        assert single.client.get("a").status == "indexing"
    wait_until(lambda: single.client.get("a").status == "ready")


def test_an_upload_goes_to_disk_and_not_to_memory(stack):
    processes = [psutil.Process(server.process.pid) for server in {stack.gateway, stack.retrieval}]
    resident = []

    def parts():
        yield b'--x\r\nContent-Disposition: form-data; name="subtitles"; filename="a.srt"\r\n\r\n'
        for _ in range(64):
            resident.append(sum(process.memory_info().rss for process in processes))
            yield bytes(2**22)
        yield b"\r\n--x--\r\n"

    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    reply = stack.http.post("/videos", content=parts(), headers=headers)
    assert max(resident) - resident[0] < 2**26
    assert (reply.status_code, "32 MiB" in reply.json()["detail"]) == (413, True)


def test_an_upload_that_is_too_large_is_refused_before_it_is_sent(single):
    url = httpx.URL(single.gateway.url)
    head = f"Content-Type: multipart/form-data; boundary=x\r\nContent-Length: {2**40}\r\nExpect: 100-continue"
    with socket.create_connection((url.host, url.port), timeout=60) as line:
        line.sendall(f"POST /videos HTTP/1.1\r\nHost: localhost\r\n{head}\r\n\r\n".encode())
        assert line.recv(12) == b"HTTP/1.1 413"


def test_a_caller_who_hangs_up_stops_the_search_for_keyframes(single, tmp_path):
    scenes = [(f"slide:Page {n}", 1) for n in range(60)]
    video = single.client.add(film(tmp_path / "a.mp4", *scenes), index=False)
    url, service = httpx.URL(single.gateway.url), single.keyframes
    embedded, abandoned = service.count("frames_embedded"), service.count("calls_abandoned", app="keyframes")
    body = f'{{"video_id": "{video.id}", "query": "a horse", "k": 60, "budget": 60}}'
    with socket.create_connection((url.host, url.port)) as line:
        head = f"POST /keyframes HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}"
        line.sendall(f"{head}\r\n\r\n{body}".encode())
        wait_until(lambda: service.metric("queue_depth", queue="keyframes"))
    wait_until(lambda: not service.metric("queue_depth", queue="keyframes"))
    assert service.count("calls_abandoned", app="keyframes") == abandoned + 1
    assert service.count("frames_embedded") - embedded <= 32


def test_a_lost_upload_is_a_404_and_sending_it_again_mends_every_id(single, tmp_path):
    video, others = film(tmp_path / "a.mp4", ("coins.png", 1)), set(single.uploads())
    single.client.add(video, index=False)
    for video_id in ("a", "b"):
        (key,) = set(single.uploads()) - others
        (single.gateway.data_dir / "uploads" / key).unlink()
        for path in ("/videos/a/file", "/videos/a/frames/0.jpg"):
            reply = single.http.get(path)
            assert (reply.status_code, "Upload it again" in reply.json()["detail"]) == (404, True)
        single.http.post(
            "/videos", data={"id": video_id, "index": "false"}, files={"file": video.read_bytes()}
        )
        assert single.http.get("/videos/a/file").content == video.read_bytes()


def test_a_file_that_cannot_be_removed_holds_up_nothing(single, tmp_path):
    video, others = film(tmp_path / "a.mp4", ("coins.png", 1)), set(single.uploads())
    single.client.add(video, index=False)
    (stuck,) = (single.gateway.data_dir / "uploads" / key for key in set(single.uploads()) - others)
    stuck.unlink()
    stuck.mkdir()  # which not even root can unlink
    single.client.delete("a")
    assert single.client.add(video, index=False).status == "stored"
    stuck.rmdir()
    wait_until(lambda: not rows(single.gateway.data_dir, "SELECT * FROM loose_uploads"))


def test_a_read_only_database_is_an_outage():
    refusal = sa.exc.InternalError("UPDATE", None, psycopg.errors.ReadOnlySqlTransaction("on secret-host"))
    told = explained(refusal)
    assert (told.status, "secret-host" in str(told)) == (503, False)


def test_clean_up_spares_an_upload_in_progress_until_its_process_stalls(tmp_path, monkeypatch):
    video, uploads = film(tmp_path / "a.mp4", ("coins.png", 1)), tmp_path / "uploads"
    now = [1000.0]
    monkeypatch.setattr("framescout.loose_uploads.time", SimpleNamespace(time=lambda: now[0]))
    with (
        closing(Resources(Settings(data_dir=tmp_path, takeover_after_s=0.05, threads=1))) as resources,
        video.open("rb") as data,
        intake.uploaded(resources, data, "a.mp4", None, None) as arrival,
    ):
        now[0] += 3600
        wait_until(lambda: rows(tmp_path, "SELECT remove_after FROM loose_uploads")[0][0] > now[0])
        remove_loose_uploads(resources)
        assert any(uploads.iterdir())

        def is_cleared():
            now[0] += 3600  # faster than the lease is renewed
            remove_loose_uploads(resources)
            return not any(uploads.iterdir())

        wait_until(is_cleared)
        with pytest.raises(UnavailableError, match="Send it again"), resources.database.writing() as catalog:
            intake.register(catalog, arrival, "a")
