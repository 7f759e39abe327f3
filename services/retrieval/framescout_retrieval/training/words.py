"""Fits the generator's table of words.

T5 needs many epochs to learn what each rare word looks like, which a CPU cannot give it. The table learns
that in seconds, and the two vote on each token.
"""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from framescout.arrays import Vectors
from framescout_retrieval.semid.axes import WIDTH
from framescout_retrieval.semid.indexer import Indexer
from framescout_retrieval.semid.model import word_sums
from framescout_retrieval.training.corpus import Example
from framescout_retrieval.training.descent import descend

EPOCHS, RATE, DECAY = 2, 0.08, 0.02
VOTE = 0.6  # each one's; the two know much the same, so whole votes would be too sure


def fit_words(
    indexer: Indexer, examples: Sequence[Example], pooled: Vectors, checkpoint: Callable[[], None]
) -> None:
    generator = indexer.generator
    token_ids, mask = indexer.tokenize([example.text for example in examples])
    used, token_ids = token_ids.unique(return_inverse=True)  # type: ignore[no-untyped-call]
    table = torch.zeros(len(used), WIDTH, requires_grad=True)
    places = torch.from_numpy(generator.axes.place(pooled))

    def loss(texts: Tensor, moments: Tensor) -> Tensor:
        shown, targets = moments.unique(return_inverse=True)  # type: ignore[no-untyped-call]
        return torch.nn.functional.cross_entropy(
            word_sums(table, token_ids[texts], mask[texts]) @ places[shown].T, targets
        )

    pairs = np.arange(len(examples)), np.array([example.moment for example in examples])
    descend(loss, pairs, torch.optim.AdamW([table], RATE, weight_decay=DECAY, fused=True), EPOCHS, checkpoint)
    generator.words[used] = table.detach().to(generator.words.device)
    generator.share.fill_(VOTE)
