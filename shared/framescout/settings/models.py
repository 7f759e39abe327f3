"""Which models run, and on what."""

from pathlib import Path
from typing import Literal

import joblib
import platformdirs
from pydantic import Field, SecretStr

from framescout.settings.group import Group


class ModelSettings(Group):
    runtime: Literal["auto", "onnx-int8", "onnx", "torch"] = "auto"
    """What runs the encoders. `auto` is `torch` on CUDA and `onnx-int8` elsewhere."""
    threads: int = Field(default_factory=joblib.cpu_count, gt=0)
    """Cores for inference and decoding. Default: all that the process may use."""
    hardware_decoder: Literal["cuda", "videotoolbox"] | None = None
    """`cuda` or `videotoolbox`, to decode there for indexing if it knows the codec. Default: the CPU."""
    model_dir: Path = Field(default_factory=lambda: platformdirs.user_cache_path("framescout"))
    """Holds models converted for the runtime; safe to delete. Default: the user's cache folder."""
    visual_model: str = "google/siglip2-base-patch16-224"
    """The CLIP-family model for frames and visual queries. A change indexes the library again."""
    subtitle_model: str = "ibm-granite/granite-embedding-107m-multilingual"
    """The sentence-transformers model for subtitles. A change embeds them again."""
    speech_model: str = "openai/whisper-small"
    """The Whisper that transcribes videos with no subtitles, or `off`."""
    indexer_model: str = "google-t5/t5-small"
    """The T5 whose encoder `train` starts from."""
    second_stage: str = "framescout_retrieval.search.second_stage:QueryWeighted"
    """The class that scores search's candidates, as `module:name`."""
    paper_subtitle_model: str = "sentence-transformers/all-mpnet-base-v2"
    """The sentence-transformers model of `preset: paper`."""
    detector_model: str = "google/owlvit-base-patch32"
    """The OWL-ViT that looks for `targets` and `cues`."""
    yolo_weights: Path | None = None
    """YOLO-World weights to detect with instead. Needs the extra `yolo`."""
    yolo_text_model: str = "openai/clip-vit-base-patch32"
    """The CLIP whose text tower those weights were trained with."""
    vlm_model: str = "HuggingFaceTB/SmolVLM-256M-Instruct"
    """The vision-language model for `/ask`, `train` and `preset: paper`: local, or the one at `vlm_url`."""
    vlm_url: str | None = None
    """An OpenAI-compatible endpoint, such as `http://localhost:11434/v1`. Frames are sent to it."""
    vlm_api_key: SecretStr | None = None
    """The key for `vlm_url`."""
    vlm_timeout_s: float = Field(60, gt=0)
    """How long `vlm_url` may take to answer."""
