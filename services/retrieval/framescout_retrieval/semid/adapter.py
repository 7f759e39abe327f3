"""The light reranker: what a library's text teaches about its frozen vectors."""

import numpy as np
import torch
from torch import Tensor, nn

from framescout.arrays import Vectors, unit
from framescout_retrieval.semid.axes import WIDTH, Axes

SIGNALS = 3  # from the visual query, from the sentence vector, and the indexer's prior


class Adapter(nn.Module):
    def __init__(self, look_dimensions: int, meaning_dimensions: int) -> None:
        super().__init__()
        self.axes = Axes(look_dimensions)
        self.look_centre = nn.Buffer(torch.zeros(look_dimensions))
        self.look_scale = nn.Parameter(torch.zeros(look_dimensions))
        self.look_down = nn.Linear(look_dimensions, 128, bias=False)
        self.look_up = nn.Linear(128, look_dimensions)
        for values in self.look_up.parameters():
            nn.init.zeros_(values)
        self.meaning = nn.Sequential(
            nn.BatchNorm1d(meaning_dimensions, eps=1e-7, momentum=None, affine=False),
            nn.Linear(meaning_dimensions, 768),
            nn.GELU(),
            nn.Dropout(0.3),
            nn.Linear(768, WIDTH),
        )
        self.weights = nn.Buffer(torch.zeros(SIGNALS))
        self.shift = nn.Buffer(torch.zeros(()))
        """Leaves a true match's score, on average, what it was before training."""

    def look_offsets(self, looks: Tensor) -> Tensor:
        """What to add to visual queries."""
        centred = looks - self.look_centre
        offsets: Tensor = centred * self.look_scale + self.look_up(self.look_down(centred))
        return offsets

    def aims(self, meanings: Tensor) -> Tensor:
        """Where on the axes the moments lie that these sentences describe."""
        return nn.functional.normalize(self.meaning(meanings))

    @torch.inference_mode()
    def signals(self, looks: Vectors, meanings: Vectors, moments: Vectors, priors: Vectors) -> Vectors:
        """Queries by moments by signals."""
        by_look = self.look_offsets(torch.from_numpy(looks)).numpy() @ (moments - self.axes.centre.numpy()).T
        by_meaning = self.aims(torch.from_numpy(meanings)).numpy() @ unit(self.axes.place(moments)).T
        return np.stack([by_look, by_meaning, priors], axis=-1)

    def evidence(self, signals: Vectors) -> Vectors:
        """What to add to the second stage's."""
        evidence: Vectors = signals @ self.weights.numpy() + self.shift.numpy()
        return evidence
