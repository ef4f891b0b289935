"""Operators that read or write by index: embeddings, and message passing over edges.

They keep to index_select and scatter, whose gradients add up in a fixed order on a CPU. Those of `x[indices]` do not.
"""

import math

import torch
from torch import Tensor

from ..node import Node
from .common import Operator

REDUCTIONS = {"add": "sum", "mul": "prod", "max": "amax", "min": "amin"}


def _from_start(indices: Tensor, size: int) -> Tensor:
    """ONNX counts negative indices from the end."""
    return indices.long() % max(size, 1)


def gather(node: Node, x: Tensor, indices: Tensor) -> Tensor:
    axis = node.attributes.get("axis", 0) % x.ndim
    if node.attributes.get("sparse_gradient"):
        return torch.nn.functional.embedding(_from_start(indices, len(x)), x, sparse=True)
    picked = x.index_select(axis, _from_start(indices.reshape(-1), x.shape[axis]))
    return picked.reshape(x.shape[:axis] + indices.shape + x.shape[axis + 1 :])


def gather_elements(node: Node, x: Tensor, indices: Tensor) -> Tensor:
    axis = node.attributes.get("axis", 0)
    return x.gather(axis, _from_start(indices, x.shape[axis]))


def _as_rows(x: Tensor, indices: Tensor, batch_axes: int = 0) -> tuple[Tensor, Tensor]:
    """`x` with its indexed axes made one, and the row of it that each tuple of `indices` names."""
    batch, depth = x.shape[:batch_axes], batch_axes + indices.shape[-1]
    rows = torch.arange(math.prod(batch), device=indices.device).reshape(*batch, *[1] * (indices.ndim - batch_axes))
    for axis, size in enumerate(x.shape[batch_axes:depth]):
        rows = rows * size + _from_start(indices[..., axis : axis + 1], size)
    return x.flatten(0, depth - 1), rows.reshape(-1)


def gather_nd(node: Node, x: Tensor, indices: Tensor) -> Tensor:
    table, rows = _as_rows(x, indices, node.attributes.get("batch_dims", 0))
    return table.index_select(0, rows).reshape(indices.shape[:-1] + table.shape[1:])


def _scatter(node: Node, x: Tensor, axis: int, indices: Tensor, updates: Tensor) -> Tensor:
    reduction = node.attributes.get("reduction", "none")
    updates = updates.to(x.dtype)  # under mixed precision, sums over many edges stay in float32
    if reduction == "none":
        return x.scatter(axis, indices, updates)
    return x.scatter_reduce(axis, indices, updates, REDUCTIONS[reduction])


def scatter_elements(node: Node, x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    axis = node.attributes.get("axis", 0)
    return _scatter(node, x, axis, _from_start(indices, x.shape[axis]), updates)


def scatter_nd(node: Node, x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    table, rows = _as_rows(x, indices)
    updates = updates.reshape(len(rows), *table.shape[1:])
    places = rows.reshape(-1, *[1] * (table.ndim - 1)).expand_as(updates)
    return _scatter(node, table, 0, places, updates).reshape(x.shape)


def compress(node: Node, x: Tensor, condition: Tensor) -> Tensor:
    axis = node.attributes.get("axis")
    return (x.flatten() if axis is None else x).index_select(axis or 0, condition.nonzero().flatten())


def one_hot(node: Node, indices: Tensor, depth: Tensor, values: Tensor) -> Tensor:
    size, indices = int(depth), indices.long()
    hot = torch.where(indices < 0, indices + size, indices)[..., None] == torch.arange(size, device=indices.device)
    off, on = values.to(indices.device)
    return torch.where(hot, on, off).movedim(-1, node.attributes.get("axis", -1))


OPERATORS: dict[str, Operator] = {
    "Compress": compress,
    "Gather": gather,
    "GatherElements": gather_elements,
    "GatherND": gather_nd,
    "NonZero": lambda _node, x: x.nonzero().T,
    "OneHot": one_hot,
    "ScatterElements": scatter_elements,
    "ScatterND": scatter_nd,
}
