"""Gradient descent for the small models, which learn from all the text in seconds."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from framescout.arrays import Indices, Vectors

BATCH = 512
FEWEST_STEPS = 60


def descend(
    loss: Callable[[Tensor, Tensor], Tensor],
    examples: tuple[Vectors | Indices, Indices],
    optimizer: torch.optim.Optimizer,
    epochs: int,
    checkpoint: Callable[[], None],
) -> None:
    queries, moments = map(torch.from_numpy, examples)
    per_epoch = math.ceil(len(queries) / BATCH)
    epochs = max(epochs, math.ceil(FEWEST_STEPS / per_epoch))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda n: min(1, 2 - 2 * n / (epochs * per_epoch))
    )
    for _ in range(epochs):
        checkpoint()
        for batch in torch.randperm(len(queries)).tensor_split(per_epoch):
            loss(queries[batch], moments[batch]).backward()  # type: ignore[no-untyped-call]
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
