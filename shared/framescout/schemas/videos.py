"""/videos and /vectors."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, JsonValue

from framescout.schemas.common import SubtitleOrigin

Status = Literal["stored", "queued", "indexing", "ready", "failed"]


class Video(BaseModel):
    id: str
    name: str
    source: str | None
    status: Status
    progress: float
    error: str | None
    duration_s: float
    fps: float
    frame_count: int
    width: int
    height: int
    metadata: dict[str, JsonValue]
    subtitles: SubtitleOrigin
    language: str | None
    transcribing: bool
    notices: list[str]
    file_url: str | None
    """None for a video that was imported as vectors alone."""
    created_at: datetime


class VideoPage(BaseModel):
    videos: list[Video]
    total: int
    next_offset: int | None


class ImportReport(BaseModel):
    added: int
    unchanged: int
