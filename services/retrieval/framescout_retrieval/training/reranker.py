"""Fits the light reranker, and judges it on captions of moments that nothing was trained on."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.optimize
import scipy.special
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from framescout.arrays import Floats, Indices, Vectors, unit
from framescout_retrieval.semid.adapter import SIGNALS, Adapter
from framescout_retrieval.training.descent import descend

LOOK_EPOCHS, LOOK_RATE, LOOK_TEMPERATURE = 12, 3e-4, 0.015
MEANING_EPOCHS, MEANING_RATE, MEANING_TEMPERATURE = 4, 2e-3, 0.07


@dataclass(frozen=True)
class Verdict:
    """Mean reciprocal ranks."""

    before: float
    after: float

    @property
    def wins(self) -> bool:
        return self.after > self.before


def fit_adapter(
    pooled: Vectors,
    looks: tuple[Vectors, Indices],
    meanings: tuple[Vectors, Indices],
    seed: int,
    checkpoint: Callable[[], None],
) -> Adapter:
    """`looks` and `meanings` are texts' vectors, each with the row of `pooled` that it describes."""
    torch.manual_seed(seed)
    adapter = Adapter(pooled.shape[1], meanings[0].shape[1])
    adapter.axes.fit(pooled)
    adapter.look_centre[:] = torch.from_numpy(looks[0].mean(axis=0))
    centred = torch.from_numpy(pooled) - adapter.axes.centre
    places = torch.from_numpy(unit(adapter.axes.place(pooled)))

    def look_loss(queries: Tensor, moments: Tensor) -> Tensor:
        shown, targets = moments.unique(return_inverse=True)  # type: ignore[no-untyped-call]
        return cross_entropy(
            (queries + adapter.look_offsets(queries)) @ centred[shown].T / LOOK_TEMPERATURE, targets
        )

    def meaning_loss(queries: Tensor, moments: Tensor) -> Tensor:
        logits, own = (
            adapter.aims(queries) @ places[moments].T / MEANING_TEMPERATURE,
            torch.arange(len(queries)),
        )
        return cross_entropy(logits, own) + cross_entropy(logits.T, own)

    matrices = [*adapter.look_down.parameters(), *adapter.look_up.parameters()]
    groups: list[dict[str, Any]] = [
        {"params": matrices},
        {"params": [adapter.look_scale], "lr": 10 * LOOK_RATE},
    ]
    descend(look_loss, looks, torch.optim.Adam(groups, LOOK_RATE), LOOK_EPOCHS, checkpoint)
    optimizer = torch.optim.AdamW(adapter.meaning.parameters(), MEANING_RATE, weight_decay=0.1)
    descend(meaning_loss, meanings, optimizer, MEANING_EPOCHS, checkpoint)
    return adapter.eval()


def weigh(adapter: Adapter, evidence: Vectors, signals: Vectors, targets: Indices) -> Verdict:
    """Set the adapter's weights from held-out queries by moments, which `evidence` ranks without it.

    For the verdict, each half of the moments is ranked with weights that were fitted on the other.
    """
    ranks = np.empty(len(targets))
    for half in (targets % 2 == 0, targets % 2 == 1):
        weights = _weights(evidence[~half], signals[~half], targets[~half])
        ranks[half] = _ranks(evidence[half] + signals[half] @ weights, targets[half])
    weights = _weights(evidence, signals, targets)
    adapter.weights[:] = torch.from_numpy(weights)
    adapter.shift.fill_(-(signals[np.arange(len(targets)), targets] @ weights).mean())
    return Verdict(float((1 / _ranks(evidence, targets)).mean()), float((1 / ranks).mean()))


def _weights(evidence: Vectors, signals: Vectors, targets: Indices) -> Floats:
    """The softmax regression of the targets on all signals, none below zero, in units of `evidence`."""
    if not len(targets):
        return np.zeros(SIGNALS)
    scales = np.append(signals.std(axis=1).mean(axis=0), evidence.std(axis=1).mean()) + 1e-9
    features = np.concatenate([signals, evidence[..., None]], axis=-1) / scales
    true = features[np.arange(len(targets)), targets].mean(axis=0)

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits = features @ weights
        totals = scipy.special.logsumexp(logits, axis=1, keepdims=True)
        expected = np.einsum("qm,qms->s", np.exp(logits - totals), features) / len(targets)
        return totals.mean() - true @ weights, expected - true

    bounds = [(0, 10)] * SIGNALS + [(0.1, 10)]
    fitted: Floats = scipy.optimize.minimize(loss, [0] * SIGNALS + [1], jac=True, bounds=bounds).x / scales
    relative: Floats = fitted[:-1] / fitted[-1]
    return relative


def _ranks(scores: Floats | Vectors, targets: Indices) -> Indices:
    ranks: Indices = (scores >= scores[np.arange(len(targets)), targets, None]).sum(axis=1)
    return ranks
