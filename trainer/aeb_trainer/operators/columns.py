"""The ai.onnx.ml operators that scikit-learn's converter puts around a neural network."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..node import Node, from_array
from .common import Operator


def _listed(node: Node, like: Tensor, *names: str) -> Tensor:
    """The first of these list attributes that the node has, on the device of `like`."""
    values: list[Any] = next(node.attributes[name] for name in names if name in node.attributes)
    return from_array(np.array(values, object if isinstance(values[0], bytes) else None)).to(like.device)


def imputer(node: Node, x: Tensor) -> Tensor:
    missing = node.attributes.get("replaced_value_float" if x.is_floating_point() else "replaced_value_int64", 0)
    filling = _listed(node, x, "imputed_value_floats", "imputed_value_int64s")
    return torch.where(x.isnan() if math.isnan(missing) else x == missing, filling, x)


def one_hot_encoder(node: Node, x: Tensor) -> Tensor:
    return (x.long()[..., None] == _listed(node, x, "cats_int64s", "cats_strings")).float()


def label_encoder(node: Node, x: Tensor) -> Tensor:
    values = _listed(node, x, "values_int64s", "values_floats", "values_strings")
    if "values_strings" in node.attributes:
        unknown = np.array(node.attributes.get("default_string", "_Unused"), object)
    elif "values_floats" in node.attributes:
        unknown = np.array(node.attributes.get("default_float", 0.0))
    else:
        unknown = np.array(node.attributes.get("default_int64", -1))
    matches = x[..., None] == _listed(node, x, "keys_int64s", "keys_floats", "keys_strings")
    return torch.where(matches.any(-1), values[matches.int().argmax(-1)], from_array(unknown).to(x.device))


def normalizer(node: Node, x: Tensor) -> Tensor:
    norm, x = node.attributes.get("norm", "MAX"), x.float()
    size = x.amax(-1, keepdim=True) if norm == "MAX" else torch.linalg.vector_norm(x, int(norm[1]), -1, True)
    return x / torch.where(size == 0, 1, size)


OPERATORS: dict[str, Operator] = {
    "ai.onnx.ml.ArrayFeatureExtractor": lambda _node, x, columns: x.index_select(-1, columns.flatten()),
    "ai.onnx.ml.Imputer": imputer,
    "ai.onnx.ml.LabelEncoder": label_encoder,
    "ai.onnx.ml.Normalizer": normalizer,
    "ai.onnx.ml.OneHotEncoder": one_hot_encoder,
    "ai.onnx.ml.Scaler": lambda node, x: (x - _listed(node, x, "offset")) * _listed(node, x, "scale"),
    "ai.onnx.ml.ZipMap": lambda _node, x: x,
}
