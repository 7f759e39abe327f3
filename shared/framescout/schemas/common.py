"""The fields that several calls share, with their limits."""

import json
import re
import unicodedata
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, JsonValue, StringConstraints

MAX_METADATA_BYTES = 64 * 1024
MAX_METADATA_DEPTH = 32

SubtitleOrigin = Literal["file", "embedded", "transcript", "none"]


def _checked_id(text: str) -> str:
    # "." and ".." would vanish from a URL.
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,128}", text) or text in (".", ".."):
        raise ValueError("an id is 1 to 128 letters, digits, '.', '_' and '-', and is not '.' or '..'")
    return text


def _depth(value: JsonValue) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


def _checked_metadata(metadata: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if _depth(metadata) > MAX_METADATA_DEPTH:
        raise ValueError(f"metadata may be nested {MAX_METADATA_DEPTH} deep; flatten it")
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


class Request(BaseModel):
    """A misspelt option is refused, not ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Problem(BaseModel):
    """An RFC 9457 problem document. `detail` names the cause and the remedy."""

    type: str
    title: str
    status: int
    detail: str
    request_id: str
