import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.servers import wait_until
from framescout.batching import Batching


def test_calls_that_wait_share_a_batch_and_each_gets_its_own_result():
    batches, released = [], threading.Event()

    def double(items):
        batches.append(len(items))
        released.wait()
        return [2 * item for item in items]

    batching = Batching(double, most=4)
    with ThreadPoolExecutor(7) as pool:
        first = pool.submit(batching, 0)
        wait_until(lambda: batches)
        rest = pool.map(batching, range(1, 7))
        wait_until(lambda: len(batching._waiting) == 6)
        released.set()
        assert [first.result(), *rest] == [0, 2, 4, 6, 8, 10, 12]
    assert batches == [1, 4, 2]


def test_a_failure_reaches_its_callers_and_stops_no_later_call():
    batching = Batching(lambda items: [1 / item for item in items], most=4)
    with pytest.raises(ZeroDivisionError):
        batching(0)
    assert batching(2) == 0.5
