"""/videos and /vectors."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field, JsonValue

from framescout.schemas.common import Language, Metadata, Request, SubtitleOrigin, VideoId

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


class NewVideo(Request):
    source: str | None = Field(None, max_length=4096)
    id: VideoId | None = None
    language: Language | None = None
    subtitle_offset_s: float = 0
    metadata: Metadata | None = None
    index: bool = True
    sidecars: bool = True


class VideoChange(Request):
    metadata: Metadata | None = None
    language: Language | None = None
    subtitle_offset_s: float = 0
    index: bool = False
    overwrite: bool = True


class NewVectors(Request):
    model: str = Field(max_length=1024)
