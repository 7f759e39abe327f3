"""The generative model (section 3.3): a T5 encoder, and a decoder that writes a SemID token by token."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from transformers import T5Config

from framescout.arrays import Indices, Vectors
from framescout_retrieval.semid.axes import WIDTH, Axes
from framescout_retrieval.semid.tree import Tree

PREFIX_WIDTH = 64
DROPOUT = 0.1
PRIOR_FLOOR = -1.0  # about where the beam ends


@dataclass(frozen=True)
class Occupancy:
    """What lies under each node of the tree now, which need not be what lay there in training."""

    centroids: Tensor
    log_counts: Tensor


@dataclass(frozen=True)
class Encoded:
    states: Tensor
    padding: Tensor
    words: Tensor

    def rows(self, rows: Tensor) -> Self:
        return type(self)(self.states[rows], self.padding[rows], self.words[rows])


class Step(nn.Module):
    """Scores the next token. PAWA has one of these for each position; a plain decoder shares one."""

    def __init__(self, branching: int, *, adaptive: bool) -> None:
        super().__init__()
        self.embedding = nn.Embedding(branching, WIDTH)
        nn.init.normal_(self.embedding.weight, std=0.02)
        self.decoder = nn.TransformerDecoderLayer(WIDTH, 4, 2 * WIDTH, DROPOUT, batch_first=True)
        self.weights = nn.Parameter(torch.zeros(branching, WIDTH))
        self.adaptor = _WeightAdaptor(branching) if adaptive else None

    def forward(self, query: Encoded, prefixes: Tensor, child_centroids: Tensor) -> Tensor:
        shown = ~query.padding[..., None]
        gist = (query.states * shown).sum(1, keepdim=True) / shown.sum(1, keepdim=True)
        # Equation 2. Only the last position is read, so no causal mask is needed.
        inputs = self.embedding(prefixes) + _positions(prefixes, WIDTH) * 0.1 + gist
        state = self.decoder(inputs, query.states, memory_key_padding_mask=query.padding)[:, -1]
        # The prefix names a node, and its children's centroids give the weights a sound start.
        weights = self.weights + child_centroids
        if self.adaptor:
            weights = weights + self.adaptor(prefixes)
        return torch.einsum("bkd,bd->bk", weights, state)


class _WeightAdaptor(nn.Module):
    """Equations 3 and 4: the classifier's weights, generated from the prefix."""

    def __init__(self, branching: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(branching, PREFIX_WIDTH)
        self.decoder = nn.TransformerEncoderLayer(
            PREFIX_WIDTH, 2, 2 * PREFIX_WIDTH, DROPOUT, batch_first=True
        )
        self.linear = nn.Linear(PREFIX_WIDTH, branching * WIDTH, bias=False)
        nn.init.zeros_(self.linear.weight)

    def forward(self, prefixes: Tensor) -> Tensor:
        state = self.decoder(self.embedding(prefixes) + _positions(prefixes, PREFIX_WIDTH))[:, -1]
        weights: Tensor = self.linear(state / PREFIX_WIDTH**0.5).unflatten(1, (-1, WIDTH))
        return weights


class Generator(nn.Module):
    def __init__(self, encoder: nn.Module, config: T5Config, tree: Tree, *, pawa: bool) -> None:
        super().__init__()
        self.tree, self.encoder = tree, encoder
        self.bridge = nn.Sequential(nn.LayerNorm(config.d_model), nn.Linear(config.d_model, WIDTH))
        branching = tree.children.shape[1]
        self.steps = nn.ModuleList(
            Step(branching, adaptive=pawa) for _ in range(tree.semid_depth if pawa else 1)
        )
        self._most_beams = np.bincount(tree.depths)[1:].cumsum().tolist()
        self.axes = Axes(tree.centroids.shape[1])
        # Where each word points on the axes. It is learnt after the rest, and stays zero until then.
        self.words = nn.Buffer(torch.zeros(config.vocab_size, WIDTH))
        self.share = nn.Buffer(torch.ones(()))
        self.children_of = nn.Buffer(torch.from_numpy(tree.children), persistent=False)
        self.paths = nn.Buffer(torch.from_numpy(tree.paths), persistent=False)
        self.tokens = nn.Buffer(torch.from_numpy(tree.tokens), persistent=False)

    def summands(self, moments: Vectors) -> Vectors:
        """What each moment adds to the nodes above it: its place on the axes, and a count of one."""
        return np.column_stack([self.axes.place(moments), np.ones(len(moments), np.float32)])

    def occupancy(self, totals: Vectors) -> Occupancy:
        """From each node's sum of `summands`."""
        sums = torch.tensor(totals, dtype=torch.float32, device=self.tokens.device)
        return Occupancy(sums[:, :-1] / sums[:, -1:].clamp(min=1), sums[:, -1].log())

    def encode(self, token_ids: Tensor, mask: Tensor) -> Encoded:
        token_ids, mask = token_ids.to(self.tokens.device), mask.to(self.tokens.device)
        states = self.encoder(input_ids=token_ids, attention_mask=mask).last_hidden_state
        return Encoded(self.bridge(states).float(), mask == 0, word_sums(self.words, token_ids, mask))

    def next_tokens(self, query: Encoded, nodes: Tensor, depth: int, occupancy: Occupancy) -> Tensor:
        """Log-probabilities of the tokens that follow `nodes`, all at `depth`. Empty branches get none."""
        children = self.children_of[nodes]
        step = self.steps[min(depth, len(self.steps) - 1)]
        centroids = occupancy.centroids[children]
        logits = step(query, self.tokens[self.paths[nodes, : depth + 1]], centroids)
        logits = self.share * (logits + (centroids * query.words[:, None]).sum(-1))
        logits = (logits + occupancy.log_counts[children]).masked_fill(children < 0, -torch.inf)
        log_probabilities: Tensor = logits.log_softmax(-1)
        return log_probabilities

    def log_likelihood(self, queries: Encoded, semids: Tensor, occupancy: Occupancy) -> Tensor:
        """Equation 1 for each query and its SemID, by teacher forcing. Equation 5 is minus their sum."""
        paths, total = self.paths[semids], torch.zeros(len(semids), device=semids.device)
        for depth in range(self.tree.semid_depth):
            if len(rows := (paths[:, depth + 1] >= 0).nonzero()[:, 0]):
                scores = self.next_tokens(queries.rows(rows), paths[rows, depth], depth, occupancy)
                total = total.index_add(
                    0, rows, scores.gather(1, self.tokens[paths[rows, depth + 1], None])[:, 0]
                )
        return total

    def beam_search(self, query: Encoded, beams: int, occupancy: Occupancy) -> tuple[Tensor, Tensor]:
        """The likeliest SemIDs that hold a moment, best first, and their log-probabilities.

        No shape depends on a value, so that a GPU can replay it. Spare beams score minus infinity.
        """
        nodes = self.tokens.new_zeros(1)
        scores = torch.zeros(1, device=nodes.device)
        for depth in range(self.tree.semid_depth):
            children = self.children_of[nodes]
            is_whole = children[:, 0] < 0
            gains = self.next_tokens(query.rows(torch.zeros_like(nodes)), nodes, depth, occupancy)
            grown = scores[:, None] + gains.masked_fill(gains.isnan(), -torch.inf)  # NaN where no child is
            nodes = torch.cat([nodes, children.clamp(min=0).flatten()])
            scores = torch.cat([scores.where(is_whole, -torch.inf), grown.flatten()])
            scores, best = scores.topk(min(beams, self._most_beams[depth], len(scores)))
            nodes = nodes[best]
        return nodes, scores

    def propose(
        self, token_ids: Tensor, mask: Tensor, centroids: Tensor, log_counts: Tensor, *, beams: int
    ) -> tuple[Tensor, Tensor]:
        """`beam_search` from tensors alone."""
        return self.beam_search(self.encode(token_ids, mask), beams, Occupancy(centroids, log_counts))


def without_spare_beams(semids: Tensor, scores: Tensor) -> tuple[Indices, Vectors]:
    return semids[scores.isfinite()].cpu().numpy(), scores[scores.isfinite()].cpu().numpy()


def word_sums(table: Tensor, token_ids: Tensor, mask: Tensor) -> Tensor:
    weights = mask / mask.sum(1, keepdim=True).sqrt()
    return nn.functional.embedding_bag(token_ids, table, mode="sum", per_sample_weights=weights)


def priors(semids: Indices, log_probabilities: Vectors, sizes: Indices) -> Vectors:
    """For each node, the log of how much likelier than chance a moment with that SemID is."""
    lifts = np.full(len(sizes), PRIOR_FLOOR, np.float32)
    lifts[semids] = np.maximum(log_probabilities - np.log(sizes[semids] / sizes.sum()), PRIOR_FLOOR)
    return lifts


def _positions(prefixes: Tensor, width: int) -> Tensor:
    places = torch.arange(prefixes.shape[1], device=prefixes.device)[:, None]
    return torch.sin(places * torch.linspace(0.5, 3, width, device=prefixes.device))
