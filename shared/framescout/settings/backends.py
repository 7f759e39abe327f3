"""Where things are kept, and where the services are."""

from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import platformdirs
from pydantic import Field, SecretStr, ValidationInfo, field_validator
from pydantic_settings import NoDecode

from framescout.settings.group import Group

CommaSeparated = Annotated[list[str], NoDecode]

_SCHEMES = {
    "database_url": ("postgresql", "postgres"),
    "storage_url": ("s3",),
    "redis_url": ("redis", "rediss", "unix"),
    "retrieval_url": ("http", "https"),
    "keyframes_url": ("http", "https"),
}


class BackendSettings(Group):
    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("framescout"))
    """Holds the catalog, the job queue and uploaded videos. Default: the user's data folder."""
    sources: CommaSeparated = []
    """Folders or bucket URLs (`s3://bucket/prefix`), comma-separated, whose videos may be added in place."""
    database_url: SecretStr | None = None
    """`postgresql://user:password@host/database`, to keep the catalog and the job queue there instead."""
    database_connections: int = Field(10, ge=3)
    """The most connections that one process opens to the catalog at `database_url`."""
    storage_url: str | None = None
    """`s3://bucket/prefix`, to keep uploads and trained indexers there instead. Keys come from `AWS_*`."""
    redis_url: SecretStr | None = None
    """`redis://:password@host:6379/0`, for a cache that replicas share."""
    retrieval_url: CommaSeparated = ["http://127.0.0.1:8001"]
    """Where a gateway or keyframes in its own process finds retrieval: one URL, or one for each replica."""
    keyframes_url: CommaSeparated = ["http://127.0.0.1:8002"]
    """Where a gateway in its own process finds the keyframes service: one URL, or one for each replica."""
    run_jobs: bool = True
    """Whether retrieval indexes and trains. Turn it off where `framescout serve worker` does that."""
    retry_interval_s: float = Field(30, gt=0)
    """How often indexing that waits for a share or a model is tried again."""
    takeover_after_s: float = Field(30, gt=0)
    """How long a worker may be silent before the others take over its jobs."""

    @field_validator("sources", "retrieval_url", "keyframes_url", mode="before")
    @classmethod
    def _split(cls, value: object) -> object:
        return (
            [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value
        )

    @field_validator(*_SCHEMES)
    @classmethod
    def _check_urls(cls, value: SecretStr | str | list[str] | None, info: ValidationInfo) -> object:
        schemes = _SCHEMES[str(info.field_name)]
        plain = value.get_secret_value() if isinstance(value, SecretStr) else value
        urls = [plain] if isinstance(plain, str) else plain
        if urls is not None and not (urls and all(_is_url(url, schemes) for url in urls)):
            raise ValueError(f"must be a {schemes[0]}:// URL, with any password in it percent-encoded")
        return value


def _is_url(url: str, schemes: tuple[str, ...]) -> bool:
    try:
        return url.startswith(tuple(f"{scheme}://" for scheme in schemes)) and urlsplit(url).port != 0
    except ValueError:  # whose message may quote a part of the password
        return False
