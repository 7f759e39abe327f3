"""SigLIP's text tower, made to skip the padding that a short query leaves idle.

The tower reads all 64 positions unmasked, and uses the padding as scratch space, so it cannot be cut off. But
some of those positions hold the same whatever a short query says. Their keys and values are stored instead.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from framescout.models.reference import reference_queries
from framescout.models.spec import SHORT_TOKENS, tokenize
from framescout.models.towers import Tower

ERROR_BUDGET = 4e-4  # the squared distance by which a query's unit vector may be expected to move


class SkippingModule(torch.nn.Module):
    def __init__(self, text_model: Any) -> None:
        super().__init__()
        self.text, config = text_model, text_model.config
        shape = config.num_hidden_layers, 2, config.max_position_embeddings, config.hidden_size
        self.usual = torch.nn.Buffer(torch.zeros(shape))
        """Each layer's keys and values at each position."""

    def forward(self, token_ids: Tensor, live: Tensor, idle: Tensor) -> Tensor:
        return self.read(self.text.embeddings(token_ids)[:, live], idle)[0]

    def read(self, states: Tensor, idle: Tensor) -> tuple[Tensor, list[Tensor]]:
        """From the states of the live positions: the vectors, and each layer's keys and values."""
        made = []
        for layer, usual in zip(self.text.encoder.layers, self.usual, strict=True):
            attention, normed = layer.self_attn, layer.layer_norm1(states)
            made += [attention.k_proj(normed), attention.v_proj(normed)]
            keys, values = (
                _heads(torch.cat([stored[idle].expand(states.shape[0], -1, -1), own], 1), attention)
                for stored, own in zip(usual, made[-2:], strict=True)
            )
            if layer is self.text.encoder.layers[-1]:
                # Only the last position is read. What is computed for one alone would not be quantized.
                states, normed = states[:, -2:], normed[:, -2:]
            weights = (_heads(attention.q_proj(normed), attention) @ keys.mT * attention.scale).softmax(-1)
            states = states + attention.out_proj((weights @ values).transpose(1, 2).flatten(2))
            states = states + layer.mlp(layer.layer_norm2(states))
        return self.text.head(self.text.final_layer_norm(states[:, -1])), made


def skipping_idle_padding(tower: Tower) -> Tower:
    """Any other tower is returned as it is."""
    model: Any = tower.module.model
    if not (tower.tokenizer and tower.spec.fixed_length and model.config.model_type.startswith("siglip")):
        return tower
    (token_ids,) = tokenize(tower.tokenizer, tower.spec, reference_queries()[::3])
    module = SkippingModule(model.text_model).eval()
    errors = _measure(module, torch.from_numpy(token_ids[tower.spec.are_short(token_ids)]))
    calmest = SHORT_TOKENS + np.argsort(errors[SHORT_TOKENS:-1])
    idle = np.sort(calmest[np.cumsum(errors[calmest]) <= ERROR_BUDGET])
    if len(idle) < 2:
        return tower
    return Tower(module, tower.spec.model_copy(update={"idle_positions": idle.tolist()}), tower.tokenizer)


def _measure(module: SkippingModule, token_ids: Tensor) -> np.ndarray:
    """Store the mean keys and values. Returns the error of using them at each position, to first order."""
    states = module.text.embeddings(token_ids).requires_grad_()
    vectors, made = module.read(states, torch.arange(0))
    directions = torch.randn(vectors.shape, generator=torch.Generator().manual_seed(0))
    slopes = torch.autograd.grad((torch.nn.functional.normalize(vectors) * directions).sum(), made)
    seen = torch.stack(made).detach()
    mean = seen.mean(1, keepdim=True)
    module.usual.copy_(mean.view_as(module.usual))
    return (torch.stack(slopes) * (seen - mean)).sum((0, 3)).square().mean(0).numpy()


def _heads(states: Tensor, attention: Any) -> Tensor:
    return torch.unflatten(states, -1, (attention.num_heads, attention.head_dim)).transpose(1, 2)
