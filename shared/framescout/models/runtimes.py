"""The ways to execute a tower: ONNX Runtime on a CPU, or torch on CUDA or a CPU."""

import functools
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from framescout.arrays import Vectors, unit
from framescout.batching import slices
from framescout.models.devices import device, has_cuda
from framescout.models.preparation import loading, prepared
from framescout.models.spec import (
    GRAPH_FILE,
    SPEC_FILE,
    TOKENIZER_FILE,
    Spec,
    TowerKind,
    TowerName,
    configure,
    in_common_shapes,
)
from framescout.priority import ByUrgency, give_way
from framescout.settings import Settings

EXPORT_VERSION = 2  # raise it when export or quantization would write something else


class Runner(Protocol):
    spec: Spec
    tokenizer: Tokenizer | None

    def run(self, inputs: list[NDArray[np.generic]]) -> Vectors: ...


class OnnxRunner:
    """Shares a batch among single-threaded runs.

    Threads inside one run wait for each other at every operator, so they all stall whenever a decoder takes
    a core. Only a visual query, which comes alone and is waited for, is worth that.
    """

    def __init__(self, name: TowerName, settings: Settings, *, int8: bool) -> None:
        import onnxruntime

        recipe = f"{name.kind}-{'int8' if int8 else 'fp32'}-v{EXPORT_VERSION}"
        folder = prepared(settings.model_dir, name.model, recipe, functools.partial(_export, name, int8))
        self.spec = Spec.model_validate_json((folder / SPEC_FILE).read_text())
        self.tokenizer = None
        if name.kind is not TowerKind.FRAMES:
            self.tokenizer = configure(Tokenizer.from_file(str(folder / TOKENIZER_FILE)), self.spec)

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = min(settings.threads, 4) if name.kind is TowerKind.QUERIES else 1
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(folder / GRAPH_FILE, options, ["CPUExecutionProvider"])
        self._names = [entry.name for entry in self._session.get_inputs()]
        self._pool = ByUrgency(
            lambda is_job: ThreadPoolExecutor(settings.threads, name.kind, give_way if is_job else None)
        )
        # About 200 tokens fill a core. Larger runs are no faster, and share out less evenly.
        self._rows_per_run = {TowerKind.FRAMES: 1, TowerKind.QUERIES: 4, TowerKind.SENTENCES: 8}[name.kind]

    def run(self, inputs: list[NDArray[np.generic]]) -> Vectors:
        if self.spec.idle_positions is None:
            return self._shared_out(inputs, [])
        are_short = self.spec.are_short(inputs[0])
        parts = [
            self._shared_out([inputs[0][are_short == is_short]], self.spec.positions(is_short=is_short))
            for is_short in np.unique(are_short)
        ]
        return np.concatenate(parts)[np.argsort(np.argsort(are_short, kind="stable"))]

    def _shared_out(self, inputs: list[NDArray[np.generic]], common: list[NDArray[np.generic]]) -> Vectors:
        def run_rows(part: slice) -> Vectors:
            rows = [values[part] for values in inputs] + common
            return unit(self._session.run(None, dict(zip(self._names, rows, strict=True)))[0])

        parts = slices(len(inputs[0]), self._rows_per_run)
        if self.tokenizer and len(parts) == 1:
            return run_rows(parts[0])  # a question does not queue behind a track that is being embedded
        return np.concatenate(list(self._pool().map(run_rows, parts)))


class TorchRunner:
    def __init__(self, name: TowerName) -> None:
        import torch

        from framescout.models.cuda_graphs import Replayed
        from framescout.models.towers import load_tower

        with loading(name.model):
            tower = load_tower(name)
        self.spec, self.tokenizer = tower.spec, tower.tokenizer
        module = tower.module.to(device(), torch.float16 if has_cuda() else torch.float32)
        self._run = Replayed(lambda *inputs: (module(*inputs).float(),), device())
        self._turn = threading.Lock()  # one batch at a time bounds the memory of activations

    def run(self, inputs: list[NDArray[np.generic]]) -> Vectors:
        import torch

        shown = in_common_shapes(inputs, self.spec) if has_cuda() else inputs
        with self._turn:
            (vectors,) = self._run(*map(torch.tensor, shown))
        return unit(vectors.numpy()[: len(inputs[0])])


def chosen_runtime(settings: Settings) -> str:
    if settings.runtime == "auto":
        return "torch" if has_cuda() else "onnx-int8"
    return settings.runtime


def open_runner(name: TowerName, settings: Settings) -> Runner:
    runtime = chosen_runtime(settings)
    return (
        TorchRunner(name) if runtime == "torch" else OnnxRunner(name, settings, int8=runtime == "onnx-int8")
    )


def _export(name: TowerName, int8: bool, folder: Path) -> None:
    from framescout.models.export import export_tower

    export_tower(name, folder, int8=int8)
