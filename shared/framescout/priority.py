"""Jobs give way to calls, because somebody is waiting for those."""

import os
import sys
from collections.abc import Callable
from typing import Generic, TypeVar

from framescout.calls import current_call

T = TypeVar("T")

_NICENESS = 5
SLOWED_BY = 3  # at most; the scheduler gives each step of niceness a fifth less time


class ByUrgency(Generic[T]):
    """Two pools of workers, since a lowered priority cannot be raised again."""

    def __init__(self, make: Callable[[bool], T]) -> None:
        self.for_calls, self.for_jobs = make(False), make(True)

    def __call__(self) -> T:
        return self.for_calls if current_call.get() else self.for_jobs


def give_way() -> None:
    """Lower this thread's priority. Other systems than Linux would lower the whole process's."""
    if sys.platform == "linux":
        os.nice(_NICENESS)
