import io
import json
import sqlite3
from contextlib import closing

import pytest
from PIL import Image

from framescout.errors import (
    ConflictError,
    InvalidRequestError,
    NotFoundError,
    UnreadableSubtitlesError,
    UnreadableVideoError,
)
from tests.api.films import film, srt


def rows_in_catalog(stack):
    with closing(sqlite3.connect(stack.gateway.data_dir / "catalog.sqlite")) as catalog:
        tables = (
            "videos",
            "contents",
            "tracks",
            "frame_vectors",
            "stretches",
            "track_vectors",
            "loose_uploads",
        )
        return {table: catalog.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in tables}


def test_an_upload_is_acknowledged_then_indexed(stack, tmp_path):
    video = film(tmp_path / "Münzen 🪙 2024.mp4", ("coins.png", 3))
    with video.open("rb") as file:
        reply = stack.http.post("/videos", files={"file": file}, data={"metadata": json.dumps({"a": [1]})})
    assert reply.status_code == 202
    assert reply.json()["status"] == "queued"

    ready = stack.client.wait(reply.json()["id"])
    assert (ready.id, ready.name, ready.metadata) == ("Munzen-2024", "Münzen 🪙 2024.mp4", {"a": [1]})
    assert (ready.status, ready.progress, ready.error, ready.subtitles) == ("ready", 1, None, "none")
    assert (ready.duration_s, ready.fps, ready.frame_count, ready.width, ready.height) == (3, 4, 12, 640, 360)
    assert stack.client.search("old coins").results[0].video_id == ready.id


def test_the_same_bytes_under_a_second_id_are_stored_and_embedded_once(stack, tmp_path):
    video = film(tmp_path / "a.mp4", ("coins.png", 3), ("horse.png", 3))
    uploads, embedded = stack.uploads(), stack.retrieval.count("frames_embedded")
    for added in [stack.client.add(video, id="first"), stack.client.add(video, id="second")]:
        stack.client.wait(added.id)
    assert stack.retrieval.count("frames_embedded") == embedded + 2
    assert len(stack.uploads()) == len(uploads) + 1

    stack.client.delete("first")
    found = stack.client.search("silhouette of a horse").results[0]
    assert found.video_id == "second"
    assert Image.open(io.BytesIO(stack.client.image(found.thumbnail_url))).size == (480, 270)


def test_an_id_is_harmless_with_the_same_bytes_and_a_conflict_with_others(single, tmp_path):
    video = film(tmp_path / "a.mp4", ("coins.png", 1))
    first = single.client.add(video, id="x", index=False, metadata={"n": 1})
    uploads = single.uploads()
    assert single.client.add(video, id="x", index=False) == first

    again = single.client.add(video, id="x", index=False, metadata={"n": 2})
    assert again.metadata == {"n": 1}
    assert "PATCH" in again.notices[0]
    with pytest.raises(ConflictError, match="belongs to another video"):
        single.client.add(film(tmp_path / "b.mp4", ("horse.png", 1)), id="x")
    assert single.uploads() == uploads


def test_files_of_one_name_get_ids_of_their_own(single, tmp_path):
    ids = []
    for folder in ("monday", "tuesday", "tuesday"):
        path = tmp_path / folder / "IMG_0001.mp4"
        if not path.exists():
            path.parent.mkdir()
            film(path, ("coins.png", 1))
        ids.append(single.client.add(path, index=False).id)
    assert ids[0] == "IMG_0001"
    assert ids[0] != ids[1] == ids[2]


def test_deleting_leaves_nothing(stack, tmp_path):
    before = rows_in_catalog(stack), stack.uploads()
    subtitles = srt(tmp_path / "a.srt", (0, 2, "The treasure was found by a farmer."))
    video = stack.client.add(film(tmp_path / "a.mp4", ("coins.png", 3)), subtitles=subtitles)
    stack.client.wait(video.id)
    image_url = stack.client.search("old coins").results[0].thumbnail_url

    assert stack.http.delete("/videos/a").status_code == 204
    assert (rows_in_catalog(stack), stack.uploads()) == before
    assert "a" not in [result.video_id for result in stack.client.search("old coins").results]
    assert stack.http.get(image_url).status_code == 404
    with pytest.raises(NotFoundError):
        stack.client.get("a")


