"""What a tower is called and what it takes, known without loading torch."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from tokenizers import Tokenizer

from framescout.arrays import Mask

SPEC_FILE = "spec.json"
TOKENIZER_FILE = "tokenizer.json"
GRAPH_FILE = "model.onnx"
SHORT_TOKENS = 11  # a longer query puts more of the padding to use
FEWEST_TOKENS = 32  # a GPU takes no less time for fewer


class TowerKind(StrEnum):
    FRAMES = "frames"
    QUERIES = "queries"
    SENTENCES = "sentences"


class TowerName(NamedTuple):
    model: str
    kind: TowerKind


class Spec(BaseModel, frozen=True):
    image_side: int = 0
    dimensions: int = 0
    max_tokens: int = 0
    pad_id: int = 0
    fixed_length: bool = False  # padded to max_tokens, and given no mask
    lower_case: bool = False
    query_prefix: str = ""
    passage_prefix: str = ""
    idle_positions: list[int] | None = None  # of the padding, if the tower can skip any

    def are_short(self, token_ids: NDArray[np.generic]) -> Mask:
        return np.asarray((token_ids[:, SHORT_TOKENS:] == self.pad_id).all(axis=1))

    def positions(self, *, is_short: bool) -> list[NDArray[np.generic]]:
        """The further inputs of a tower that can skip: the positions to compute, and the others."""
        if self.idle_positions is None:
            return []
        idle = np.array(self.idle_positions if is_short else [], np.int64)
        return [np.setdiff1d(np.arange(self.max_tokens, dtype=np.int64), idle), idle]


def configure(tokenizer: Tokenizer, spec: Spec) -> Tokenizer:
    tokenizer.enable_truncation(spec.max_tokens)
    tokenizer.enable_padding(pad_id=spec.pad_id, length=spec.max_tokens if spec.fixed_length else None)
    tokenizer.encode_special_tokens = True  # "<eos>" in a user's text is text
    return tokenizer


def tokenize(tokenizer: Tokenizer, spec: Spec, texts: Sequence[str]) -> list[NDArray[np.generic]]:
    """The tower's inputs for these texts, from a tokenizer that went through `configure`."""
    rows = tokenizer.encode_batch([text.lower() if spec.lower_case else text for text in texts])
    token_ids = np.array([row.ids for row in rows], np.int64)
    if spec.fixed_length:
        return [token_ids]
    return [token_ids, np.array([row.attention_mask for row in rows], np.int64)]


def in_common_shapes(inputs: list[NDArray[np.generic]], spec: Spec) -> list[NDArray[np.generic]]:
    """Padded with masked tokens and with repeated rows, so that few shapes need a CUDA graph."""
    if spec.max_tokens and not spec.fixed_length:
        token_ids, mask = inputs
        length = min(rounded_up(max(mask.shape[1], FEWEST_TOKENS)), spec.max_tokens)
        more = (0, 0), (0, length - mask.shape[1])
        inputs = [np.pad(token_ids, more, constant_values=spec.pad_id), np.pad(mask, more)]
    rows = np.arange(rounded_up(len(inputs[0]))).clip(max=len(inputs[0]) - 1)
    return [values[rows] for values in inputs]


def rounded_up(size: int) -> int:
    return 1 << (size - 1).bit_length()
