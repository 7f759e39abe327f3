"""A copy of a table's rows on the GPU, where an exact scan of millions is quick."""

import functools
import threading
from typing import Any

import faiss
import numpy as np

from framescout.arrays import Indices, Mask, Vectors
from framescout.models.devices import has_cuda

MOST_RESULTS = 2048  # faiss-gpu's limit
_turn = threading.RLock()  # its resources serve one thread at a time


class GpuScan:
    """faiss-gpu ignores selectors and cannot remove, so all rows are scanned and the unwanted dropped."""

    def __init__(self, flat: faiss.Index) -> None:
        self._flat = flat

    def __len__(self) -> int:
        return int(self._flat.ntotal)

    def __del__(self) -> None:
        with _turn:
            del self._flat

    def add(self, rows: Vectors) -> None:
        with _turn:
            self._flat.add(rows)

    def search(self, query: Vectors, count: int, wanted: Mask) -> Indices | None:
        """The best `count` of the wanted rows, or None if too few of them are near the top."""
        with _turn:
            found = self._flat.search(query[None], min(MOST_RESULTS, len(self)))[1][0]
        rows: Indices = found[wanted[found]][:count]
        return rows if len(rows) == min(count, np.count_nonzero(wanted)) else None


def has_gpu_faiss() -> bool:
    return hasattr(faiss, "StandardGpuResources") and has_cuda()


def empty_gpu_scan(width: int) -> GpuScan:
    gpu: Any = faiss  # its types are those of the CPU build
    config = gpu.GpuIndexFlatConfig()
    config.useFloat16 = True
    with _turn:
        return GpuScan(gpu.GpuIndexFlatIP(_resources(), width, config))


@functools.cache
def _resources() -> Any:
    return faiss.StandardGpuResources()
