"""What a server has acknowledged, and the audit that holds it to that after each restart."""

import itertools
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from benchmarks.blocks import blocks, saying
from benchmarks.servers import wait_until

LOOKS = 3
_SUBTITLED_EVERY = 5 * LOOKS  # few, since their model takes long to load
_INDEX = (
    "SELECT start_s, end_s, frame_index FROM stretches JOIN videos v USING (content_id)",
    "SELECT frame_index, vector FROM frame_vectors JOIN videos v USING (content_id)",
    "SELECT start_s, stretches, vectors FROM moments JOIN videos v USING (content_id)",
    "SELECT context, vectors FROM track_vectors JOIN videos v USING (track_id)",
)
_NOT_OF_VIDEOS = {"alembic_version", "sqlite_sequence", "library", "changes", "trainings"}


@dataclass(frozen=True)
class Clip:
    id: str
    kind: tuple[int, bool]
    """Its look, and whether it has subtitles. Clips of one kind have the same index."""
    data: bytes


class Ledger:
    def __init__(self, data_dir: Path) -> None:
        self._data_dir = data_dir
        self._serials = itertools.count()
        self._index_of_kind: dict[tuple[int, bool], object] = {}
        self.were_ready: set[str] = set()
        self._in_doubt: dict[str, Clip] = {}  # the call to add or delete it got no answer
        self.kept: dict[str, Clip] = {}
        self.acknowledged = 0

    def add(self, http: httpx.Client, padding_bytes: int = 0) -> Clip:
        serial = next(self._serials)
        look, is_subtitled = serial % LOOKS, serial % _SUBTITLED_EVERY == 0
        clip = Clip(f"clip-{serial}", (look, is_subtitled), blocks(look, serial, padding_bytes))
        files = {"file": clip.data} | ({"subtitles": saying("Mind the gap.")} if is_subtitled else {})
        self._in_doubt[clip.id] = clip
        http.post("/videos", data={"id": clip.id}, files=files).raise_for_status()
        self.kept[clip.id] = self._in_doubt.pop(clip.id)
        self.acknowledged += 1
        return clip

    def delete(self, http: httpx.Client, video_id: str) -> None:
        self._in_doubt[video_id] = self.kept.pop(video_id)
        http.delete(f"/videos/{video_id}").raise_for_status()
        del self._in_doubt[video_id]

    def audit(self, http: httpx.Client) -> None:
        """The first audit must follow no kill: it learns what each kind's index should be."""
        statuses = _statuses(http)
        self.kept |= {name: clip for name, clip in self._in_doubt.items() if name in statuses}
        self._in_doubt.clear()
        assert statuses.keys() == self.kept.keys(), f"Owed {list(self.kept)}, but there are {statuses}."
        assert all(statuses[name] == "ready" for name in self.were_ready & statuses.keys()), statuses
        found = _found(http)
        assert found <= ready(http), f"Search served {found} before they were ready."

        wait_until(lambda: ready(http) == self.kept.keys(), 600)
        self.were_ready = set(self.kept)
        assert _found(http) == self.kept.keys(), "Search misses a video that is ready."
        for clip in self.kept.values():
            assert http.get(f"/videos/{clip.id}/file").content == clip.data, f"{clip.id} has other bytes."
            index = [sorted(rows(self._data_dir, f"{part} WHERE v.id = ?", clip.id)) for part in _INDEX]
            assert index == self._index_of_kind.setdefault(clip.kind, index), f"{clip.id} has another index."


def ready(http: httpx.Client) -> set[str]:
    return {name for name, status in _statuses(http).items() if status == "ready"}


def leftovers(data_dir: Path) -> list[str]:
    """The files and the tables that still hold something, in a library whose videos were all deleted."""
    half_written = data_dir.glob("objects/**/*#*")
    files = [str(path.relative_to(data_dir)) for path in (*data_dir.glob("uploads/*"), *half_written)]
    tables = {name for (name,) in rows(data_dir, "SELECT name FROM sqlite_master WHERE type = 'table'")}
    return files + [name for name in tables - _NOT_OF_VIDEOS if rows(data_dir, f"SELECT 1 FROM {name}")]


def rows(data_dir: Path, query: str, *values: object) -> list[Any]:
    with closing(sqlite3.connect(data_dir / "catalog.sqlite")) as catalog:
        return catalog.execute(query, values).fetchall()


def _statuses(http: httpx.Client) -> dict[str, str]:
    videos = http.get("/videos").raise_for_status().json()["videos"]
    assert not any(video["error"] for video in videos), videos
    return {video["id"]: video["status"] for video in videos}


def _found(http: httpx.Client) -> set[str]:
    reply = http.post("/search", json={"query": "coloured blocks", "k": 1000}).raise_for_status()
    names = [result["video_id"] for result in reply.json()["results"]]
    assert len(names) == len(set(names)), f"Search served a video twice: {names}."
    return set(names)
