"""/ask."""

from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from framescout.schemas.keyframes import Curves, Keyframe, KeyframeRequest, Preset
from framescout.schemas.search import Filter

Choice = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]


class AskRequest(KeyframeRequest):
    """With neither a `video_id` nor a `file`, the library is searched first."""

    k: int = Field(4, ge=1, le=64)
    choices: list[Choice] = Field([], max_length=26)
    max_tokens: int = Field(128, ge=1, le=8192)
    filter: Filter = {}
    videos: int = Field(3, ge=1, le=10)


class CitedKeyframe(Keyframe):
    video_id: str


class Citation(BaseModel):
    video_id: str
    name: str
    start_s: float
    end_s: float


class AskStats(BaseModel):
    model: str
    preset: Preset
    notices: list[str]
    elapsed_s: float


class AskResponse(BaseModel):
    answer: str
    choice: int | None
    """The answer's place in `choices`, from 0; None if there are none, or the model named none."""
    keyframes: list[CitedKeyframe]
    citations: list[Citation]
    """The videos that the keyframes come from, best first, each with its moment."""
    stats: AskStats
    curves: Curves | None = None
