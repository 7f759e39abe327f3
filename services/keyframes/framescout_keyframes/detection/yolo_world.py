"""YOLO-World, the paper's detector, through ultralytics (the extra `yolo`)."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from framescout.arrays import Pixels
from framescout.errors import UnavailableError
from framescout.lazy import Lazy
from framescout.models.devices import device
from framescout.models.preparation import loading
from framescout_keyframes.detection.detector import Detections
from framescout_keyframes.detection.name_vectors import NameVectors
from framescout_keyframes.detection.ultralytics_import import ultralytics_models

_WEIGHTS_REMEDY = "Name an ultralytics YOLO-World checkpoint, such as yolov8x-worldv2.pt."


class YoloWorldDetector:
    """`weights` is a pickle, which can run code, so it must come from a source that the operator trusts.

    `text_model` must be the CLIP that the weights were trained with.
    """

    image_side = 640
    threshold = 0.7  # the setting of VSI's authors

    def __init__(self, weights: Path, text_model: str) -> None:
        self._weights = weights
        self._text_model = text_model
        self._network = Lazy(self._load_network)
        self._name_vectors = Lazy(self._load_text_model)

    def detect(self, image: Pixels, objects: Sequence[str]) -> Detections:
        import torch

        network = _for_one_call(self._network(), len(objects))
        names = self._name_vectors()(objects)
        square = np.array(Image.fromarray(image).resize((self.image_side, self.image_side)))
        with torch.inference_mode():
            pixels = torch.from_numpy(square).to(names.device).permute(2, 0, 1)[None] / 255
            predictions, _ = network.predict(pixels, txt_feats=names)
        candidates = predictions[0].T.cpu().double().numpy()
        return Detections.from_candidates(candidates[:, :4] / self.image_side, candidates[:, 4:])

    def _load_network(self) -> Any:
        import torch

        if not self._weights.is_file():
            raise UnavailableError(f"There are no YOLO-World weights at {self._weights}. {_WEIGHTS_REMEDY}")
        world_model = ultralytics_models().WorldModel
        try:
            # Its own loader rewrites paths, and downloads whatever it then fails to find.
            checkpoint = torch.load(self._weights, map_location="cpu", weights_only=False)
            network = checkpoint.get("ema") or checkpoint.get("model")
        except Exception as error:  # a damaged pickle can raise anything
            raise UnavailableError(
                f"{self._weights} could not be read: {error}. {_WEIGHTS_REMEDY}"
            ) from error
        if not isinstance(network, world_model):
            raise UnavailableError(f"{self._weights} holds no YOLO-World model. {_WEIGHTS_REMEDY}")
        network.clip_model = None  # some checkpoints carry a whole CLIP, which is not used here
        return network.float().eval().fuse(verbose=False).to(device())

    def _load_text_model(self) -> NameVectors:
        from transformers import AutoTokenizer, CLIPTextModelWithProjection

        with loading(self._text_model):
            tokenizer = AutoTokenizer.from_pretrained(self._text_model)
            model: Any = CLIPTextModelWithProjection.from_pretrained(self._text_model, dtype="float32")
        model.to(device())
        return NameVectors(
            tokenizer,
            model.config.max_position_embeddings,
            lambda tokens: model(tokens.to(model.device)).text_embeds,
        )


def _for_one_call(network: Any, object_count: int) -> Any:
    """A copy of `network` that shares only its tensors: the head keeps the number of objects as state."""
    shared = {id(tensor): tensor for tensor in [*network.parameters(), *network.buffers()]}
    private = copy.deepcopy(network, shared)
    private.model[-1].nc = object_count
    return private
