"""Replays a function's kernels as one CUDA graph. At small batches, launching them is most of the time."""

import logging
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

_MOST_SHAPES = 32  # of one function; any further ones run without a graph
_WARM_UP_RUNS = 2
_capturing = threading.Lock()  # CUDA allows one capture at a time in a process
# Destroying a graph frees its stream's cuBLAS workspace, which another graph may share.
_never_destroyed: list[torch.cuda.CUDAGraph] = []

logger = logging.getLogger(__name__)

Tensors = tuple[Tensor, ...]


class Replayed:
    """For a function whose work depends on its inputs' shapes alone. On a CPU it is simply called."""

    def __init__(self, function: Callable[..., Tensors], device: str) -> None:
        self._function, self._device = function, device
        self._graphs: dict[tuple[Any, ...], tuple[list[Tensor], Callable[[], Tensors]]] = {}
        self._turn = threading.Lock()  # so that the graphs can share their memory
        self._memory = torch.cuda.graph_pool_handle() if device == "cuda" else None

    @torch.inference_mode()
    def __call__(self, *inputs: Tensor, **constants: int) -> Tensors:
        """The outputs are on the CPU."""
        if self._device != "cuda":
            return self._function(*inputs, **constants)
        with self._turn:
            buffers, run = self._prepared(inputs, constants)
            for buffer, values in zip(buffers, inputs, strict=True):
                buffer.copy_(values if values.is_cuda else values.pin_memory(), non_blocking=True)
            return tuple(output.cpu() for output in run())

    def _prepared(
        self, inputs: Tensors, constants: dict[str, int]
    ) -> tuple[list[Tensor], Callable[[], Tensors]]:
        key = *(values.shape for values in inputs), *constants.items()
        if key not in self._graphs:
            buffers = [values.to(self._device, copy=True) for values in inputs]
            run = partial(self._function, *buffers, **constants)
            if len(self._graphs) == _MOST_SHAPES:
                return buffers, run
            self._graphs[key] = buffers, self._captured(run)
        return self._graphs[key]

    def _captured(self, run: Callable[[], Tensors]) -> Callable[[], Tensors]:
        stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
        stream.wait_stream(torch.cuda.current_stream())
        with _capturing, torch.cuda.stream(stream):
            for _ in range(_WARM_UP_RUNS):
                run()
            _never_destroyed.append(graph := torch.cuda.CUDAGraph())
            try:
                # Other threads go on with the GPU meanwhile.
                with torch.cuda.graph(graph, self._memory, stream, capture_error_mode="thread_local"):
                    outputs = run()
            except RuntimeError as error:  # the model is the user's choice, and not every one can be captured
                logger.warning("A model runs without a CUDA graph, and so more slowly: %s", error)
                return run

        def replay() -> Tensors:
            graph.replay()
            return outputs

        return replay
