"""Convolution, pooling, matrix products, attention and normalisation."""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from ..node import Node
from .common import Operator, plain, torch_pads

DEFAULT_EPSILON = 1e-5


class _Window:
    """The sliding window of a convolution or a pool over `x` [batch, channels, ...]."""

    def __init__(self, node: Node, x: Tensor, kernel: Sequence[int]) -> None:
        self.rank = rank = len(kernel)
        self.kernel = list(kernel)
        self.strides: list[int] = node.attributes.get("strides", [1] * rank)
        self.dilations: list[int] = node.attributes.get("dilations", [1] * rank)
        self.ceil = bool(node.attributes.get("ceil_mode", 0))
        pads: list[int] = node.attributes.get("pads", [0] * 2 * rank)
        self.before, self.after = pads[:rank], pads[rank:]
        mode = node.attributes.get("auto_pad")
        if mode in ("SAME_UPPER", "SAME_LOWER"):
            totals = [
                max(0, (math.ceil(size / stride) - 1) * stride + (width - 1) * dilation + 1 - size)
                for size, width, stride, dilation in zip(x.shape[2:], kernel, self.strides, self.dilations, strict=True)
            ]
            less, more = [total // 2 for total in totals], [total - total // 2 for total in totals]
            self.before, self.after = (less, more) if mode == "SAME_UPPER" else (more, less)

    def pools_natively(self) -> bool:
        """PyTorch's pools pad both sides alike, and by half a kernel at most."""
        return self.before == self.after and all(2 * p <= k for p, k in zip(self.before, self.kernel, strict=True))

    def pad(self, x: Tensor, value: float = 0.0) -> Tensor:
        return F.pad(x, torch_pads(self.before, self.after), value=value)


def convolution(node: Node, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    window = _Window(node, x, weight.shape[2:])
    x, padding = (x, window.before) if window.before == window.after else (window.pad(x), [0] * window.rank)
    convolve = (F.conv1d, F.conv2d, F.conv3d)[window.rank - 1]
    return convolve(x, weight, bias, window.strides, padding, window.dilations, node.attributes.get("group", 1))


def transposed_convolution(node: Node, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if "output_shape" in node.attributes or node.attributes.get("auto_pad", "NOTSET").startswith("SAME"):
        raise ValueError("it leaves its padding to be worked out")
    window = _Window(node, x, weight.shape[2:])
    convolve = (F.conv_transpose1d, F.conv_transpose2d, F.conv_transpose3d)[window.rank - 1]
    extra, groups = node.attributes.get("output_padding", 0), node.attributes.get("group", 1)
    whole = convolve(x, weight, bias, window.strides, 0, extra, groups, window.dilations)
    return F.pad(whole, [-amount for amount in torch_pads(window.before, window.after)])


def max_pool(node: Node, x: Tensor) -> Tensor:
    window = _Window(node, x, node.attributes["kernel_shape"])
    x, padding = (x, window.before) if window.pools_natively() else (window.pad(x, -math.inf), [0] * window.rank)
    pool = (torch.max_pool1d, torch.max_pool2d, torch.max_pool3d)[window.rank - 1]
    return pool(x, window.kernel, window.strides, padding, window.dilations, window.ceil)


def average_pool(node: Node, x: Tensor) -> Tensor:
    window = _Window(node, x, node.attributes["kernel_shape"])
    pool = (F.avg_pool1d, F.avg_pool2d, F.avg_pool3d)[window.rank - 1]
    counts_padding = bool(node.attributes.get("count_include_pad", 0))
    if window.pools_natively():
        return pool(x, window.kernel, window.strides, window.before, window.ceil, counts_padding)
    means = pool(window.pad(x), window.kernel, window.strides, 0, window.ceil)
    if counts_padding:
        return means
    return means / pool(window.pad(torch.ones_like(x[:1, :1])), window.kernel, window.strides, 0, window.ceil)


def gemm(node: Node, a: Tensor, b: Tensor, c: Tensor | None = None) -> Tensor:
    a = a.T if node.attributes.get("transA") else a
    b = b.T if node.attributes.get("transB") else b
    alpha: float = node.attributes.get("alpha", 1.0)
    return alpha * (a @ b) if c is None else torch.addmm(c, a, b, alpha=alpha, beta=node.attributes.get("beta", 1.0))


def attention(
    node: Node, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None = None, *cache: Tensor | None
) -> Tensor:
    """Inputs of three axes hold their heads side by side."""
    if any(past is not None for past in cache) or node.attributes.get("softcap"):
        raise ValueError("it has past keys or a cap on its scores")
    joined = query.ndim == 3
    if joined:
        query = torch.unflatten(query, 2, (node.attributes["q_num_heads"], -1)).transpose(1, 2)
        key, value = (
            torch.unflatten(x, 2, (node.attributes["kv_num_heads"], -1)).transpose(1, 2) for x in (key, value)
        )
    causal, scale = bool(node.attributes.get("is_causal")), node.attributes.get("scale")
    mixed = F.scaled_dot_product_attention(query, key, value, mask, is_causal=causal, scale=scale)
    return mixed.transpose(1, 2).flatten(2) if joined else mixed


def _epsilon(node: Node) -> float:
    return float(node.attributes.get("epsilon", DEFAULT_EPSILON))


def batch_norm(node: Node, x: Tensor, scale: Tensor, bias: Tensor, mean: Tensor, variance: Tensor) -> Tensor:
    return F.batch_norm(x, mean, variance, scale, bias, training=False, eps=_epsilon(node))


def layer_norm(node: Node, x: Tensor, scale: Tensor, bias: Tensor | None = None) -> Tensor:
    shape = x.shape[node.attributes.get("axis", -1) :]
    return F.layer_norm(x, shape, scale.expand(shape), None if bias is None else bias.expand(shape), _epsilon(node))


def group_norm(node: Node, x: Tensor, scale: Tensor, bias: Tensor) -> Tensor:
    repeats = x.shape[1] // len(scale)  # opset 18 has one value a group, opset 21 one a channel
    scale, bias = scale.repeat_interleave(repeats), bias.repeat_interleave(repeats)
    return F.group_norm(x, node.attributes["num_groups"], scale, bias, _epsilon(node))


OPERATORS: dict[str, Operator] = {
    "Attention": attention,
    "AveragePool": average_pool,
    "BatchNormalization": batch_norm,
    "Conv": convolution,
    "ConvTranspose": transposed_convolution,
    "Dropout": lambda _node, x, *_settings: x,
    "Einsum": lambda node, *inputs: torch.einsum(node.attributes["equation"], *inputs),
    "Gemm": gemm,
    "GlobalAveragePool": lambda _node, x: x.mean(tuple(range(2, x.ndim)), keepdim=True),
    "GlobalMaxPool": lambda _node, x: x.amax(tuple(range(2, x.ndim)), keepdim=True),
    "GroupNormalization": group_norm,
    "InstanceNormalization": lambda node, x, scale, bias: F.group_norm(x, x.shape[1], scale, bias, _epsilon(node)),
    "LayerNormalization": layer_norm,
    "MatMul": plain(torch.matmul),
    "MaxPool": max_pool,
}
