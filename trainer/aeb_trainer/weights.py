"""Tells a graph's weights from its constants. ONNX stores both alike, so only their use can tell."""

import math

import numpy as np
from onnx import TensorProto, numpy_helper

from .model_file import Graph
from .node import FLOAT_TYPES, Node
from .operators import READS_SHAPE, TAKES_SETTINGS

# The inputs at which a layer takes weights.
LAYER_SLOTS = {
    "BatchNormalization": (1, 2),
    "Conv": (1, 2),
    "ConvTranspose": (1, 2),
    "Einsum": (0, 1),
    "Gather": (0,),
    "Gemm": (0, 1, 2),
    "GroupNormalization": (1, 2),
    "InstanceNormalization": (1, 2),
    "LayerNormalization": (1, 2),
    "MatMul": (0, 1),
    "PRelu": (1,),
}
# These take weights (biases, gains, position embeddings, class tokens) as well as constants.
COMBINERS = frozenset({"Add", "Concat", "Mul", "Sum"})
# A weight may pass through these on the way to its layer.
CARRIERS = frozenset(
    {"Cast", "CastLike", "Concat", "Expand", "Flatten", "Gather", "Identity", "Reshape"}
    | {"Resize", "Slice", "Split", "Squeeze", "Tile", "Transpose", "Unsqueeze"}
)


def _looks_learned(tensor: TensorProto) -> bool:
    """False for scalars (GELU, attention scale) and for masks, which repeat one or two values."""
    values = numpy_helper.to_array(tensor).astype(np.float32)
    return bool(np.isfinite(values).all()) and values.size > 1 and len(np.unique(values)) >= min(values.size, 3)


class _Uses:
    """Follows each stored float tensor, in one pass over the nodes, to where it meets the samples."""

    def __init__(self, graph: Graph) -> None:
        self.stored = graph.stored
        self.carried = {name: {name} for name, tensor in graph.stored.items() if tensor.data_type in FLOAT_TYPES}
        self.from_samples = set(graph.inputs)
        self.after_layer: set[str] = set()  # what comes before the first layer is preprocessing
        self.product_width: dict[str, int] = {}  # of the outputs of MatMul layers
        self.as_weight: set[str] = set()
        self.as_constant: set[str] = set()
        for node in graph.nodes:
            if node.op in READS_SHAPE:
                continue
            if self.from_samples.isdisjoint(node.inputs):
                self._carry(node)
            else:
                self._meet_samples(node)

    def _carry(self, node: Node) -> None:
        for slot, name in enumerate(node.inputs):
            sources = self.carried.get(name, set())
            if node.op not in CARRIERS or (slot > 0 and node.op in TAKES_SETTINGS):
                self.as_constant |= sources
            elif slot == 0 or node.op == "Concat":
                for output in node.outputs:
                    self.carried.setdefault(output, set()).update(sources)

    def _meet_samples(self, node: Node) -> None:
        self.from_samples.update(node.outputs)
        if not self.after_layer.isdisjoint(node.inputs):
            self.after_layer.update(node.outputs)
        for slot, name in enumerate(node.inputs):
            for source in self.carried.get(name, ()):
                if not self._takes_weight(node, slot, self.stored[source]):
                    self.as_constant.add(source)
                    continue
                self.as_weight.add(source)
                self.after_layer.update(node.outputs)
                if node.op == "MatMul" and self.stored[source].dims:
                    self.product_width[node.outputs[0]] = self.stored[source].dims[-1]

    def _takes_weight(self, node: Node, slot: int, tensor: TensorProto) -> bool:
        if node.op in LAYER_SLOTS:
            return slot in LAYER_SLOTS[node.op]
        if node.op not in COMBINERS or self.after_layer.isdisjoint(node.inputs):
            return False
        size = math.prod(tensor.dims)
        is_bias = node.op == "Add" and any(self.product_width.get(name) == size for name in node.inputs)
        return (is_bias and len(tensor.dims) > 0) or _looks_learned(tensor)


def find_weights(graph: Graph) -> list[str]:
    """The stored tensors to train, in the file's order. One that also serves as a constant stays as it is."""
    uses = _Uses(graph)
    return [name for name in graph.stored if name in uses.as_weight and name not in uses.as_constant]
