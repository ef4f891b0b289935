"""An ONNX node as plain Python values, and ONNX's tensors as PyTorch's."""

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
    inputs: tuple[str, ...]  # "" for an optional input that is left out
    outputs: tuple[str, ...]
    attributes: dict[str, Any]
    opset: int


def from_array(array: NDArray[Any]) -> Tensor:
    """Shares the array's memory where it can."""
    if array.dtype.kind not in "biu":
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


def read_node(node: onnx.NodeProto, opset: int) -> Node:
    op = node.op_type if node.domain in ("", "ai.onnx") else f"{node.domain}.{node.op_type}"
    attributes = {attribute.name: _attribute_value(attribute) for attribute in node.attribute}
    return Node(op, tuple(node.input), tuple(node.output), attributes, opset)
