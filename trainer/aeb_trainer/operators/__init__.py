"""The table of ONNX operators. Each is a function of its node and the node's input tensors."""

from . import arithmetic, columns, indexing, layers, shapes
from .common import Operator

OPERATORS: dict[str, Operator] = {
    name: operator
    for group in (arithmetic, columns, indexing, layers, shapes)
    for name, operator in group.OPERATORS.items()
}

# Inputs after the first are settings (axes, sizes, bounds), read as Python numbers.
TAKES_SETTINGS = frozenset(
    {"Clip", "Dropout", "Expand", "Pad", "Reshape", "Resize", "Slice", "Split", "Squeeze", "Tile", "Unsqueeze"}
    | {"CumSum", "OneHot", "Trilu", "Upsample"}
    | {op for op in OPERATORS if op.startswith("Reduce")}
)

# The result depends on the input's shape alone.
READS_SHAPE = frozenset({"EyeLike", "Shape", "Size"})

# The result's shape depends on the input's values.
SHAPED_BY_VALUES = frozenset({"Compress", "ConstantOfShape", "NonZero", "Range"})
