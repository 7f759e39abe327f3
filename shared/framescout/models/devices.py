"""Which hardware there is to run on."""

import ctypes.util
import functools


@functools.cache
def has_cuda() -> bool:
    # Asking torch costs seconds and hundreds of megabytes, so only machines with a driver pay for it.
    if not (ctypes.util.find_library("cuda") or ctypes.util.find_library("nvcuda")):
        return False
    import torch

    return torch.cuda.is_available()
