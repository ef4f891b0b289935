"""Operators that make or move values."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from ..node import Node, from_proto, torch_type
from .common import Operator, integers, plain, torch_pads


def constant(node: Node) -> Tensor:
    ((kind, value),) = node.attributes.items()
    return from_proto(value) if kind == "value" else torch.tensor(value)


def constant_of_shape(node: Node, shape: Tensor) -> Tensor:
    value = from_proto(node.attributes["value"]) if "value" in node.attributes else torch.zeros(1)
    return torch.full(shape.tolist(), value.item(), dtype=value.dtype, device=shape.device)


def shape_of(node: Node, x: Tensor) -> Tensor:
    return torch.tensor(x.shape[node.attributes.get("start") : node.attributes.get("end")], dtype=torch.int64)


def reshape(node: Node, x: Tensor, shape: Tensor) -> Tensor:
    zero_copies = not node.attributes.get("allowzero")
    return x.reshape([x.shape[axis] if size == 0 and zero_copies else size for axis, size in enumerate(shape.tolist())])


def flatten(node: Node, x: Tensor) -> Tensor:
    axis = node.attributes.get("axis", 1)
    return x.reshape(math.prod(x.shape[:axis]), math.prod(x.shape[axis:]))


def squeeze(node: Node, x: Tensor, given: Tensor | None = None) -> Tensor:
    axes = integers(node, "axes", given)
    return x.squeeze(axes) if axes else x.squeeze()


def unsqueeze(node: Node, x: Tensor, given: Tensor | None = None) -> Tensor:
    axes = integers(node, "axes", given)
    for axis in sorted(axis % (x.ndim + len(axes)) for axis in axes):
        x = x.unsqueeze(axis)
    return x


def expand(x: Tensor, shape: Tensor) -> Tensor:
    wanted = [1] * (x.ndim - len(shape)) + shape.tolist()
    own = [1] * (len(wanted) - x.ndim) + list(x.shape)
    return x.expand([have if want == 1 else want for have, want in zip(own, wanted, strict=True)])


def take_slice(
    node: Node,
    x: Tensor,
    starts: Tensor | None = None,
    ends: Tensor | None = None,
    axes: Tensor | None = None,
    steps: Tensor | None = None,
) -> Tensor:
    first = integers(node, "starts", starts)
    for axis, start, end, step in zip(
        integers(node, "axes", axes) or range(len(first)),
        first,
        integers(node, "ends", ends),
        integers(node, "steps", steps) or [1] * len(first),
        strict=True,
    ):
        size = x.shape[axis]
        start, end, step = slice(start, end, step).indices(size)
        if step < 0:  # PyTorch has no negative strides
            x, start, end, step = x.flip(axis), size - 1 - start, size - 1 - end, -step
        x = x[(*[slice(None)] * (axis % x.ndim), slice(start, end, step))]
    return x


def split(node: Node, x: Tensor, given: Tensor | None = None) -> tuple[Tensor, ...]:
    axis = node.attributes.get("axis", 0)
    return torch.split(x, integers(node, "split", given) or math.ceil(x.shape[axis] / len(node.outputs)), axis)


def triangle(node: Node, x: Tensor, diagonal: Tensor | None = None) -> Tensor:
    return (torch.triu if node.attributes.get("upper", 1) else torch.tril)(x, 0 if diagonal is None else int(diagonal))


def eye_like(node: Node, x: Tensor) -> Tensor:
    ones = torch.arange(x.shape[0])[:, None] + node.attributes.get("k", 0) == torch.arange(x.shape[1])
    eye: Tensor = ones.to(torch_type(node.attributes["dtype"]) if "dtype" in node.attributes else x.dtype)
    return eye


def count_up(start: Tensor, end: Tensor, step: Tensor) -> Tensor:
    return torch.arange(start.item(), end.item(), step.item(), dtype=start.dtype, device=start.device)


def pad(
    node: Node, x: Tensor, given: Tensor | None = None, value: Tensor | None = None, axes: Tensor | None = None
) -> Tensor:
    amounts = integers(node, "pads", given)
    before, after = [0] * x.ndim, [0] * x.ndim
    for index, axis in enumerate(integers(node, "axes", axes) or range(x.ndim)):
        before[axis], after[axis] = amounts[index], amounts[index + len(amounts) // 2]
    mode = node.attributes.get("mode", "constant")
    if mode == "constant":
        return F.pad(
            x, torch_pads(before, after), value=node.attributes.get("value") if value is None else value.item()
        )
    # F.pad mirrors or repeats the last axes only, so pad a row of positions and select by it.
    torch_mode = {"reflect": "reflect", "edge": "replicate", "wrap": "circular"}[mode]
    for axis, sides in enumerate(zip(before, after, strict=True)):
        if any(sides):
            positions = torch.arange(x.shape[axis], dtype=torch.float64)[None, None]
            x = x.index_select(axis, F.pad(positions, sides, torch_mode).flatten().long().to(x.device))
    return x


def _from_corner(x: Tensor, axis: int, size: int, scale: float) -> Tensor:
    """Linear interpolation in which place i comes from i / scale, as in old opsets and TensorFlow's exports."""
    places = (torch.arange(size, device=x.device) / scale).clamp_max(x.shape[axis] - 1)
    shares = (1 - (places - torch.arange(x.shape[axis], device=x.device)[:, None]).abs()).clamp_min(0)
    return (x.movedim(axis, -1) @ shares).movedim(-1, axis)


