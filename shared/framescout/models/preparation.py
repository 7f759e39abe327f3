"""Downloading a model and turning it into the files that a runtime reads, once per machine."""

import hashlib
import logging
import multiprocessing
import re
import shutil
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from filelock import FileLock

from framescout.arrays import Vectors
from framescout.errors import UnavailableError

logger = logging.getLogger(__name__)


_one_at_a_time = threading.RLock()


@contextmanager
def loading(model_name: str) -> Iterator[None]:
    """For loading a model into this process. transformers changes torch's global state while it does."""
    with _one_at_a_time, _as_outage(model_name):
        yield


@contextmanager
def _as_outage(model_name: str) -> Iterator[None]:
    """Report a model that cannot be fetched or read as the outage that it is."""
    try:
        yield
    except (OSError, ValueError, BrokenProcessPool) as error:
        cause = str(error).partition("\n")[0]
        raise UnavailableError(
            f"The model {model_name} could not be loaded: {cause} "
            "Check its name, the network, free memory and free disk, then try again."
        ) from error


def prepared(cache_dir: Path, model_name: str, recipe: str, build: Callable[[Path], None]) -> Path:
    """Return the folder that `build` fills for this model and recipe.

    `build` must be picklable. It runs in a process of its own, so torch's memory goes back to the system.
    """
    digest = hashlib.sha256(model_name.encode()).hexdigest()[:8]
    stem = re.sub(r"[^\w-]+", "-", Path(model_name).name)
    folder = cache_dir / f"{stem}-{digest}-{recipe}"
    if folder.is_dir():
        return folder
    with _as_outage(model_name), FileLock(f"{folder}.lock"):
        if not folder.is_dir():
            logger.info("Preparing %s (%s). This happens once, and takes about a minute.", model_name, recipe)
            draft = Path(f"{folder}.draft")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
                worker.submit(build, draft).result()
            draft.rename(folder)
    return folder


def remembered(path: Path, compute: Callable[[], Vectors]) -> Vectors:
    """The array at `path`, which is computed and saved there if need be."""
    if not path.exists():
        with FileLock(f"{path}.lock"):
            if not path.exists():
                draft = path.with_suffix(".draft.npy")
                np.save(draft, compute())
                draft.rename(path)
    vectors: Vectors = np.load(path)
    return vectors
