"""Each encoder defined once, as a torch module. A runtime either runs this module or its ONNX export."""

from dataclasses import dataclass

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from tokenizers import Tokenizer

from framescout.models.calibration import synthetic_frames
from framescout.models.reference import reference_queries
from framescout.models.spec import Spec, TowerKind, TowerName, configure, tokenize

MAX_SENTENCE_TOKENS = 256


@dataclass(frozen=True)
class Tower:
    module: torch.nn.Module
    spec: Spec
    tokenizer: Tokenizer | None = None

    def sample_inputs(self) -> list[NDArray[np.generic]]:
        """Typical inputs, for tracing and for calibrating int8."""
        if self.tokenizer is None:
            return [synthetic_frames(self.spec.image_side)]
        return tokenize(self.tokenizer, self.spec, reference_queries()[::16]) + self.spec.positions(
            is_short=True
        )


class FrameModule(torch.nn.Module):
    def __init__(self, model: transformers.PreTrainedModel, mean: list[float], std: list[float]) -> None:
        super().__init__()
        self.model = model
        self.mean = torch.nn.Buffer(255 * torch.tensor(mean).view(3, 1, 1))
        self.std = torch.nn.Buffer(255 * torch.tensor(std).view(3, 1, 1))

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        values = (pixels.permute(0, 3, 1, 2).to(self.mean.dtype) - self.mean) / self.std
        vectors: torch.Tensor = self.model.get_image_features(pixel_values=values).pooler_output  # type: ignore[operator]
        return vectors


class QueryModule(torch.nn.Module):
    def __init__(self, model: transformers.PreTrainedModel) -> None:
        super().__init__()
        self.model = model

    def forward(self, token_ids: torch.Tensor) -> torch.Tensor:
        vectors: torch.Tensor = self.model.get_text_features(input_ids=token_ids).pooler_output  # type: ignore[operator]
        return vectors


class SentenceModule(torch.nn.Module):
    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, token_ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        vectors: torch.Tensor = self.model({"input_ids": token_ids, "attention_mask": mask})[
            "sentence_embedding"
        ]
        return vectors


def load_tower(name: TowerName) -> Tower:
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    tower = _LOADERS[name.kind](name.model)
    tower.module.eval().requires_grad_(False)
    return tower


def _clip_model(model_name: str, *, without: str) -> transformers.PreTrainedModel:
    model = transformers.AutoModel.from_pretrained(model_name, dtype=torch.float32)
    if not hasattr(model, "get_image_features") or not hasattr(model, "get_text_features"):
        raise ValueError("It is not a CLIP-family model with an image tower and a text tower.")
    delattr(model, without)
    loaded: transformers.PreTrainedModel = model
    return loaded


def _frames(model_name: str) -> Tower:
    model = _clip_model(model_name, without="text_model")
    processor, _ = transformers.ImageProcessingMixin.get_image_processor_dict(model_name)
    module = FrameModule(model, processor["image_mean"], processor["image_std"])
    vision = model.config.vision_config
    dimensions = getattr(model.config, "projection_dim", vision.hidden_size)
    return Tower(module, Spec(image_side=vision.image_size, dimensions=dimensions))


def _queries(model_name: str) -> Tower:
    model = _clip_model(model_name, without="vision_model")
    tokenizer = transformers.AutoTokenizer.from_pretrained(model_name)
    if not tokenizer.is_fast:
        tokenizer = transformers.TokenizersBackend.from_pretrained(model_name)
    # SigLIP reads its vector at the last position and was trained on lower case, padded and unmasked.
    # CLIP's causal mask makes the same input harmless.
    length = model.config.text_config.max_position_embeddings
    spec = Spec(max_tokens=length, pad_id=tokenizer.pad_token_id, fixed_length=True, lower_case=True)
    return Tower(QueryModule(model), spec, configure(tokenizer.backend_tokenizer, spec))


def _sentences(model_name: str) -> Tower:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(model_name, device="cpu", model_kwargs={"dtype": torch.float32})
    spec = Spec(
        max_tokens=min(model.max_seq_length or MAX_SENTENCE_TOKENS, MAX_SENTENCE_TOKENS),
        pad_id=model.tokenizer.pad_token_id,
        query_prefix=model.prompts.get("query") or "",
        passage_prefix=model.prompts.get("document") or "",
    )
    return Tower(SentenceModule(model), spec, configure(model.tokenizer.backend_tokenizer, spec))


_LOADERS = {TowerKind.FRAMES: _frames, TowerKind.QUERIES: _queries, TowerKind.SENTENCES: _sentences}
