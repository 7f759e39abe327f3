"""/train."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from framescout.schemas.common import Request

Decoder = Literal["pawa", "plain"]
TrainingStatus = Literal["queued", "running", "done", "failed", "cancelled"]


class TrainRequest(Request):
    minutes: float = Field(20, gt=0, le=10_080)
    queries_per_video: int | None = Field(None, ge=0, le=50)
    epochs: int | None = Field(None, ge=1, le=1000)
    branching: int = Field(30, ge=2, le=1024)
    leaf_size: int = Field(30, ge=1, le=10**9)
    truncation: int | None = Field(None, ge=0, le=16)
    decoder: Decoder = "pawa"
    seed: int = Field(0, ge=0, lt=2**31)


class Training(BaseModel):
    id: str
    status: TrainingStatus
    stage: str
    progress: float
    error: str | None
    notices: list[str]
    report: dict[str, bool | int | float]
    created_at: datetime
