"""Trains the generative model (section 3.4), with validation and checkpoints."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
import safetensors.torch
import torch

from framescout.arrays import Indices
from framescout.models.devices import device, has_fast_bfloat16
from framescout.objects import Objects, checkpoint_key
from framescout_retrieval.semid.indexer import Indexer, Tensors, under
from framescout_retrieval.semid.model import Occupancy

ENCODER_RATE, DECODER_RATE = 2e-4, 1e-4
BATCH = 32
EPOCHS, FEWEST_STEPS = 3, 60  # unless the request says otherwise, or time runs out
VALIDATIONS, VALIDATED_TEXTS = 4, 256
CHECKPOINT_EVERY_S = 120.0

Pairs = Sequence[tuple[str, int]]
"""Queries with their SemIDs."""


class Fitting:
    def __init__(self, indexer: Indexer, objects: Objects) -> None:
        self.indexer, self._objects = indexer, objects
        generator = indexer.generator
        # A library's text touches few of the vocabulary's rows, and updating them all is a third of a step.
        generator.encoder.get_submodule("embed_tokens").requires_grad_(False)
        self._learning = {name: p for name, p in generator.named_parameters() if p.requires_grad}
        groups = [
            {
                "params": [p for name, p in self._learning.items() if name.startswith("encoder.") == wanted],
                "peak": rate,
            }
            for wanted, rate in ((True, ENCODER_RATE), (False, DECODER_RATE))
        ]
        self._optimizer = torch.optim.AdamW(groups, fused=True)
        self.steps, self.spent_s, self.progress = 0, 0.0, 0.0
        self.best_loss = math.inf
        self._best: Tensors = {}

    @classmethod
    def resumed(cls, objects: Objects, training_id: str) -> Self | None:
        try:
            tensors = safetensors.torch.load(objects.get(checkpoint_key(training_id)))
        except FileNotFoundError:
            return None
        fitting = cls(Indexer.of_tensors(training_id, tensors), objects)
        steps, fitting.spent_s, fitting.progress, fitting.best_loss = tensors["position"].tolist()
        fitting.steps, fitting._best = int(steps), under("best.", tensors)
        state = fitting._optimizer.state_dict()
        for number in range(len(fitting._learning)):
            if moments := under(f"optimizer.{number}.", tensors):
                state["state"][number] = moments
        fitting._optimizer.load_state_dict(state)
        return fitting

    def run(
        self,
        training: Pairs,
        held_out: Pairs,
        occupancy: Occupancy,
        *,
        epochs: int | None,
        budget_s: float,
        seed: int,
        report: Callable[[float], None],
    ) -> None:
        """Exactly `epochs` if given, and otherwise within the budget. The best weights are left in place."""
        per_epoch = math.ceil(len(training) / BATCH)
        total = epochs * per_epoch if epochs else max(EPOCHS * per_epoch, FEWEST_STEPS)
        batches: list[Indices] = []
        saved_at = time.monotonic()
        while self.progress < 1:
            report(self.progress)
            started, (epoch, step) = time.monotonic(), divmod(self.steps, per_epoch)
            if step == 0 or not batches:
                batches = _batches(training, np.random.default_rng([seed, epoch]))
            torch.manual_seed(seed + self.steps)
            self._learn([training[i] for i in batches[step]], occupancy)
            self.steps, self.spent_s = self.steps + 1, self.spent_s + time.monotonic() - started
            before = self.progress
            self.progress = min(1, max(self.steps / total, 0 if epochs else self.spent_s / budget_s))
            if held_out and int(VALIDATIONS * self.progress) > int(VALIDATIONS * before):
                self._validate(held_out[:: math.ceil(len(held_out) / VALIDATED_TEXTS)], occupancy)
            if time.monotonic() - saved_at > CHECKPOINT_EVERY_S:
                self._save()
                saved_at = time.monotonic()
        self.indexer.generator.eval().load_state_dict(self._best, strict=False)

    def _learn(self, batch: Pairs, occupancy: Occupancy) -> None:
        for group in self._optimizer.param_groups:  # level, then down to nothing over the last third
            group["lr"] = group["peak"] * min(1, 3 * (1 - self.progress))
        self.indexer.generator.train()
        self._loss(batch, occupancy).backward()  # type: ignore[no-untyped-call]
        self._optimizer.step()
        self._optimizer.zero_grad()

    @torch.no_grad()
    def _validate(self, held_out: Pairs, occupancy: Occupancy) -> None:
        self.indexer.generator.eval()
        batches = _batches(held_out, np.random.default_rng(0))
        total = sum(len(b) * self._loss([held_out[i] for i in b], occupancy).item() for b in batches)
        if (loss := total / len(held_out)) < self.best_loss:
            self.best_loss = loss
            self._best = {name: p.detach().clone() for name, p in self._learning.items()}

    def _loss(self, batch: Pairs, occupancy: Occupancy) -> torch.Tensor:
        """Equation 5, with the minus sign that the paper leaves out."""
        with torch.autocast(device(), torch.bfloat16, enabled=has_fast_bfloat16()):
            queries = self.indexer.encode([text for text, _ in batch])
        semids = torch.tensor([semid for _, semid in batch], device=queries.states.device)
        return -self.indexer.generator.log_likelihood(queries, semids, occupancy).mean()

    def _save(self) -> None:
        tensors = self.indexer.tensors() | {f"best.{name}": value for name, value in self._best.items()}
        for number, state in self._optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer.{number}.{name}": value for name, value in state.items()}
        position = [self.steps, self.spent_s, self.progress, self.best_loss]
        tensors["position"] = torch.tensor(position, dtype=torch.float64)
        self._objects.put(checkpoint_key(self.indexer.id), safetensors.torch.save(tensors))


def _batches(pairs: Pairs, random: np.random.Generator) -> list[Indices]:
    """In random order, each of texts that are about as long, since padding costs as much as text."""
    lengths = np.array([len(text) for text, _ in pairs]) * random.uniform(0.9, 1.1, len(pairs))
    batches = np.array_split(np.argsort(lengths), math.ceil(len(pairs) / BATCH))
    return [batches[i] for i in random.permutation(len(batches))]
