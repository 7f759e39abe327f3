"""Runs decoding in other processes, so that a file that hangs or crashes FFmpeg fails alone."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from typing import Any, Generic, TypeVar, TypeVarTuple

from pebble import ProcessExpired, ProcessPool

from framescout.calls import stop_if_abandoned
from framescout.errors import AbandonedError, UnavailableError
from framescout.media.container import damaged
from framescout.metrics import QUEUE_DEPTH, timed
from framescout.priority import SLOWED_BY, give_way

T = TypeVar("T")
Args = TypeVarTuple("Args")

_START_METHOD = "forkserver" if "forkserver" in multiprocessing.get_all_start_methods() else "spawn"
# Imported once and not by each worker, so that one is quick to replace. Openers come from storage.
_PRELOADED = [__name__, "framescout.media.frames", "framescout.media.probing", "framescout.storage"]
_HANG_UP_POLL_S = 0.5  # quicker work is cheaper to finish than its worker is to replace


class Task(Generic[T]):
    """Work that was handed to a `DecoderPool`."""

    def __init__(self, schedule: Callable[[], Future[T]], deadline_s: float) -> None:
        self._schedule = schedule
        self._deadline_s = deadline_s
        self._future = schedule()

    def result(self) -> T:
        """Wait for the value. Raises what the work raised, or `CancelledError` after `cancel`."""
        self._wait()
        if isinstance(self._future.exception(), BrokenProcessPool):
            # Pebble fails every task when a worker dies that it believes idle, so this one may be innocent.
            self._future = self._schedule()
            self._wait()
        try:
            return self._future.result()
        except BrokenProcessPool as error:
            raise UnavailableError("The decoder processes keep dying. Check for a lack of memory.") from error
        except ProcessExpired as error:
            if error.exitcode == -signal.SIGTERM:  # as when a service manager stops the whole process group
                raise UnavailableError("The decoder was told to stop. Try again.") from error
            raise damaged("the decoder crashed on it or ran out of memory") from error
        except TimeoutError as error:
            # The work may raise this too, as when a bucket is slow, and that is not the video's fault.
            if error.args != ("Task timeout", self._deadline_s):
                raise
            raise damaged(f"the decoder did not finish within {self._deadline_s:g} s") from error

    def cancel(self) -> None:
        """Drop the work, killing its worker if it has started."""
        self._future.cancel()

    def _wait(self) -> None:
        try:
            with timed("decode_wait"):
                while not wait([self._future], _HANG_UP_POLL_S).done and not self._future.cancelled():
                    stop_if_abandoned()
        except AbandonedError:
            self.cancel()
            raise


class DecoderPool:
    """Worker processes, started on first use. Functions, arguments and results must be picklable."""

    def __init__(self, workers: int, deadline_s: float, *, for_jobs: bool = False) -> None:
        context = multiprocessing.get_context(_START_METHOD)
        context.set_forkserver_preload(_PRELOADED)
        self._new_pool = partial(
            ProcessPool, workers, initializer=partial(_prepare_worker, for_jobs), context=context
        )
        self._pool = self._new_pool()
        self._deadline_s = deadline_s * (SLOWED_BY if for_jobs else 1)
        self._lock = threading.Lock()
        self._unfinished: set[Future[Any]] = set()
        self._closed = False
        QUEUE_DEPTH.labels("decoding_for_jobs" if for_jobs else "decoding").set_function(
            self._unfinished.__len__
        )

    def submit(self, fn: Callable[[*Args], T], *args: *Args, deadline_s: float | None = None) -> Task[T]:
        """Queue `fn(*args)`. Its deadline counts from when a worker takes it."""
        stop_if_abandoned()
        deadline_s = deadline_s or self._deadline_s
        return Task(partial(self._schedule, partial(fn, *args), deadline_s), deadline_s)

    def run(self, fn: Callable[[*Args], T], *args: *Args, deadline_s: float | None = None) -> T:
        return self.submit(fn, *args, deadline_s=deadline_s).result()

    def close(self) -> None:
        """Kill the workers and cancel what is unfinished."""
        with self._lock:
            self._closed = True
            for future in self._unfinished.copy():
                future.cancel()
            self._stop()

    def _schedule(self, work: Callable[[], T], deadline_s: float) -> Future[T]:
        with self._lock:
            if self._closed:
                raise UnavailableError("The decoders have been shut down. Try again once the server is back.")
            if not self._pool.active:
                self._stop()
                self._pool = self._new_pool()
            future = self._pool.schedule(work, timeout=deadline_s)
            self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        return future

    def _stop(self) -> None:
        self._pool.stop()  # type: ignore[no-untyped-call]
        self._pool.join()


def _prepare_worker(for_jobs: bool) -> None:
    if for_jobs:
        give_way()
    # Pebble's own handler is Python code, which cannot run while FFmpeg hangs.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
