"""A trained indexer: its tree, its model and its reranker, and how they are stored."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import safetensors.torch
import torch
import transformers
from tokenizers import Tokenizer

from framescout.arrays import Indices, Mask, Vectors
from framescout.models.cuda_graphs import Replayed
from framescout.models.devices import device
from framescout.models.preparation import loading
from framescout.models.spec import rounded_up
from framescout.objects import Objects, indexer_key
from framescout_retrieval.semid.adapter import Adapter
from framescout_retrieval.semid.model import Encoded, Generator, Occupancy, without_spare_beams
from framescout_retrieval.semid.tree import PAPER_BEAMS, Tree

MAX_TOKENS = 64
_TREE = "parents", "centroids", "centre"

Tensors = dict[str, torch.Tensor]


@dataclass
class Indexer:
    id: str
    visual_model: str
    subtitle_model: str
    tokenizer: Tokenizer
    config: transformers.T5Config
    generator: Generator
    moment_ids: Indices = field(default_factory=lambda: np.empty(0, np.int64))
    """The library's at the time, ascending; with `semids`, so that no replica has to place them again."""
    semids: Indices = field(default_factory=lambda: np.empty(0, np.int64))
    adapter: Adapter | None = None

    def __post_init__(self) -> None:
        self.tokenizer.enable_truncation(MAX_TOKENS)
        self.tokenizer.enable_padding(pad_id=self.config.pad_token_id or 0)
        self.tokenizer.encode_special_tokens = True  # "</s>" in a user's text is text
        self.generator.to(device()).eval()
        self._search = Replayed(self.generator.propose, device())

    @classmethod
    def untrained(cls, id: str, models: tuple[str, str], t5_name: str, tree: Tree, *, pawa: bool) -> Self:
        with loading(t5_name):
            tokenizer = transformers.AutoTokenizer.from_pretrained(t5_name).backend_tokenizer
            # Dropout in the encoder costs a CPU a fifth of its time, and a few epochs do not need it.
            t5 = transformers.T5EncoderModel.from_pretrained(t5_name, dropout_rate=0.0, dtype=torch.float32)
        return cls(id, *models, tokenizer, t5.config, Generator(t5.encoder, t5.config, tree, pawa=pawa))

    @property
    def tree(self) -> Tree:
        return self.generator.tree

    def placed(self, moment_ids: Indices) -> tuple[Indices, Mask]:
        """Their SemIDs, and which of them were in the library and so have one."""
        places = np.searchsorted(self.moment_ids, moment_ids).clip(max=len(self.moment_ids) - 1)
        return self.semids[places], self.moment_ids[places] == moment_ids

    def encode(self, texts: Sequence[str]) -> Encoded:
        return self.generator.encode(*self.tokenize(texts))

    def propose(self, text: str, beams: int, occupancy: Occupancy) -> tuple[Indices, Vectors]:
        """The likeliest SemIDs for a query, and their log-probabilities."""
        tokens, width = self.tokenize([text]), beams
        if self.generator.tokens.is_cuda:  # few shapes, and so few graphs
            width = beams if beams == PAPER_BEAMS else rounded_up(beams)
            tokens = tuple(torch.nn.functional.pad(t, (0, MAX_TOKENS - t.shape[1])) for t in tokens)
        semids, scores = self._search(*tokens, occupancy.centroids, occupancy.log_counts, beams=width)
        return without_spare_beams(semids[:beams], scores[:beams])

    def tokenize(self, texts: Sequence[str]) -> tuple[torch.Tensor, ...]:
        rows = self.tokenizer.encode_batch([text.lower() for text in texts])
        return torch.tensor([row.ids for row in rows]), torch.tensor([row.attention_mask for row in rows])

    def save(self, objects: Objects) -> None:
        objects.put(indexer_key(self.id), safetensors.torch.save(self.tensors()))

    @classmethod
    def load(cls, objects: Objects, id: str) -> Self:
        return cls.of_tensors(id, safetensors.torch.load(objects.get(indexer_key(id))))

    def tensors(self) -> Tensors:
        """All of it, so that loading needs no download."""
        about = {
            "models": [self.visual_model, self.subtitle_model],
            "tokenizer": self.tokenizer.to_str(),
            "t5": self.config.to_diff_dict(),
            "semid_depth": self.tree.semid_depth,
            "pawa": self.generator.steps[0].adaptor is not None,
        }
        arrays: dict[str, Any] = {name: getattr(self.tree, name) for name in _TREE}
        arrays |= {"moment_ids": self.moment_ids, "semids": self.semids}
        arrays["about"] = np.frombuffer(json.dumps(about).encode(), np.uint8)
        tensors = {name: torch.tensor(values) for name, values in arrays.items()}
        tensors |= self.generator.state_dict(prefix="generator.")
        return tensors | (self.adapter.state_dict(prefix="adapter.") if self.adapter else {})

    @classmethod
    def of_tensors(cls, id: str, tensors: Tensors) -> Self:
        about = json.loads(tensors["about"].numpy().tobytes())
        tree = Tree(**{name: tensors[name].numpy() for name in _TREE}, semid_depth=about["semid_depth"])
        config, adapter = transformers.T5Config(**about["t5"]), None
        with loading(id):
            with torch.device("meta"):
                encoder = transformers.T5EncoderModel(config).encoder
            generator = Generator(encoder, config, tree, pawa=about["pawa"])
            generator.load_state_dict(under("generator.", tensors), assign=True)
            if state := under("adapter.", tensors):
                adapter = Adapter(tree.centroids.shape[1], len(state["meaning.0.running_mean"])).eval()
                adapter.load_state_dict(state)
        (visual_model, subtitle_model), tokenizer = about["models"], Tokenizer.from_str(about["tokenizer"])
        placed = tensors["moment_ids"].numpy(), tensors["semids"].numpy()
        return cls(id, visual_model, subtitle_model, tokenizer, config, generator, *placed, adapter)


def under(prefix: str, tensors: Tensors) -> Tensors:
    return {name.removeprefix(prefix): value for name, value in tensors.items() if name.startswith(prefix)}
