"""What the operator files share."""

from collections.abc import Callable, Sequence

from torch import Tensor

from ..node import Node

Operator = Callable[..., Tensor | tuple[Tensor, ...]]


def plain(function: Callable[..., Tensor]) -> Operator:
    """An operator without attributes."""
    return lambda _node, *inputs: function(*inputs)


def integers(node: Node, attribute: str, given: Tensor | None) -> list[int]:
    """A setting that old opsets hold as an attribute and newer ones as an input. Empty when it is left out."""
    return list(node.attributes.get(attribute, [])) if given is None else given.reshape(-1).tolist()


def torch_pads(before: Sequence[int], after: Sequence[int]) -> list[int]:
    """PyTorch lists padding in pairs, from the last axis."""
    return [amount for pair in reversed(list(zip(before, after, strict=True))) for amount in pair]
