"""Trains the table example's model: boosted trees behind a one-hot encoder, exported as skl2onnx does by default.

python fit_trees.py TRAIN.jsonl MODEL.onnx. Each line has a row's columns, and its class under "label".
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import pandas as pd
from skl2onnx import convert_sklearn
from skl2onnx.common.data_types import FloatTensorType, StringTensorType
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder


def in_single_precision(table: Any) -> Any:
    return table.astype(dict.fromkeys(table.select_dtypes("number").columns, np.float32))


def fit(table: Any, labels: Any, seed: int = 0) -> Any:
    """A fitted pipeline. Put your own here, and retrain_trees.py hardens that."""
    numbers = list(table.select_dtypes("number").columns)
    texts = [name for name in table.columns if name not in numbers]
    parts = [
        ("numbers", SimpleImputer(strategy="median"), numbers),
        ("texts", OneHotEncoder(handle_unknown="ignore", sparse_output=False), texts),
    ]
    trees = GradientBoostingClassifier(
        n_estimators=40, learning_rate=0.25, max_depth=4, max_features=0.4, random_state=seed
    )
    # The ONNX file compares in single precision, so the trees learn their thresholds in it too.
    single = in_single_precision(table)
    return make_pipeline(ColumnTransformer([part for part in parts if part[2]]), trees).fit(single, labels)


def accept_type(graph: onnx.GraphProto, value: onnx.ValueInfoProto, kind: Any) -> None:
    """Lets a float input take numbers of another type, which skl2onnx's imputer refuses."""
    single = f"{value.name}_as_float"
    for node in graph.node:
        node.input[:] = [single if name == value.name else name for name in node.input]
    graph.node.insert(0, onnx.helper.make_node("Cast", [value.name], [single], to=onnx.TensorProto.FLOAT))
    value.type.tensor_type.elem_type = onnx.helper.np_dtype_to_tensor_dtype(kind)


def export(pipeline: Any, table: Any) -> bytes:
    """One input a column, of the column's type, and the probabilities in a ZipMap."""
    numbers = table.select_dtypes("number").columns
    inputs = [(name, (FloatTensorType if name in numbers else StringTensorType)([None, 1])) for name in table.columns]
    model = convert_sklearn(pipeline, "trees", inputs, target_opset={"": 17, "ai.onnx.ml": 3})
    for value, (name, kind) in zip(model.graph.input, table.dtypes.items(), strict=True):
        if name in numbers and kind != np.float32:
            accept_type(model.graph, value, kind)
    return bytes(model.SerializeToString())


def main() -> None:
    source, output = map(Path, sys.argv[1:])
    table = pd.DataFrame(map(json.loads, source.read_text(encoding="utf-8").splitlines()))
    labels = table.pop("label").astype(str)
    output.write_bytes(export(fit(table, labels.to_numpy(dtype=str)), in_single_precision(table)))


if __name__ == "__main__":
    main()
