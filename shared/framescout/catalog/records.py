"""Rows of the catalog as values."""

import hashlib
import json
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Self

from pydantic import JsonValue

from framescout.schemas.common import SubtitleOrigin
from framescout.schemas.videos import Status, Video
from framescout.subtitles.cues import Cue


@dataclass(frozen=True)
class VideoRecord:
    """A video with the facts of its file."""

    id: str
    name: str
    content_id: str
    source: str | None
    upload_key: str | None
    track_id: str | None
    subtitles: SubtitleOrigin
    language: str | None
    metadata: dict[str, JsonValue]
    notices: list[str]
    status: Status
    progress: float
    error: str | None
    job_id: str | None
    visual_model: str | None
    subtitle_model: str | None
    created_at: float
    expires_at: float | None
    size_bytes: int
    media_type: str
    duration_s: float
    frame_count: int
    width: int
    height: int
    has_audio: bool
    fingerprint: str | None

    @property
    def has_file(self) -> bool:
        """False if only its vectors were imported."""
        return bool(self.source or self.upload_key)

    @property
    def is_transcribing(self) -> bool:
        return self.status == "ready" and self.job_id is not None

    def shown(self, file_url: str) -> Video:
        derived = {
            "duration_s": round(self.duration_s, 6),
            "fps": round(self.frame_count / self.duration_s, 6),
            "transcribing": self.is_transcribing,
            "file_url": file_url if self.has_file else None,
            "created_at": datetime.fromtimestamp(self.created_at, UTC),
        }
        return Video.model_validate(vars(self) | derived)


@dataclass(frozen=True)
class Track:
    id: str
    content_id: str
    cues: list[Cue]
    is_transcript: bool = False

    def cues_within(self, duration_s: float) -> list[Cue]:
        """Subtitles for a longer cut of the video go on after it ends."""
        in_time = (cue for cue in self.cues if cue.start_s < duration_s)
        return [replace(cue, end_s=duration_s) if cue.end_s > duration_s else cue for cue in in_time]

    @classmethod
    def of(cls, content_id: str, cues: list[Cue]) -> Self:
        return cls(key_of(content_id, cue_rows(cues)), content_id, cues)


def key_of(*what_decides_it: object) -> str:
    return hashlib.sha256(json.dumps(what_decides_it).encode()).hexdigest()


def cue_rows(cues: list[Cue]) -> list[tuple[float, float, str]]:
    return [(cue.start_s, cue.end_s, cue.text) for cue in cues]
