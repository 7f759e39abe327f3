"""Which hardware there is to run on."""

import ctypes
import functools
import sys


@functools.cache
def has_cuda() -> bool:
    # Asking torch costs seconds and hundreds of megabytes, so only machines with a driver pay for it.
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()


def device() -> str:
    return "cuda" if has_cuda() else "cpu"
