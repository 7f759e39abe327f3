"""Vi-SemTree (section 3.1): hierarchical cosine k-means. A moment's SemID is its path from the root."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import faiss
import numpy as np
from scipy.sparse import csr_array

from framescout.arrays import Indices, Vectors, unit

ROOT = 0
PAPER_BEAMS = 11


@dataclass(frozen=True)
class Tree:
    """Nodes are numbered level by level, so a node's children are neighbours."""

    parents: Indices
    centroids: Vectors
    centre: Vectors
    """Cosines are taken around it. Otherwise new videos crowd into the few leaves that lie nearest to it."""
    semid_depth: int
    """SemIDs are paths cut to this length."""

    @classmethod
    def grow(cls, vectors: Vectors, branching: int, leaf_size: int, seed: int) -> Self:
        """Split into `branching` clusters, and again each that has more than `leaf_size` members."""
        centre = vectors.mean(axis=0)
        vectors = unit(vectors - centre)
        parents, members = [ROOT], [np.arange(len(vectors))]
        for node, rows in enumerate(members):  # it grows while it is walked
            if node == ROOT or len(rows) > leaf_size:
                clusters = _clusters(vectors[rows], branching, seed)
                if node == ROOT or len(clusters) > 1:  # copies of one video cannot be parted
                    parents += [node] * len(clusters)
                    members += [rows[cluster] for cluster in clusters]
        centroids = unit(np.stack([vectors[rows].sum(axis=0) for rows in members]))
        return cls(np.array(parents), centroids, centre, len(parents)).truncated(0)

    def truncated(self, levels: int) -> Self:
        """Section 3.2: drop the last `levels` of the deepest paths. One level always stays."""
        return replace(self, semid_depth=max(1, int(self.depths.max()) - levels))

    def suited_to(self, leaves: Indices, candidates: float) -> Self:
        """The shortest SemIDs of which the paper's 11 hold no more than `candidates` of these moments."""
        for levels in range(int(self.depths.max()) - 1, 0, -1):
            semids = self.truncated(levels).semids[leaves]
            if PAPER_BEAMS * np.bincount(semids)[semids].mean() <= candidates:
                return self.truncated(levels)
        return self.truncated(0)

    def nearest_leaves(self, vectors: Vectors) -> Indices:
        """Section 3.4: where moments go, whether or not the tree was grown on them."""
        leaves = np.setdiff1d(np.arange(1, len(self.parents)), self.parents)
        nearest: Indices = leaves[((vectors - self.centre) @ self.centroids[leaves].T).argmax(axis=1)]
        return nearest

    def semids_of(self, vectors: Vectors) -> Indices:
        return self.semids[self.nearest_leaves(vectors)]

    def totals(self, semids: Indices, values: Vectors) -> Vectors:
        """For each node, the sum of the values whose SemID passes through it."""
        nodes = self.paths[semids]
        rows, levels = np.nonzero(nodes >= 0)
        shape = len(self.parents), len(semids)
        sums: Vectors = (
            csr_array((np.ones(len(rows), np.float32), (nodes[rows, levels], rows)), shape) @ values
        )
        return sums

    @cached_property
    def depths(self) -> Indices:
        depths = np.zeros_like(self.parents)
        for node in range(1, len(depths)):
            depths[node] = depths[self.parents[node]] + 1
        return depths

    @cached_property
    def paths(self) -> Indices:
        """For each node, the nodes of its SemID from the root on, then -1."""
        paths = np.full((len(self.parents), self.semid_depth + 1), -1)
        for node, depth in enumerate(self.depths.tolist()):
            paths[node] = paths[self.parents[node]]
            if depth <= self.semid_depth:
                paths[node, depth] = node
        return paths

    @cached_property
    def semids(self) -> Indices:
        """For each leaf, the node at which its SemID ends, which stands for that SemID."""
        ends: Indices = self.paths.max(axis=1)
        return ends

    @cached_property
    def tokens(self) -> Indices:
        """Each node's number among its siblings."""
        first_sibling = 1 + np.searchsorted(self.parents[1:], self.parents)
        tokens: Indices = np.maximum(np.arange(len(self.parents)) - first_sibling, 0)
        return tokens

    @cached_property
    def children(self) -> Indices:
        """For each node and token, the node that follows within a SemID, or -1."""
        children = np.full((len(self.parents), self.tokens.max() + 1), -1)
        nodes = np.flatnonzero((self.depths > 0) & (self.depths <= self.semid_depth))
        children[self.parents[nodes], self.tokens[nodes]] = nodes
        return children


def _clusters(vectors: Vectors, count: int, seed: int) -> list[Indices]:
    """The rows of each cluster that has any."""
    distinct = np.unique(vectors, axis=0)
    centroids = distinct
    if len(distinct) > count:
        kmeans = faiss.Kmeans(vectors.shape[1], count, spherical=True, seed=seed, min_points_per_centroid=1)
        kmeans.train(distinct)
        centroids = np.asarray(kmeans.centroids)
    labels = (vectors @ centroids.T).argmax(axis=1)
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]
