"""An ONNX node as plain Python values, and ONNX's tensors as PyTorch's."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import AttributeProto, TensorProto, numpy_helper
from torch import Tensor

# Every float type is computed as float32: half precision is too coarse to hold weights while they train.
FLOAT_TYPES = (TensorProto.FLOAT, TensorProto.FLOAT16, TensorProto.BFLOAT16, TensorProto.DOUBLE)


@dataclass(frozen=True)
class Node:
    op: str  # prefixed with its domain, unless that is the standard one
    inputs: tuple[str, ...]  # "" for an optional input that is left out. An If also has what its branches read
    outputs: tuple[str, ...]
    attributes: dict[str, Any]
    opset: int


def _text_code(text: str | bytes) -> int:
    digest = hashlib.sha256(text.encode(errors="replace") if isinstance(text, str) else text).digest()
    return int.from_bytes(digest[:8], "little", signed=True)


def from_array(array: NDArray[Any]) -> Tensor:
    """Shares the array's memory where it can. A graph only compares texts, so each becomes a 64-bit hash."""
    if array.dtype.kind == "O":
        array = np.array([_text_code(text) for text in array.flat], np.int64).reshape(array.shape)
    elif array.dtype.kind not in "biu":
        array = array.astype(np.float32, copy=False)
    elif array.dtype.kind == "u" and array.dtype.itemsize > 1:
        array = array.astype(np.int64)  # PyTorch has hardly any kernels for wide unsigned types
    return torch.from_numpy(array)


def from_proto(tensor: TensorProto) -> Tensor:
    return from_array(numpy_helper.to_array(tensor).copy())


def torch_type(onnx_type: int) -> torch.dtype:
    return from_array(np.empty(0, onnx.helper.tensor_dtype_to_np_dtype(onnx_type))).dtype


def _attribute_value(attribute: AttributeProto) -> Any:
    value = onnx.helper.get_attribute_value(attribute)
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _read_branch(graph: onnx.GraphProto, outputs: Sequence[str], opset: int) -> list[Node]:
    """A branch as nodes that can run in the place of their If."""
    return [
        *(Node("Constant", (), (tensor.name,), {"value": tensor}, opset) for tensor in graph.initializer),
        *(read_node(node, opset) for node in graph.node),
        *(Node("Identity", (own.name,), (name,), {}, opset) for own, name in zip(graph.output, outputs, strict=True)),
    ]


def read_node(node: onnx.NodeProto, opset: int) -> Node:
    op = node.op_type if node.domain in ("", "ai.onnx") else f"{node.domain}.{node.op_type}"
    attributes = {attribute.name: _attribute_value(attribute) for attribute in node.attribute}
    if op != "If":
        return Node(op, tuple(node.input), tuple(node.output), attributes, opset)
    branches = {name: _read_branch(graph, node.output, opset) for name, graph in attributes.items()}
    inner = [each for branch in branches.values() for each in branch]
    made = {name for each in inner for name in each.outputs}
    borrowed = dict.fromkeys(name for each in inner for name in each.inputs if name not in made)
    return Node(op, (*node.input, *borrowed), tuple(node.output), branches, opset)


def with_branches(nodes: Sequence[Node]) -> Iterator[Node]:
    """The nodes, with those of both branches in the place of each If."""
    for node in nodes:
        if node.op == "If":
            yield from with_branches([each for branch in node.attributes.values() for each in branch])
        else:
            yield node
