"""Every setting, read from FRAMESCOUT_* environment variables."""

from pathlib import Path
from typing import Annotated, Literal

import joblib
import platformdirs
from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="FRAMESCOUT_", env_ignore_empty=True, use_attribute_docstrings=True, frozen=True
    )

    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("framescout"))
    """Holds the catalog, the job queue and uploaded videos. Default: the user's data folder."""
    sources: Annotated[list[str], NoDecode] = []
    """Folders or bucket URLs (`s3://bucket/prefix`), comma-separated, whose videos may be added in place."""
    host: str = "127.0.0.1"
    """The address to listen on. Anything but loopback needs `api_key`."""
    api_key: SecretStr | None = None
    """When set, every call but the health checks needs `Authorization: Bearer <key>`."""
    retrieval_url: str = "http://127.0.0.1:8001"
    """Where a gateway in its own process finds the retrieval service."""
    keyframes_url: str = "http://127.0.0.1:8002"
    """Where a gateway in its own process finds the keyframes service."""
    max_upload_bytes: int = Field(64 * 2**30, gt=0)
    """The largest upload."""
    one_off_ttl_s: float = Field(3600, gt=0)
    """How long a video sent straight to `/keyframes` is kept, so that its images can be fetched."""
    decode_deadline_s: float = Field(300, gt=0)
    """How long one piece of decoding may take before its process is killed."""
    retry_interval_s: float = Field(30, gt=0)
    """How often indexing that waits for a share or a model is tried again."""

    runtime: Literal["auto", "onnx-int8", "onnx", "torch"] = "auto"
    """What runs the encoders. `auto` is `torch` on CUDA and `onnx-int8` elsewhere."""
    threads: int = Field(default_factory=joblib.cpu_count, gt=0)
    """Cores for inference and decoding. Default: all that the process may use."""
    model_dir: Path = Field(default_factory=lambda: platformdirs.user_cache_path("framescout"))
    """Holds models converted for the runtime; safe to delete. Default: the user's cache folder."""
    visual_model: str = "google/siglip2-base-patch16-224"
    """The CLIP-family model for frames and visual queries. A change indexes the library again."""
    subtitle_model: str = "ibm-granite/granite-embedding-107m-multilingual"
    """The sentence-transformers model for subtitles. A change embeds them again."""
    speech_model: str = "openai/whisper-small"
    """The Whisper that transcribes videos with no subtitles, or `off`."""
    paper_subtitle_model: str = "sentence-transformers/all-mpnet-base-v2"
    """The sentence-transformers model of `preset: paper`."""
    detector_model: str = "google/owlvit-base-patch32"
    """The OWL-ViT that looks for `targets` and `cues`."""
    yolo_weights: Path | None = None
    """YOLO-World weights to detect with instead. Needs the extra `yolo`."""
    yolo_text_model: str = "openai/clip-vit-base-patch32"
    """The CLIP whose text tower those weights were trained with."""
    vlm_model: str = "HuggingFaceTB/SmolVLM-256M-Instruct"
    """The vision-language model that names objects for `preset: paper`: local, or the one at `vlm_url`."""
    vlm_url: str | None = None
    """An OpenAI-compatible endpoint, such as `http://localhost:11434/v1`. Frames are sent to it."""
    vlm_api_key: SecretStr | None = None
    """The key for `vlm_url`."""
    vlm_timeout_s: float = Field(60, gt=0)
    """How long `vlm_url` may take to answer."""

    @field_validator("sources", mode="before")
    @classmethod
    def _split(cls, value: object) -> object:
        return (
            [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value
        )
