"""/search."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, JsonValue, ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from framescout.schemas.common import Query, Request

IndexName = Literal["exact", "ann", "semid"]
IndexChoice = Literal["auto", IndexName]
Scalar = bool | int | float | str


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
    """One of `query`, `like`, or the file `image` in a form."""

    query: Query | None = None
    like: str | None = Field(None, max_length=128)
    like_time_s: float | None = Field(None, ge=0)
    k: int = Field(10, ge=1, le=1000)
    offset: int = Field(0, ge=0, le=10_000)
    index: IndexChoice = "auto"
    filter: Filter = {}
    min_score: float | None = None
    candidates: int | None = Field(None, ge=1, le=10_000)
    beams: int | None = Field(None, ge=1, le=10_000)


class Moment(BaseModel):
    score: float
    start_s: float
    end_s: float
    thumbnail_url: str | None
    subtitle: str | None
    matched: Literal["picture", "speech", "caption"]


class SearchResult(Moment):
    video_id: str
    name: str
    metadata: dict[str, JsonValue]
    moments: list[Moment]


class SearchStats(BaseModel):
    index: IndexName
    candidates: int
    elapsed_s: float


class SearchResponse(BaseModel):
    results: list[SearchResult]
    stats: SearchStats
