"""An array that is cheap to append to."""

from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

T = TypeVar("T", bound=np.generic)


class Growing(Generic[T]):
    def __init__(self, values: NDArray[T]) -> None:
        self._room = np.array(values)
        self.values = self._room

    def __len__(self) -> int:
        return len(self.values)

    def extend(self, more: ArrayLike) -> None:
        added = np.asarray(more, self._room.dtype)
        size = len(self) + len(added)
        if size > len(self._room):
            self._room = np.empty(2 * size, self._room.dtype)
            self._room[: len(self)] = self.values
        self._room[len(self) : size] = added
        self.values = self._room[:size]
