"""The few directions in which a library's moments differ most, where learning from little text is easy."""

import numpy as np
import torch
from torch import nn

from framescout.arrays import Vectors

WIDTH = 256


class Axes(nn.Module):
    def __init__(self, dimensions: int) -> None:
        super().__init__()
        self.centre = nn.Buffer(torch.zeros(dimensions))
        self.directions = nn.Buffer(torch.zeros(dimensions, WIDTH))

    def fit(self, moments: Vectors) -> None:
        """The principal components, half whitened, and scaled so that places are about one long."""
        centre = moments.mean(axis=0)
        variances, directions = np.linalg.eigh((moments - centre).T @ (moments - centre) / len(moments))
        variances, directions = variances[::-1][:WIDTH].clip(0), directions[:, ::-1][:, :WIDTH]
        directions = directions * (variances + variances.mean() + 1e-9) ** -0.25
        spread = np.sqrt(np.square((moments - centre) @ directions).sum(axis=1).mean())
        self.centre[:] = torch.from_numpy(centre)
        self.directions[:, : directions.shape[1]] = torch.from_numpy(directions / max(spread, 0.1))

    def place(self, moments: Vectors) -> Vectors:
        places: Vectors = (moments - self.centre.cpu().numpy()) @ self.directions.cpu().numpy()
        return places
