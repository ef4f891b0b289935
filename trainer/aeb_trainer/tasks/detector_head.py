"""Finds a detector's raw head: its last convolutions, before anything decodes or suppresses their boxes."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple, NoReturn

import torch
from torch import Tensor

from ..errors import UserError
from ..model_file import ModelFile, graph_of, needed_nodes
from ..network import Inputs, Network
from ..node import Node
from ..operators import OPERATORS, READS_SHAPE

_PRODUCTS = ("Conv", "ConvTranspose", "Einsum", "Gemm", "MatMul")
_MOVERS = ("Cast", "Flatten", "Identity", "Reshape", "Squeeze", "Transpose", "Unsqueeze")
# YOLOv3 to v7 give these for each anchor: a box, its objectness, and then the classes.
ANCHORS, BOX_VALUES = 3, 4


def refuse(cause: str) -> NoReturn:
    raise UserError(
        f"This detector cannot be hardened here: {cause}. Leave harden out. "
        "After a run, `aeb augment` writes a hardened training set for your own trainer."
    )


class Level(NamedTuple):
    """The head's planes of one size. Their channels are counted through, and then divided among the anchors."""

    planes: list[int]  # places among the head's tensors
    anchors: int
    classes: list[int]
    objectness: int | None
    boxes: list[int]  # all the other channels


def _is_layer(node: Node, file: ModelFile, from_picture: set[str]) -> bool:
    """A fixed product after a softmax takes the mean of a box's distribution, as in YOLOv8. It is part of decoding."""
    if node.op not in _PRODUCTS:
        return False
    source = file.producers.get(node.inputs[0])
    while source and source.op in _MOVERS:
        source = file.producers.get(source.inputs[0])
    return not from_picture.issuperset(node.inputs) and not (source and source.op == "Softmax")


def find_head(file: ModelFile, outputs: Sequence[str]) -> tuple[list[str], list[Node]]:
    """The head's tensors, and the nodes from there to the outputs."""
    nodes = needed_nodes(file.producers, outputs)
    from_picture = {value.name for value in file.model.graph.input} - file.stored.keys()
    for node in nodes:
        if node.op not in READS_SHAPE and not from_picture.isdisjoint(node.inputs):
            from_picture.update(node.outputs)
    late, last_layers, decoding = set(outputs), list[Node](), list[Node]()
    for node in reversed(nodes):
        if from_picture.isdisjoint(late.intersection(node.outputs)):
            continue
        if _is_layer(node, file, from_picture):
            last_layers.insert(0, node)
        else:
            late.update(node.inputs)
            decoding.insert(0, node)
    before = needed_nodes(file.producers, [node.outputs[0] for node in last_layers])
    if any(node.op in ("NonMaxSuppression", "RoiAlign") for node in before):
        refuse("its last layers work on proposed regions, which differ from one picture to its changed form")
    if not last_layers or any(node.op != "Conv" for node in last_layers):
        refuse("it does not end in convolutions over a grid. Queries, such as DETR's, come in no fixed order")
    head = []
    for node in last_layers:
        # A bias or a scale may stand apart from its convolution.
        while len(users := [each for each in nodes if node.outputs[0] in each.inputs]) == 1:
            is_affine = users[0].op in ("Add", "Mul", "BatchNormalization")
            if not is_affine or sum(name in from_picture for name in users[0].inputs) > 1:
                break
            node = users[0]
        head.append(node.outputs[0])
    return head, decoding


@torch.enable_grad()
def _sigmoid_channels(file: ModelFile, head: list[str], decoding: list[Node], inputs: Inputs) -> list[Tensor]:
    """For each of the head's tensors, what reaches a sigmoid. Gradients trace that through any reshaping."""
    products = {frozenset(node.inputs) for node in decoding if node.op == "Mul"}
    logits = [
        node.inputs[0]
        for node in decoding
        if node.op == "Sigmoid"
        and frozenset(node.inputs + node.outputs) not in products  # that is a SiLU
        and all(each.op in OPERATORS for each in needed_nodes(file.producers, node.inputs))
    ]
    if not logits:
        refuse("no sigmoid in its graph shows which of the head's values are class scores")
    network = Network(graph_of(file, [*head, *logits]), "logits", next(iter(inputs.values())).device)
    copies = [0] * (network.fixed_batch or 1)
    tensors = network.run_batch({name: value[copies] for name, value in inputs.items()})
    planes, total = tensors[: len(head)], torch.stack([each.sum() for each in tensors[len(head) : -1]]).sum()
    if any(plane.ndim != 4 for plane in planes):
        refuse("its head is no grid over the picture")
    return [gradient[0] != 0 for gradient in torch.autograd.grad(total, planes, materialize_grads=True)]


def _level(planes: list[int], sigmoids: list[list[bool]]) -> Level | None:
    """None for planes without scores, such as the prototypes of masks."""
    flags = [flag for own in sigmoids for flag in own]
    if not any(flags):
        return None
    if len(planes) == 1 and flags[0] and flags[-1] and len(flags) > BOX_VALUES:
        anchors = ANCHORS if len(flags) % ANCHORS == 0 and len(flags) > ANCHORS * BOX_VALUES else 1
        scores = list(range(BOX_VALUES, len(flags) // anchors))
        return Level(planes, anchors, scores[1:] or scores, scores[0] if scores[1:] else None, list(range(BOX_VALUES)))
    starts = itertools.accumulate(map(len, sigmoids), initial=0)
    own = [[start + i for i, flag in enumerate(each) if flag] for start, each in zip(starts, sigmoids, strict=False)]
    # Beside convolutions that give nothing but scores, another with some sigmoids gives keypoints.
    whole = [channels for channels, each in zip(own, sigmoids, strict=True) if all(each)]
    *others, classes = sorted(whole or own, key=len)
    objectness = next((channels[0] for channels in others if len(channels) == 1), None)
    boxes = [channel for channel in range(len(flags)) if channel != objectness and channel not in classes]
    return Level(planes, 1, classes, objectness, boxes)


def find_levels(file: ModelFile, head: list[str], decoding: list[Node], inputs: Inputs) -> list[Level]:
    reached = _sigmoid_channels(file, head, decoding, inputs)
    by_size: dict[torch.Size, list[int]] = {}
    for place, plane in enumerate(reached):
        by_size.setdefault(plane.shape[1:], []).append(place)
    found = (_level(planes, [reached[i].flatten(1).any(1).tolist() for i in planes]) for planes in by_size.values())
    levels = [level for level in found if level]
    if len({(len(level.classes), len(level.boxes)) for level in levels}) != 1 or not levels[0].boxes:
        refuse("the levels of its head do not all give the same scores and boxes")
    return levels
