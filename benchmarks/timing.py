"""How long work takes."""

import statistics
import time
from collections.abc import Callable, Iterable
from typing import Any


def seconds(work: Callable[..., object], *arguments: Any, **options: Any) -> float:
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started


def median_seconds(work: Callable[[Any], object], inputs: Iterable[Any]) -> float:
    return statistics.median(seconds(work, one) for one in inputs)
