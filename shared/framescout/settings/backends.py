"""Where things are kept, and where the services are."""

from pathlib import Path
from typing import Annotated

import platformdirs
from pydantic import Field, field_validator
from pydantic_settings import NoDecode

from framescout.settings.group import Group


class BackendSettings(Group):
    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("framescout"))
    """Holds the catalog, the job queue and uploaded videos. Default: the user's data folder."""
    sources: Annotated[list[str], NoDecode] = []
    """Folders or bucket URLs (`s3://bucket/prefix`), comma-separated, whose videos may be added in place."""
    retrieval_url: str = "http://127.0.0.1:8001"
    """Where a gateway in its own process finds the retrieval service."""
    keyframes_url: str = "http://127.0.0.1:8002"
    """Where a gateway in its own process finds the keyframes service."""
    retry_interval_s: float = Field(30, gt=0)
    """How often indexing that waits for a share or a model is tried again."""

    @field_validator("sources", mode="before")
    @classmethod
    def _split(cls, value: object) -> object:
        return (
            [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value
        )
