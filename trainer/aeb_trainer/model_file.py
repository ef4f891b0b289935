"""Reads an ONNX file as the graph of some of its tensors, and writes it back with new weights."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnx.inliner
from onnx import AttributeProto, ModelProto, TensorProto
from torch import Tensor

from .errors import UserError
from .node import Node, read_node, with_branches
from .operators import OPERATORS

OWN_TRAINER = "name your own training command in the worker setting AEB_TRAINER"
MIN_OPSET = 7
# Protobuf's limit is 2 GiB; the margin is for the nodes.
MAX_INLINE_BYTES = 2**31 - 2**24
QUANTISED_MARKS = ("Quantize", "Dequantize", "QLinear", "Integer", "QGemm", "QAttention", "NBits")


@dataclass(frozen=True)
class ModelFile:
    path: Path
    model: ModelProto
    opset: int
    stored: dict[str, TensorProto]  # initializers and Constant values, in place in `model`
    attributes: dict[str, AttributeProto]  # where `model` has those stored tensors that are copies
    producers: dict[str, Node]  # by the names of their outputs


@dataclass(frozen=True)
class Graph:
    file: ModelFile
    nodes: list[Node]  # those that the outputs need, each after its inputs
    inputs: list[str]
    outputs: list[str]
    fixed_batch: int | None
    fixed_length: bool  # of some input's second axis

    @property
    def stored(self) -> dict[str, TensorProto]:
        return self.file.stored


def _stored_tensors(model: ModelProto) -> dict[str, TensorProto]:
    constants = {
        node.output[0]: attribute.t
        for node in model.graph.node
        if node.op_type == "Constant"
        for attribute in node.attribute
        if attribute.name == "value"
    }
    return {tensor.name: tensor for tensor in model.graph.initializer} | constants


def needed_nodes(producers: Mapping[str, Node], outputs: Sequence[str]) -> list[Node]:
    # Depth first from the outputs: ONNX Runtime also loads files whose nodes are out of order.
    nodes: list[Node] = []
    seen: set[str] = set()
    pending = [(output, False) for output in reversed(outputs)]
    while pending:
        name, inputs_done = pending.pop()
        if inputs_done:
            nodes.append(producers[name])
        elif name in producers and name not in seen:
            seen.update(producers[name].outputs)
            pending += [(name, True), *((source, False) for source in reversed(producers[name].inputs))]
    return nodes


def _refuse_unknown_operators(nodes: list[Node]) -> None:
    unknown = sorted({node.op for node in with_branches(nodes)} - OPERATORS.keys())
    if quantised := [op for op in unknown if any(mark in op for mark in QUANTISED_MARKS)]:
        raise UserError(
            f"The model is quantised ({', '.join(quantised)}), so its weights cannot be trained. "
            "Harden the float model, and quantise the result."
        )
    if any("TreeEnsemble" in op for op in unknown):
        raise UserError(f"The model is made of trees, which have no gradient. To harden it, {OWN_TRAINER}.")
    if "ai.onnx.ml.LinearClassifier" in unknown:
        raise UserError(
            "The model keeps its weights inside a LinearClassifier node, where they cannot be trained. "
            f'Convert it with skl2onnx\'s black_op={{"LinearClassifier"}}, or {OWN_TRAINER}.'
        )
    if fused := [op for op in unknown if op.startswith("com.microsoft.")]:
        raise UserError(
            f"The model was optimised for ONNX Runtime ({', '.join(fused)}), and the trainer does not know those "
            "operators. Harden the plain export, and optimise the result."
        )
    if unknown:
        raise UserError(
            f"The trainer does not know the model's operators {', '.join(unknown)}. "
            f"Export the model without them (see docs/reference/trainer.md for the list), or {OWN_TRAINER}."
        )


def _as_matrix_product(proto: onnx.NodeProto, node: Node, file: ModelFile) -> Node:
    """A LinearRegressor has its weights in attributes. As stored tensors of a Gemm they train like any other."""
    names = []
    for attribute in sorted(proto.attribute, key=lambda each: each.name):
        if attribute.name in ("coefficients", "intercepts"):
            shape = (node.attributes.get("targets", 1), -1) if attribute.name == "coefficients" else (-1,)
            names.append(f"{node.outputs[0]}/{attribute.name}")
            file.stored[names[-1]] = onnx.numpy_helper.from_array(np.array(attribute.floats, np.float32).reshape(shape))
            file.attributes[names[-1]] = attribute
    floats = f"{node.outputs[0]}/input"
    file.producers[floats] = Node("Cast", node.inputs, (floats,), {"to": TensorProto.FLOAT}, node.opset)
    return Node("Gemm", (floats, *names), node.outputs, {"transB": 1}, node.opset)


def read_file(path: Path, outputs: Sequence[str]) -> ModelFile:
    try:
        model = onnx.load(path, format="protobuf")
    except Exception as error:  # protobuf, the file system and onnx's own checks each have their own kind
        raise UserError(
            f"Cannot read {path} as an ONNX model ({error}). Check the path, and keep external weights beside it."
        ) from error
    own = [value.name for value in model.graph.output]
    if missing := [name for name in outputs if name not in own]:
        raise UserError(f'{path} has no output "{missing[0]}". Name one of its outputs: {", ".join(own) or "none"}.')
    # A file with nothing but scikit-learn's operators may name no standard opset.
    opset = max((entry.version for entry in model.opset_import if entry.domain in ("", "ai.onnx")), default=MIN_OPSET)
    file = ModelFile(path, model, opset, _stored_tensors(model), {}, {})
    flat = onnx.inliner.inline_local_functions(model) if model.functions else model
    for proto in flat.graph.node:
        node = read_node(proto, opset)
        if node.op == "ai.onnx.ml.LinearRegressor" and flat is model:
            node = _as_matrix_product(proto, node, file)
        file.producers.update((name, node) for name in node.outputs if name and name not in file.stored)
    return file


def graph_of(file: ModelFile, outputs: Sequence[str]) -> Graph:
    """`outputs` may be tensors within the graph."""
    nodes = needed_nodes(file.producers, outputs)
    _refuse_unknown_operators(nodes)
    used = {name for node in nodes for name in node.inputs}
    # Old files also list their weights as inputs.
    inputs = [value for value in file.model.graph.input if value.name in used and value.name not in file.stored]
    # scikit-learn's converter names opset 1 for a plain linear regressor.
    if file.opset < MIN_OPSET and not file.attributes:
        raise UserError(f"{file.path} has opset {file.opset}. Export it with opset {MIN_OPSET} or newer.")
    batches = [dim.dim_value for value in inputs for dim in value.type.tensor_type.shape.dim[:1] if dim.dim_value > 0]
    fixed_length = any(dim.dim_value > 0 for value in inputs for dim in value.type.tensor_type.shape.dim[1:2])
    names = [value.name for value in inputs]
    return Graph(file, nodes, names, list(outputs), batches[0] if batches else None, fixed_length)


def read_graph(path: Path, output: str) -> Graph:
    return graph_of(read_file(path, [output]), [output])


def _store(name: str, tensor: TensorProto, weight: Tensor) -> None:
    with np.errstate(over="ignore"):
        array = weight.detach().cpu().numpy().astype(onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type))
    if not np.isfinite(array).all():
        raise UserError(
            f'The weight "{name}" became NaN or infinite, so no model was written. Lower the learning rate.'
        )
    for field in ("float_data", "double_data", "int32_data"):
        tensor.ClearField(field)
    tensor.raw_data = onnx.numpy_helper.from_array(array).raw_data


def write_model(graph: Graph, weights: Mapping[str, Tensor], path: Path) -> None:
    """Puts `weights` into the graph's model, each in its stored type, and saves it. The file appears whole or not."""
    for name, weight in weights.items():
        _store(name, graph.stored[name], weight)
        if name in graph.file.attributes:
            graph.file.attributes[name].floats[:] = weight.flatten().tolist()
    too_large = sum(tensor.ByteSize() for tensor in graph.stored.values()) > MAX_INLINE_BYTES
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".writing-") as folder:
        draft = Path(folder) / path.name
        data_name = f"{path.name}.data"
        model = graph.file.model
        onnx.save_model(
            model, draft, "protobuf", save_as_external_data=too_large, location=data_name, convert_attribute=True
        )
        for name in (data_name, path.name) if too_large else (path.name,):
            with (draft.parent / name).open("rb+") as file:
                os.fsync(file.fileno())
            (draft.parent / name).replace(path.parent / name)
