"""The table of ONNX operators. Each is a function of its node and the node's input tensors."""

from . import arithmetic, layers, shapes
from .common import Operator

OPERATORS: dict[str, Operator] = {**arithmetic.OPERATORS, **layers.OPERATORS, **shapes.OPERATORS}

# Inputs after the first are settings (axes, sizes, bounds), read as Python numbers.
TAKES_SETTINGS = frozenset(
    {"Clip", "Dropout", "Expand", "Pad", "Reshape", "Resize", "Slice", "Split", "Squeeze", "Tile", "Unsqueeze"}
    | {op for op in OPERATORS if op.startswith("Reduce")}
)

# The result depends on the input's shape alone.
READS_SHAPE = frozenset({"Shape", "Size"})
