"""Replays a function's kernels as one CUDA graph. At small batches, launching them is most of the time."""

import logging
import threading
from collections.abc import Callable
from typing import Any

import torch
from cachetools import LRUCache
from torch import Tensor

_KEPT_SHAPES = 16
_WARM_UP_RUNS = 2
_capturing = threading.Lock()  # CUDA allows one capture at a time in a process

logger = logging.getLogger(__name__)

Function = Callable[..., tuple[Tensor, ...]]


class Replayed:
    """For a function whose work depends on its inputs' shapes alone. On a CPU it is simply called."""

    def __init__(self, function: Function, device: torch.device) -> None:
        self._function, self._device = function, device
        self._graphs = LRUCache[tuple[Any, ...], _Graph](_KEPT_SHAPES)
        self._turn = threading.Lock()  # a graph has one set of buffers, and one batch bounds the memory

    @torch.inference_mode()
    def __call__(self, *inputs: Tensor, **constants: int) -> tuple[Tensor, ...]:
        """The outputs are on the CPU."""
        with self._turn:
            if self._device.type != "cuda":
                return self._function(*inputs, **constants)
            key = *(values.shape for values in inputs), *constants.items()
            if key not in self._graphs:
                buffers = [values.to(self._device, copy=True) for values in inputs]
                self._graphs[key] = _Graph(lambda: self._function(*buffers, **constants), buffers)
            return self._graphs[key](inputs)


class _Graph:
    def __init__(self, run: Callable[[], tuple[Tensor, ...]], buffers: list[Tensor]) -> None:
        self._buffers, self._run = buffers, run
        stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
        stream.wait_stream(torch.cuda.current_stream())
        with _capturing, torch.cuda.stream(stream):
            for _ in range(_WARM_UP_RUNS):
                run()
            graph = torch.cuda.CUDAGraph()
            try:
                # Other threads go on with the GPU meanwhile.
                with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
                    outputs = run()
            except RuntimeError as error:  # the model is the user's choice, and not every one can be captured
                logger.warning("A model runs without a CUDA graph, and so more slowly: %s", error)
                return

        def replay() -> tuple[Tensor, ...]:
            graph.replay()
            return outputs

        self._run = replay

    def __call__(self, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        for buffer, values in zip(self._buffers, inputs, strict=True):
            buffer.copy_(values if values.is_cuda else values.pin_memory(), non_blocking=True)
        return tuple(output.cpu() for output in self._run())
