"""Who may call, how much they may ask for, and what is logged of it."""

from typing import Annotated, Literal

import joblib
from pydantic import Field, SecretStr, ValidationInfo, field_validator
from pydantic_settings import NoDecode

from framescout.settings.group import Group


class AccessSettings(Group):
    host: str = "127.0.0.1"
    """The address to listen on. Anything but loopback needs `api_key`."""
    api_key: SecretStr | None = None
    """When set, every call but the health checks needs `Authorization: Bearer <key>`."""
    read_only_keys: Annotated[list[SecretStr], NoDecode] = []
    """Further keys, comma-separated, that may look, search and ask but not change the library."""
    calls_at_once: int = Field(default_factory=lambda: max(joblib.cpu_count(), 4), gt=0)
    """Calls of one kind that a service works on together. Default: its cores, and at least 4."""
    calls_waiting: int = Field(128, ge=0)
    """Calls of one kind that may wait for their turn. Further ones get a 429."""
    max_upload_bytes: int = Field(64 * 2**30, gt=0)
    """The largest upload."""
    one_off_ttl_s: float = Field(3600, gt=0)
    """How long a video sent straight to `/keyframes` is kept, so that its images can be fetched."""
    decode_deadline_s: float = Field(300, gt=0)
    """How long one piece of decoding may take before its process is killed. Jobs get three times that."""
    log_format: Literal["text", "json"] = "text"
    """`json` writes one object a line, and adds a line for each call."""

    @field_validator("read_only_keys", mode="before")
    @classmethod
    def _split_keys(cls, value: object, info: ValidationInfo) -> object:
        if value and not info.data.get("api_key"):
            raise ValueError("they need FRAMESCOUT_API_KEY too, or anyone could change the library")
        return value.replace(",", " ").split() if isinstance(value, str) else value
