"""The bodies of requests and replies. Times are seconds from the first frame that a player shows."""

import json
import re
import unicodedata
from datetime import datetime
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    StringConstraints,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

MAX_METADATA_BYTES = 64 * 1024

Status = Literal["stored", "queued", "indexing", "ready", "failed"]
SubtitleOrigin = Literal["file", "embedded", "transcript", "none"]
Preset = Literal["auto", "paper", "uniform"]
Signal = Literal["quote", "meaning", "picture"]
StopReason = Literal["budget", "covered", "decisive", "all_found", "no_search"]


def _checked_id(text: str) -> str:
    # "." and ".." would vanish from a URL.
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,128}", text) or text in (".", ".."):
        raise ValueError("an id is 1 to 128 letters, digits, '.', '_' and '-', and is not '.' or '..'")
    return text


def _checked_metadata(metadata: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if len(json.dumps(metadata, allow_nan=False, ensure_ascii=False).encode()) > MAX_METADATA_BYTES:
        raise ValueError(f"metadata may take {MAX_METADATA_BYTES} bytes as JSON; keep larger data elsewhere")
    return metadata


def _one_line(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


VideoId = Annotated[str, AfterValidator(_checked_id)]
Metadata = Annotated[dict[str, JsonValue], AfterValidator(_checked_metadata)]
Language = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_-]{1,34}$")]
Query = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4000), AfterValidator(_one_line)
]
ObjectName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
Scalar = bool | int | float | str


class Request(BaseModel):
    """A misspelt option is refused, not ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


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
    file_url: str
    created_at: datetime


class VideoPage(BaseModel):
    videos: list[Video]
    total: int
    next_offset: int | None


class Range(Request):
    gt: float | str | None = None
    gte: float | str | None = None
    lt: float | str | None = None
    lte: float | str | None = None


def _one_complaint(value: object, validate: ValidatorFunctionWrapHandler) -> object:
    try:
        return validate(value)
    except ValidationError:
        raise ValueError(
            'a condition is a value, a list of values, or a range such as {"gte": 1, "lt": 5}'
        ) from None


Filter = dict[str, Annotated[Scalar | list[Scalar] | Range, WrapValidator(_one_complaint)]]


class SearchRequest(Request):
    query: Query
    k: int = Field(10, ge=1, le=1000)
    offset: int = Field(0, ge=0, le=100_000)
    index: Literal["auto", "exact"] = "auto"
    filter: Filter = {}
    min_score: float | None = None


class Moment(BaseModel):
    score: float
    start_s: float
    end_s: float
    thumbnail_url: str
    subtitle: str | None
    matched: Literal["picture", "speech"]


class SearchResult(Moment):
    video_id: str
    name: str
    metadata: dict[str, JsonValue]
    moments: list[Moment]


class SearchStats(BaseModel):
    index: Literal["exact"]
    candidates: int
    elapsed_s: float


class SearchResponse(BaseModel):
    results: list[SearchResult]
    stats: SearchStats


class KeyframeRequest(Request):
    video_id: str | None = Field(None, max_length=128)
    language: Language | None = None
    query: Query
    k: int = Field(8, ge=1, le=1000)
    preset: Preset = "auto"
    text_weight: float | None = Field(None, ge=0, le=1)
    signals: list[Signal] = Field(["quote", "meaning", "picture"], min_length=1)
    targets: list[ObjectName] = Field([], max_length=16)
    cues: list[ObjectName] = Field([], max_length=16)
    budget: int | None = Field(None, ge=0, le=20_000)
    seed: int = Field(0, ge=0)
    transcribe: bool = False
    curves: bool = False


class Keyframe(BaseModel):
    time_s: float
    frame_index: int
    rank: int
    score: float
    visual_score: float
    subtitle_score: float
    subtitle: str | None
    image_url: str


class MatchedCue(BaseModel):
    start_s: float
    end_s: float
    text: str
    by: Literal["quote", "meaning"]


class KeyframeStats(BaseModel):
    preset: Preset
    subtitles: SubtitleOrigin
    frames_examined: int
    frames_reused: int = 0
    frames_detected: int = 0
    rounds: int
    stop_reason: StopReason
    weights: dict[str, float] = {}
    matched_cue: MatchedCue | None = None
    visual_queries: list[str] = []
    targets: list[str] = []
    cues: list[str] = []
    notices: list[str] = []
    elapsed_s: float


class Curves(BaseModel):
    time_s: list[float]
    visual: list[float]
    subtitle: list[float]
    fused: list[float]


class KeyframeResponse(BaseModel):
    keyframes: list[Keyframe]
    video: Video
    stats: KeyframeStats
    curves: Curves | None = None