def test_deleting_during_indexing_leaves_nothing(single, tmp_path):
    before = rows_in_catalog(single), single.uploads()
    slides = film(tmp_path / "a.mp4", *[(f"slide:Chapter {n}", 2) for n in range(8)])
    single.client.add(slides)
    while single.client.get("a").status == "queued":
        pass
    single.client.delete("a")
    single.client.wait(single.client.add(slides, id="b").id)  # takes its turn after the first job
    single.client.delete("b")
    assert (rows_in_catalog(single), single.uploads()) == before


@pytest.mark.parametrize(
    ("content", "reason"), [(b"", "empty"), (b"Dear all,\nplease find the video attached.\n", "not a video")]
)
def test_a_file_that_is_no_video_is_refused_and_leaves_nothing(stack, tmp_path, content, reason):
    before = rows_in_catalog(stack), stack.uploads()
    (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(UnreadableVideoError, match=reason):
        stack.client.add(tmp_path / "a.mp4")
    with pytest.raises(UnreadableVideoError, match=reason):
        stack.client.keyframes(tmp_path / "a.mp4", "anything")
    assert (rows_in_catalog(stack), stack.uploads()) == before


def test_unreadable_subtitles_refuse_the_video(single, samples, tmp_path):
    (tmp_path / "notes.srt").write_text("no times in here")
    with pytest.raises(UnreadableSubtitlesError, match=r"notes\.srt"):
        single.client.add(samples["spaceflight"], id="x", subtitles=tmp_path / "notes.srt")
    assert single.http.get("/videos/x").status_code == 404


def test_new_subtitles_and_metadata_are_searched_without_embedding_frames(stack, tmp_path):
    old = srt(tmp_path / "old.srt", (0, 2, "Inflation rose again in March."))
    stack.client.wait(stack.client.add(film(tmp_path / "a.mp4", ("coins.png", 3)), subtitles=old).id)
    embedded = stack.retrieval.count("frames_embedded")

    stack.client.update("a", subtitles=srt(tmp_path / "new.srt", (1, 3, "Penguins cannot fly.")))
    stack.client.wait("a")
    assert stack.http.patch("/videos/a", json={"metadata": {"topic": "birds"}}).status_code == 200

    [found] = stack.client.search("penguins cannot fly", filter={"topic": "birds"}).results
    assert (found.video_id, found.matched, found.subtitle) == ("a", "speech", "Penguins cannot fly.")
    assert "Inflation" not in stack.client.search("Inflation rose again in March.").model_dump_json()
    assert stack.retrieval.count("frames_embedded") == embedded


def test_subtitles_past_the_end_are_noticed_and_not_found(single, tmp_path):
    late = srt(tmp_path / "late.srt", (100, 102, "Penguins cannot fly."))
    video = single.client.add(film(tmp_path / "a.mp4", ("coins.png", 2)), subtitles=late, language="en")
    assert "after the video ends" in single.client.wait(video.id).notices[0]
    assert "Penguins" not in single.client.search("Penguins cannot fly.").model_dump_json()
    assert single.client.keyframes("a", "he says 'penguins cannot fly'").stats.matched_cue is None

    mended = single.client.update("a", subtitles=srt(tmp_path / "right.srt", (0, 2, "Penguins cannot fly.")))
    assert (mended.notices, mended.language) == ([], "en")


def test_an_offset_moves_the_subtitles(single, tmp_path):
    def said_s():
        return single.client.keyframes(
            "a", "who says 'penguins cannot fly'", budget=0
        ).stats.matched_cue.start_s

    subtitles = srt(tmp_path / "a.srt", (3602, 3603, "Penguins cannot fly."))
    video = film(tmp_path / "a.mp4", ("coins.png", 5))
    single.client.add(video, subtitles=subtitles, subtitle_offset_s=-3600, index=False)
    assert said_s() == 2
    single.client.update("a", subtitles=subtitles, subtitle_offset_s=-3601.5)
    assert said_s() == 0.5
    with pytest.raises(InvalidRequestError, match="goes with a `subtitles` file"):
        single.client.update("a", subtitle_offset_s=1)
    assert single.keyframes.metric("stage_seconds_count", stage="keyframe_search") >= 2


def test_a_stored_video_is_not_searched_until_it_is_indexed(single, tmp_path):
    assert single.client.add(film(tmp_path / "a.mp4", ("coins.png", 2)), index=False).status == "stored"
    assert single.client.search("old coins", filter={"id": "a"}).results == []
    single.client.update("a", index=True)
    single.client.wait("a")
    assert single.client.search("old coins").results[0].video_id == "a"


def test_listing_pages_through_the_library(stack, samples):
    first = stack.http.get("/videos", params={"limit": 3}).json()
    second = stack.http.get("/videos", params={"limit": 3, "offset": first["next_offset"]}).json()
    assert [video["id"] for video in first["videos"] + second["videos"]] == list(samples)
    assert (first["total"], second["next_offset"]) == (4, None)
    assert list(stack.client.videos(status="failed")) == []


def test_the_file_is_served_in_ranges(stack, samples):
    reply = stack.http.get(stack.client.get("spaceflight").file_url, headers={"Range": "bytes=100-199"})
    assert (reply.status_code, reply.headers["content-type"]) == (206, "video/mp4")
    assert reply.content == samples["spaceflight"].read_bytes()[100:200]


def test_an_embedded_track_is_used(single, data_dir):
    video = single.client.add(data_dir / "videos/sample_with_srt.mkv", index=False)
    frames = single.client.keyframes(video.id, "anything", preset="uniform", k=30)
    assert video.subtitles == frames.stats.subtitles == "embedded"
    assert "This is the first subtitle." in [frame.subtitle for frame in frames.keyframes]


@pytest.mark.parametrize(
    ("method", "path", "arguments", "status", "detail"),
    [
        ("POST", "/videos", {"json": {}}, 422, "either a `file` or a `source`"),
        ("POST", "/videos", {"json": {"source": "a.mp4", "id": "../a"}}, 422, "id: an id is"),
        ("POST", "/videos", {"data": {"source": "a.mp4", "metadata": "{oops"}}, 422, "metadata:"),
        ("POST", "/videos", {"data": {"source": "a.mp4", "metadata": '{"a": NaN}'}}, 422, "metadata"),
        ("POST", "/videos", {"data": {"metadata": '{"a":' * 33 + "1" + "}" * 33}}, 422, "nested 32 deep"),
        ("POST", "/videos", {"data": {"metadata": "[" * 50_000}}, 422, "metadata:"),
        ("POST", "/videos", {"json": {"metadata": {"a": "a" * 2**16}}}, 422, "65536 bytes"),
        ("POST", "/videos", {"files": [("id", (None, "a"))] * 65}, 400, "Too many fields"),
        ("POST", "/search", {"json": {"query": "a" * 4001}}, 422, "4000 characters"),
        ("POST", "/search", {"json": {"query": "a", "k": 1001}}, 422, "1000"),
        ("POST", "/videos", {"data": {"file": "a.mp4"}}, 422, "file=@path"),
        ("POST", "/search", {"json": {"query": "  "}}, 422, "query:"),
        ("POST", "/search", {"json": {"query": "a", "top_k": 3}}, 422, "top_k:"),
        ("POST", "/search", {"json": {"query": "a", "index": "fast"}}, 422, "'ann' or 'semid'"),
        ("POST", "/search", {"json": {"query": "a", "filter": {"n": {"in": [1]}}}}, 422, "a list of values"),
        ("POST", "/search", {"content": b'{"query": '}, 422, "Invalid JSON"),
        ("POST", "/search", {"content": b" " * 2**21}, 413, "larger than"),
        ("POST", "/keyframes", {"json": {"query": "a"}}, 422, "either a `video_id`"),
        ("POST", "/keyframes", {"json": {"query": "a", "video_id": "nope"}}, 404, "'nope'"),
        ("GET", "/videos/spaceflight/frames/360.jpg", {}, 404, "0 to 359"),
        ("GET", "/videos?limit=0", {}, 422, "limit"),
        ("GET", "/nowhere", {}, 404, "Not Found"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_are_problem_documents(stack, method, path, arguments, status, detail):
    reply = stack.http.request(method, path, **arguments)
    assert (reply.status_code, reply.headers["content-type"]) == (status, "application/problem+json")
    assert reply.json()["status"] == status
    assert detail in reply.json()["detail"]


def test_the_gateway_describes_every_call(stack):
    document = stack.http.get("/openapi.json").json()
    assert {"/videos", "/videos/{video_id}/file", "/search", "/keyframes", "/readyz"} <= document[
        "paths"
    ].keys()
    assert "$defs" not in json.dumps(document)
    assert "application/problem+json" in document["paths"]["/search"]["post"]["responses"]["4XX"]["content"]
    assert stack.http.get("/readyz").json() == {"status": "ok"}
