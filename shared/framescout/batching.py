"""Making batches: of a long sequence, and of calls that arrive together."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from typing import Generic, TypeVar

In = TypeVar("In")
Out = TypeVar("Out")


class Batching(Generic[In, Out]):
    """Joins the calls that arrive while a model is busy into its next batch. A lone call never waits."""

    def __init__(self, run: Callable[[Sequence[In]], Iterable[Out]], most: int) -> None:
        self._run, self._most = run, most
        self._waiting = deque[tuple[In, Future[Out]]]()
        self._is_running = False
        self._changed = threading.Condition()

    def __call__(self, item: In) -> Out:
        own = Future[Out]()
        self._waiting.append((item, own))
        while batch := self._next_batch(own):
            try:
                for (_, future), result in zip(batch, self._run([item for item, _ in batch]), strict=True):
                    future.set_result(result)
            except BaseException as error:
                for _, future in batch:
                    future.set_exception(error)
            finally:
                with self._changed:
                    self._is_running = False
                    self._changed.notify_all()
        return own.result()

    def _next_batch(self, own: Future[Out]) -> list[tuple[In, Future[Out]]]:
        """Empty once another caller has run this one's item."""
        with self._changed:
            self._changed.wait_for(lambda: own.done() or not self._is_running)
            if own.done():
                return []
            self._is_running = True
            return [self._waiting.popleft() for _ in range(min(self._most, len(self._waiting)))]


def slices(count: int, size: int) -> list[slice]:
    """That cut a sequence of `count` items into batches of `size`."""
    return [slice(first, first + size) for first in range(0, count, size)]
