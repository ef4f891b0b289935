"""Element-wise operators, activations and reductions."""

import functools
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from ..node import Node
from .common import Operator, integers, plain


def divide(a: Tensor, b: Tensor) -> Tensor:
    return a / b if a.is_floating_point() else torch.div(a, b, rounding_mode="trunc")


def power(base: Tensor, exponent: Tensor) -> Tensor:
    result = torch.pow(base, exponent)
    return result if base.is_floating_point() else result.to(base.dtype)


def clip(node: Node, x: Tensor, low: Tensor | None = None, high: Tensor | None = None) -> Tensor:
    least = node.attributes.get("min") if low is None else low.item()
    most = node.attributes.get("max") if high is None else high.item()
    if least is not None and most is not None and x.is_floating_point():
        return F.hardtanh(x, least, most)  # ReLU6; its backward pass is one kernel, and clamp's is four
    return x if least is None and most is None else x.clamp(least, most)


def hard_sigmoid(node: Node, x: Tensor) -> Tensor:
    return F.hardtanh(x * node.attributes.get("alpha", 0.2) + node.attributes.get("beta", 0.5), 0.0, 1.0)


def running_sum(node: Node, x: Tensor, given: Tensor) -> Tensor:
    axis, backwards = int(given), node.attributes.get("reverse")
    sums = x.flip(axis).cumsum(axis, dtype=x.dtype).flip(axis) if backwards else x.cumsum(axis, dtype=x.dtype)
    return sums - x if node.attributes.get("exclusive") else sums


def is_infinite(node: Node, x: Tensor) -> Tensor:
    above, below = (bool(node.attributes.get(name, 1)) for name in ("detect_positive", "detect_negative"))
    return (x.isposinf() & above) | (x.isneginf() & below)


def _over_classes(function: Callable[[Tensor, int], Tensor]) -> Operator:
    def operator(node: Node, x: Tensor) -> Tensor:
        if node.opset >= 13:
            return function(x, node.attributes.get("axis", -1))
        # Older opsets treat all the axes from `axis` on as one.
        return function(x.flatten(node.attributes.get("axis", 1)), -1).reshape(x.shape)

    return operator


def _variadic(function: Callable[[Tensor, Tensor], Tensor]) -> Operator:
    return lambda _node, *inputs: functools.reduce(function, inputs)


def _reduction(function: Callable[[Tensor, list[int], bool], Tensor]) -> Operator:
    def operator(node: Node, x: Tensor, given: Tensor | None = None) -> Tensor:
        axes = integers(node, "axes", given)
        if not axes and node.attributes.get("noop_with_empty_axes"):
            return x
        return function(x, axes or list(range(x.ndim)), bool(node.attributes.get("keepdims", 1)))

    return operator


def _product(x: Tensor, axes: list[int], keep: bool) -> Tensor:
    for axis in sorted((axis % x.ndim for axis in axes), reverse=True):
        x = x.prod(axis, keep)
    return x


OPERATORS: dict[str, Operator] = {
    "Abs": plain(torch.abs),
    "Add": plain(torch.add),
    "And": plain(torch.logical_and),
    "Ceil": plain(torch.ceil),
    "Clip": clip,
    "Cos": plain(torch.cos),
    "CumSum": running_sum,
    "Div": plain(divide),
    "Elu": lambda node, x: F.elu(x, node.attributes.get("alpha", 1.0)),
    "Equal": plain(torch.eq),
    "Erf": plain(torch.erf),
    "Exp": plain(torch.exp),
    "Floor": plain(torch.floor),
    "Gelu": lambda node, x: F.gelu(x, approximate=node.attributes.get("approximate", "none")),
    "Greater": plain(torch.gt),
    "GreaterOrEqual": plain(torch.ge),
    "HardSigmoid": hard_sigmoid,
    "HardSwish": plain(F.hardswish),
    "IsInf": is_infinite,
    "IsNaN": plain(torch.isnan),
    "LeakyRelu": lambda node, x: F.leaky_relu(x, node.attributes.get("alpha", 0.01)),
    "Less": plain(torch.lt),
    "LessOrEqual": plain(torch.le),
    "Log": plain(torch.log),
    "LogSoftmax": _over_classes(torch.log_softmax),
    "Max": _variadic(torch.maximum),
    "Min": _variadic(torch.minimum),
    "Mish": plain(F.mish),
    "Mod": lambda node, a, b: torch.fmod(a, b) if node.attributes.get("fmod") else torch.remainder(a, b),
    "Mul": plain(torch.mul),
    "Neg": plain(torch.neg),
    "Not": plain(torch.logical_not),
    "Or": plain(torch.logical_or),
    "PRelu": lambda _node, x, slope: torch.where(x < 0, x * slope, x),
    "Pow": plain(power),
    "Reciprocal": plain(torch.reciprocal),
    "ReduceL2": _reduction(lambda x, axes, keep: torch.linalg.vector_norm(x, 2, axes, keep)),
    "ReduceMax": _reduction(torch.amax),
    "ReduceMean": _reduction(torch.mean),
    "ReduceMin": _reduction(torch.amin),
    "ReduceProd": _reduction(_product),
    "ReduceSum": _reduction(torch.sum),
    "Relu": plain(torch.relu),
    "Round": plain(torch.round),
    "Selu": plain(torch.selu),
    "Sigmoid": plain(torch.sigmoid),
    "Sign": plain(torch.sign),
    "Sin": plain(torch.sin),
    "Softmax": _over_classes(torch.softmax),
    "Softplus": plain(F.softplus),
    "Sqrt": plain(torch.sqrt),
    "Sub": plain(torch.sub),
    "Sum": _variadic(torch.add),
    "Tanh": plain(torch.tanh),
    "Where": plain(torch.where),
    "Xor": plain(torch.logical_xor),
}
