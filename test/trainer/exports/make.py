"""Writes the tiny models in this folder: random weights in the graphs that stock exporters make.

pip install transformers optimum-onnx onnxscript torch_geometric skl2onnx pandas
python test/trainer/exports/make.py [PART_OF_A_NAME]
"""

import functools
import gzip
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import torch

SIZES = {"vocab_size": 24, "max_position_embeddings": 20, "num_labels": 2, "initializer_range": 0.3}
ENCODER = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 12}
FAMILIES = {
    "bert": ENCODER,
    "roberta": ENCODER,
    "distilbert": {"dim": 8, "n_layers": 1, "n_heads": 2, "hidden_dim": 12},
}


def as_if_trained(model):
    """An exporter merges equal tensors, such as the gains of fresh layers."""
    with torch.no_grad():
        for weight in model.parameters():
            weight += torch.randn_like(weight) / 20
    return model.eval()


def export_module(model, inputs, axes, path, opset, dynamo):
    shapes = {name: dict.fromkeys(own, torch.export.Dim.DYNAMIC) for name, own in axes.items()}
    free = {"dynamic_shapes": shapes} if dynamo else {"dynamic_axes": {**axes, "y": {0: "rows"}}}
    names = {"input_names": list(inputs), "output_names": ["y"]}
    torch.onnx.export(model, (), path, kwargs=inputs, opset_version=opset, dynamo=dynamo, **names, **free)


def transformer(family, path, opset=None, dynamo=False):
    import transformers

    config = transformers.AutoConfig.for_model(family, **SIZES, **FAMILIES[family])
    model = as_if_trained(transformers.AutoModelForSequenceClassification.from_config(config))
    if opset is None:
        from optimum.exporters.onnx import onnx_export_from_model

        onnx_export_from_model(model, path.parent, task="text-classification")
        return
    inputs = {"input_ids": torch.randint(2, 24, (3, 7)), "attention_mask": torch.ones(3, 7, dtype=torch.int64)}
    inputs["attention_mask"][0, -2:] = 0
    if family == "bert":
        inputs["token_type_ids"] = torch.zeros(3, 7, dtype=torch.int64)
    export_module(model, inputs, {name: {0: "batch", 1: "tokens"} for name in inputs}, path, opset, dynamo)


def graph_network(kind, path):
    import torch_geometric.nn

    settings = {"heads": 2} if kind == "GAT" else {}
    model = as_if_trained(getattr(torch_geometric.nn, kind)(4, 8, num_layers=2, out_channels=2, **settings))
    inputs = {"x": torch.randn(9, 4), "edge_index": torch.randint(9, (2, 14))}
    export_module(model, inputs, {"x": {0: "nodes"}, "edge_index": {1: "edges"}}, path, 18, False)


def pipeline(path):
    import pandas as pd
    from skl2onnx import to_onnx
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    random = np.random.default_rng(0)
    rows = pd.DataFrame({"height": random.normal(170, 9, 60).astype(np.float32), "floor": random.integers(3, size=60)})
    rows["colour"] = random.choice(["red", "grün", "blue"], 60).astype(object)
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), ["height"]),
        (OneHotEncoder(handle_unknown="ignore"), ["floor"]),
        (OneHotEncoder(handle_unknown="ignore"), ["colour"]),
    )
    model = make_pipeline(columns, MLPClassifier([8], max_iter=2, random_state=0)).fit(rows, np.arange(60) % 2)
    onnx.save(to_onnx(model, rows[:1], target_opset={"": 18, "ai.onnx.ml": 3}), path)


EXPORTS = {
    **{f"{family}-optimum": functools.partial(transformer, family) for family in FAMILIES},
    **{f"{family}-torchscript": functools.partial(transformer, family, opset=14) for family in FAMILIES},
    **{f"{family}-dynamo": functools.partial(transformer, family, opset=18, dynamo=True) for family in FAMILIES},
    "bert-dynamo-23": functools.partial(transformer, "bert", opset=23, dynamo=True),
    **{f"geometric-{kind.lower()}": functools.partial(graph_network, kind) for kind in ("GCN", "GAT", "GraphSAGE")},
    "sklearn-mlp": pipeline,
}

for name, export in EXPORTS.items():
    if "".join(sys.argv[1:]) not in name:
        continue
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as folder:
        export(Path(folder) / "model.onnx")
        model = onnx.load(Path(folder) / "model.onnx")
    # Exporters note the source lines, with their paths, behind each node and value.
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    Path(__file__).with_name(f"{name}.onnx.gz").write_bytes(gzip.compress(model.SerializeToString(), mtime=0))
