"""/keyframes."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, StringConstraints, model_validator

from framescout.schemas.common import Language, Query, Request, SubtitleOrigin
from framescout.schemas.videos import Video

Preset = Literal["auto", "paper", "uniform"]
Signal = Literal["quote", "meaning", "picture"]
StopReason = Literal["budget", "covered", "decisive", "all_found", "no_search"]
MaxSide = Annotated[int, Field(ge=16, le=8192)]
ObjectName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]


class KeyframeRequest(Request):
    video_id: str | None = Field(None, max_length=128)
    language: Language | None = None
    query: Query
    k: int = Field(8, ge=1, le=1000)
    preset: Preset = "auto"
    start_s: float = Field(0, ge=0)
    end_s: float | None = Field(None, gt=0)
    max_side: MaxSide | None = None
    text_weight: float | None = Field(None, ge=0, le=1)
    signals: list[Signal] = Field(["quote", "meaning", "picture"], min_length=1)
    targets: list[ObjectName] = Field([], max_length=16)
    cues: list[ObjectName] = Field([], max_length=16)
    budget: int | None = Field(None, ge=0, le=20_000)
    seed: int = Field(0, ge=0)
    transcribe: bool = False
    curves: bool = False

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.end_s is not None and self.end_s < self.start_s + 0.001:
            raise ValueError("`end_s` must come at least a millisecond after `start_s`")
        return self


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
