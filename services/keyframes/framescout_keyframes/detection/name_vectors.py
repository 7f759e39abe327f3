"""The text side of a detector: object names as vectors."""

import functools
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from torch import Tensor

CACHED_NAMES = 4096


class NameVectors:
    """Embeds each name once, because every round of a search asks for the same ones."""

    def __init__(self, tokenizer: Any, max_tokens: int, embed: Callable[["Tensor"], "Tensor"]) -> None:
        self._tokenize = functools.partial(
            tokenizer, truncation=True, max_length=max_tokens, return_tensors="pt"
        )
        self._vector = functools.lru_cache(CACHED_NAMES)(lambda name: embed(self._tokenize(name).input_ids))
        self._lock = threading.Lock()  # a tokenizer changes its own settings on a call

    def __call__(self, names: Sequence[str]) -> "Tensor":
        """Unit vectors, shaped `[1, names, dimensions]`."""
        import torch

        with self._lock, torch.inference_mode():
            vectors = torch.stack([self._vector(name) for name in names], dim=1)
        return torch.nn.functional.normalize(vectors, dim=-1)
