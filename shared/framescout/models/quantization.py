"""Rewrites a transformer's ONNX graph so that its large matrix products run in int8.

Plain dynamic int8 ruins these models, because a few channels and a few tokens are far larger than the
rest. Here each input is centred, its hot channels are moved into the weights (as in "SmoothQuant"), and
every token gets a scale of its own. A vector therefore never depends on what else was in its batch.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from numpy.typing import ArrayLike, NDArray
from onnx import helper, numpy_helper

Matrix = NDArray[np.float32]

# AVX2 adds pairs of u8 x s8 products in 16 bits; weights within 64 cannot overflow it.
WEIGHT_RANGE = 64
SMOOTHING = 0.4
RUNTIME_DOMAIN = "com.microsoft"


@dataclass(frozen=True)
class QuantizedInput:
    """x is about centre + channel_scale * token_scale * (codes - 128) / 127."""

    codes: str
    token_scale: str
    channel_scale: Matrix
    centre: Matrix
    mean: Matrix


class Rewriter:
    def __init__(self, graph: onnx.GraphProto) -> None:
        self.graph = graph
        self.nodes: list[onnx.NodeProto] = []
        self.step = self.constant(np.float32(1 / 127))
        self.zero = self.constant(np.uint8(128))

    def constant(self, value: ArrayLike) -> str:
        name = f"int8_constant_{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def emit(self, operator: str, *inputs: str, output: str = "", domain: str = "") -> str:
        output = output or f"int8_value_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], domain=domain))
        return output

    def quantize_input(self, name: str, samples: Matrix, weights: Matrix) -> QuantizedInput:
        mean = samples.mean(axis=0)
        # The wide hidden layer of an MLP is mostly zeros, which centring would only spoil.
        centre = mean if weights.shape[0] <= weights.shape[1] else np.zeros_like(mean)
        heat = _typical_peak(samples - centre, axis=0)
        heat += 0.2 * np.median(heat)  # a channel that slept through calibration may yet wake
        channel_scale = heat**SMOOTHING / _typical_peak(weights, axis=1) ** (1 - SMOOTHING)

        centred = self.emit("Sub", name, self.constant(centre)) if centre.any() else name
        smooth = self.emit("Mul", centred, self.constant(1 / channel_scale))
        token_scale = self.emit("ReduceMax", self.emit("Abs", smooth), self.constant(np.array([-1])))
        codes = self.emit("QuantizeLinear", self.emit("Div", smooth, token_scale), self.step, self.zero)
        return QuantizedInput(codes, token_scale, channel_scale, centre, mean)

    def multiply(self, source: QuantizedInput, weights: Matrix, output: str) -> None:
        smooth = weights * source.channel_scale[:, None]
        column_scale = np.abs(smooth).max(axis=0) / WEIGHT_RANGE + np.float32(1e-12)
        codes = np.round(smooth / column_scale).astype(np.int8)
        operands = source.codes, self.constant(codes), self.step, self.constant(column_scale), self.zero
        product = self.emit("MatMulIntegerToFloat", *operands, domain=RUNTIME_DOMAIN)
        # Puts back the centre, and the mean error of rounding the weights.
        typical = (source.mean - source.centre) / source.channel_scale
        bias = source.mean @ weights - typical @ (codes * column_scale)
        self.emit("Add", self.emit("Mul", product, source.token_scale), self.constant(bias), output=output)


def quantize(path: Path, samples: Mapping[str, NDArray[np.generic]]) -> onnx.ModelProto:
    """Return the int8 form of the model at `path`, calibrated on `samples` of its inputs."""
    model = onnx.load(path)
    graph = model.graph
    matrices = {tensor.name: tensor for tensor in graph.initializer if len(tensor.dims) == 2}
    consumers: dict[str, dict[str, Matrix]] = defaultdict(dict)
    for node in graph.node:
        if node.op_type == "MatMul" and node.input[1] in matrices:
            consumers[node.input[0]][node.output[0]] = numpy_helper.to_array(matrices[node.input[1]])

    rewriter = Rewriter(graph)
    activations = _observe(path, list(consumers), samples)
    quantized: dict[str, QuantizedInput] = {}
    for node in graph.node:
        source = node.input[0] if node.input else ""
        if source not in activations or node.output[0] not in consumers[source]:
            rewriter.nodes.append(node)
            continue
        if source not in quantized:
            side_by_side = np.hstack(list(consumers[source].values()))
            quantized[source] = rewriter.quantize_input(source, activations[source], side_by_side)
        rewriter.multiply(quantized[source], consumers[source][node.output[0]], node.output[0])

    used = {name for node in rewriter.nodes for name in node.input}
    constants = [tensor for tensor in graph.initializer if tensor.name in used]
    rewritten = helper.make_graph(rewriter.nodes, graph.name, graph.input, graph.output, constants)
    opsets = [*model.opset_import, helper.make_opsetid(RUNTIME_DOMAIN, 1)]
    return helper.make_model(rewritten, opset_imports=opsets, ir_version=model.ir_version)


def _observe(path: Path, names: list[str], samples: Mapping[str, NDArray[np.generic]]) -> dict[str, Matrix]:
    """The named values, one token a row. Those computed once an input, in the head, stay in fp32."""
    model = onnx.load(path, load_external_data=False)
    model.graph.output.extend(helper.make_empty_tensor_value_info(name) for name in names)
    probe = path.with_name("probe.onnx")
    onnx.save(model, probe)
    values = onnxruntime.InferenceSession(probe, providers=["CPUExecutionProvider"]).run(names, samples)
    rows = {name: value.reshape(-1, value.shape[-1]) for name, value in zip(names, values, strict=True)}
    batch = len(next(iter(samples.values())))
    return {name: value for name, value in rows.items() if len(value) > batch}


def _typical_peak(values: Matrix, axis: int) -> Matrix:
    """Between the mean size and the maximum, so that one outlier does not set a scale alone."""
    peak: Matrix = np.square(np.square(values)).mean(axis=axis) ** 0.25 + np.float32(1e-6)
    return peak
