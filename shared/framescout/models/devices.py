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


@functools.cache
def has_fast_bfloat16() -> bool:
    """Where the hardware lacks it, torch emulates it, many times more slowly than fp32."""
    import torch

    if has_cuda():
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
