"""OWL-ViT, through transformers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from PIL import Image

from framescout.arrays import Pixels
from framescout.lazy import Lazy
from framescout.models.devices import device
from framescout.models.preparation import loading
from framescout_keyframes.detection.detector import Detections
from framescout_keyframes.detection.name_vectors import NameVectors


class _Parts(NamedTuple):
    model: Any
    image_processor: Any
    name_vectors: NameVectors


class OwlVitDetector:
    # On single frames of web video, under 1% of absent objects reach this with the default model.
    threshold = 0.2

    def __init__(self, model_name: str) -> None:
        self._model_name = model_name
        self._parts = Lazy(self._load)

    @property
    def image_side(self) -> int:
        return int(self._parts().model.config.vision_config.image_size)

    def detect(self, image: Pixels, objects: Sequence[str]) -> Detections:
        import torch

        model, image_processor, name_vectors = self._parts()
        # Bare names separate present from absent objects less well. The threshold assumes this wording.
        names = name_vectors([f"a photo of a {name}" for name in objects])
        pixels = image_processor(Image.fromarray(image), return_tensors="pt").pixel_values
        with torch.inference_mode():
            feature_map, _ = model.image_embedder(pixels.to(model.device))
            patches = feature_map.flatten(1, 2)
            logits, _ = model.class_predictor(patches, names)
            boxes = model.box_predictor(patches, feature_map)
        return Detections.from_candidates(
            boxes[0].cpu().double().numpy(), logits[0].sigmoid().cpu().double().numpy()
        )

    def _load(self) -> _Parts:
        from transformers import AutoModelForZeroShotObjectDetection, AutoProcessor

        with loading(self._model_name):
            processor = AutoProcessor.from_pretrained(self._model_name)  # type: ignore[no-untyped-call]
            model = AutoModelForZeroShotObjectDetection.from_pretrained(self._model_name, dtype="float32")
        model.to(device())
        name_vectors = NameVectors(
            processor.tokenizer,
            model.config.text_config.max_position_embeddings,
            lambda tokens: model.owlvit.get_text_features(tokens.to(model.device)).pooler_output,
        )
        return _Parts(model, processor.image_processor, name_vectors)
