"""Writes a tower as the folder that the ONNX runtime reads: graph, spec and tokenizer."""

import logging
import tempfile
import warnings
from pathlib import Path

import onnx
import torch

from framescout.models.padding import skipping_idle_padding
from framescout.models.quantization import quantize
from framescout.models.spec import GRAPH_FILE, SPEC_FILE, TOKENIZER_FILE, TowerName
from framescout.models.towers import load_tower


def export_tower(name: TowerName, folder: Path, *, int8: bool) -> None:
    # This has a process to itself, and the exporter's remarks on its own internals help no user.
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)

    tower = skipping_idle_padding(load_tower(name)) if int8 else load_tower(name)
    (folder / SPEC_FILE).write_text(tower.spec.model_dump_json())
    if tower.tokenizer:
        tower.tokenizer.save(str(folder / TOKENIZER_FILE), pretty=False)

    samples = {f"input_{position}": values for position, values in enumerate(tower.sample_inputs())}
    free_axes = (0, 1) if tower.tokenizer and not tower.spec.fixed_length else (0,)
    program = torch.onnx.export(
        tower.module,
        tuple(torch.from_numpy(values) for values in samples.values()),
        input_names=list(samples),
        dynamic_shapes=tuple(dict.fromkeys(free_axes, torch.export.Dim.DYNAMIC) for _ in samples),
        verbose=False,
    )
    assert program is not None
    # Weights go in a file of their own, which the runtime maps: of a vocabulary of 256,000 words, only
    # the rows that queries use ever take memory.
    if not int8:
        program.save(folder / GRAPH_FILE, external_data=True)
        return
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        exact = Path(scratch, GRAPH_FILE)
        program.save(exact, external_data=True)
        del program, tower
        model = quantize(exact, samples)
        onnx.save(model, folder / GRAPH_FILE, save_as_external_data=True, location=f"{GRAPH_FILE}.data")