def resize(node: Node, x: Tensor, *settings: Tensor | None) -> Tensor:
    """The forms that PyTorch and tf2onnx export. The check against ONNX Runtime refuses the others."""
    settings = settings or (torch.tensor(node.attributes["scales"]),)  # an Upsample before opset 9
    scales, sizes = (settings[0], None) if node.opset < 11 else (*settings[1:], None)[:2]
    size, factors = list(x.shape), {}
    for index, axis in enumerate(node.attributes.get("axes", range(x.ndim))):
        if sizes is not None and sizes.numel():
            size[axis] = int(sizes[index])
        elif scales is not None:
            size[axis], factors[axis] = int(size[axis] * scales[index]), float(scales[index])
    mode = {"nearest": "nearest", "linear": "bilinear", "cubic": "bicubic"}[node.attributes.get("mode", "nearest")]
    placing = "asymmetric" if node.opset < 11 else node.attributes.get("coordinate_transformation_mode")
    if mode == "bilinear" and placing == "asymmetric":
        for axis in (axis for axis in range(x.ndim) if size[axis] != x.shape[axis]):
            x = _from_corner(x, axis, size[axis], factors.get(axis, size[axis] / x.shape[axis]))
        return x
    corners = None if mode == "nearest" else placing == "align_corners"
    smooth = bool(node.attributes.get("antialias"))
    resized: Tensor = F.interpolate(x, size[2:], mode=mode, align_corners=corners, antialias=smooth)
    return resized


OPERATORS: dict[str, Operator] = {
    "Cast": lambda node, x: x.to(torch_type(node.attributes["to"])),
    "CastLike": lambda _node, x, like: x.to(like.dtype),
    "Concat": lambda node, *inputs: torch.cat(inputs, node.attributes["axis"]),
    "Constant": constant,
    "ConstantOfShape": constant_of_shape,
    "Expand": plain(expand),
    "EyeLike": eye_like,
    "Flatten": flatten,
    "Identity": lambda _node, x: x,
    "Pad": pad,
    "Range": plain(count_up),
    "Reshape": reshape,
    "Resize": resize,
    "Shape": shape_of,
    "Size": lambda _node, x: torch.tensor(x.numel()),
    "Slice": take_slice,
    "Split": split,
    "Squeeze": squeeze,
    "Tile": lambda _node, x, repeats: x.repeat(repeats.tolist()),
    "Transpose": lambda node, x: x.permute(node.attributes.get("perm") or list(reversed(range(x.ndim)))),
    "Trilu": triangle,
    "Unsqueeze": unsqueeze,
    "Upsample": resize,
}
