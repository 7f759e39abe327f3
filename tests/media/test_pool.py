import ctypes
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import CancelledError
from pathlib import Path

import pytest

from benchmarks import servers
from framescout.errors import UnavailableError, UnreadableVideoError
from framescout.media.frames import read_frames
from framescout.media.pool import DecoderPool
from framescout.media.probing import probe
from tests.media.clips import number_in, opener, write_clip


@pytest.fixture
def pool():
    pool = DecoderPool(workers=1, deadline_s=30)
    yield pool
    pool.close()


def hang_in_native_code():
    libc = ctypes.CDLL(None)
    lock = ctypes.create_string_buffer(128)
    libc.pthread_mutex_init(lock, None)
    libc.pthread_mutex_lock(lock)
    libc.pthread_mutex_lock(lock)


def touch_and_hang(path):
    Path(path).touch()
    hang_in_native_code()


def time_out_by_itself():
    raise TimeoutError("the bucket is slow")


def is_running(pid):
    try:
        os.kill(pid, 0)
        return ") Z " not in Path(f"/proc/{pid}/stat").read_text() if sys.platform == "linux" else True
    except (ProcessLookupError, FileNotFoundError):
        return False


def wait_until(condition):
    servers.wait_until(condition, limit_s=20)


def test_values_and_errors_come_back(pool, tmp_path):
    video = opener(write_clip(tmp_path / "a.mp4"))
    timeline = pool.run(probe, video).timeline
    assert number_in(pool.run(read_frames, video, timeline, [42], (80, 48))[0]) == 42
    with pytest.raises(FileNotFoundError):
        pool.run(probe, opener(tmp_path / "absent.mp4"))
    with pytest.raises(TimeoutError, match="bucket"):
        pool.run(time_out_by_itself)


def test_a_hang_fails_alone(pool):
    hung, queued = pool.submit(hang_in_native_code, deadline_s=0.3), pool.submit(abs, -1)
    with pytest.raises(UnreadableVideoError, match=r"within 0\.3 s"):
        hung.result()
    assert queued.result() == 1


def test_a_crash_fails_alone(pool):
    crashed, queued = pool.submit(signal.raise_signal, signal.SIGKILL), pool.submit(abs, -1)
    with pytest.raises(UnreadableVideoError, match="crashed"):
        crashed.result()
    assert queued.result() == 1


def test_the_pool_outlives_a_worker_killed_while_idle(pool):
    os.kill(pool.run(os.getpid), signal.SIGKILL)
    assert pool.run(abs, -1) == 1


def test_waiting_in_the_queue_does_not_count_against_the_deadline(pool):
    pool.submit(time.sleep, 0.8)
    assert pool.run(abs, -1, deadline_s=0.5) == 1


def test_cancelling_kills_the_worker(pool, tmp_path):
    worker = pool.run(os.getpid)
    task = pool.submit(touch_and_hang, tmp_path / "started")
    wait_until((tmp_path / "started").exists)
    task.cancel()
    with pytest.raises(CancelledError):
        task.result()
    assert pool.run(os.getpid) != worker
    assert not is_running(worker)


def test_closing_ends_workers_and_frees_those_who_wait(pool):
    worker = pool.run(os.getpid)
    # More than the pipe to the workers holds.
    tasks = [pool.submit(time.sleep, 60), pool.submit(len, bytes(10_000_000))]
    time.sleep(0.1)
    pool.close()
    assert not is_running(worker)
    for task in tasks:
        with pytest.raises(CancelledError):
            task.result()
    with pytest.raises(UnavailableError):
        pool.submit(abs, -1)


def test_workers_ignore_ctrl_c(pool):
    assert pool.run(signal.raise_signal, signal.SIGINT) is None


def test_a_round_trip_waits_for_no_poll(pool):
    def round_trip_s():
        start = time.perf_counter()
        pool.run(abs, -1)
        return time.perf_counter() - start

    assert sorted(round_trip_s() for _ in range(21))[10] < 0.02


def test_a_busy_worker_dies_with_its_killed_parent():
    script = (
        "import os, time; from framescout.media.pool import DecoderPool\n"
        "pool = DecoderPool(1, 60); worker = pool.run(os.getpid); pool.submit(time.sleep, 60)\n"
        "time.sleep(0.2); print(worker, flush=True); time.sleep(60)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        worker = int(parent.stdout.readline())
        parent.kill()
    wait_until(lambda: not is_running(worker))
