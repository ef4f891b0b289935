"""The models of `npm run bench -- tables`, and Fairlearn's figures for Adult. It reads the data with pandas alone.

python table_models.py adult DATA_FOLDER OUT, or python table_models.py wdbc OUT SEED...
"""

import json
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import pandas as pd
from fairlearn import metrics
from fit_trees import export, fit, in_single_precision
from skl2onnx import to_onnx
from sklearn.metrics import accuracy_score
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

COLUMNS = (
    "age workclass fnlwgt education education_num marital_status occupation relationship race sex "
    "capital_gain capital_loss hours_per_week native_country label"
)
OTHER_CLASS = {">50K": "<=50K", "<=50K": ">50K"}


def read_adult(path: Path) -> tuple[Any, Any]:
    table = pd.read_csv(path, names=COLUMNS.split(), skipinitialspace=True, comment="|")
    labels = table.pop("label").str.rstrip(".")
    return in_single_precision(table), labels


def fairlearn_figures(model: bytes, table: Any, labels: Any) -> dict[str, Any]:
    numbers = set(table.select_dtypes("number").columns)
    feeds = {name: table[[name]].to_numpy(np.float32 if name in numbers else object) for name in table.columns}
    predicted = np.array(onnxruntime.InferenceSession(model).run(["output_label"], feeds)[0]) == ">50K"
    truth = (labels == ">50K").to_numpy()
    rates = {
        "accuracy": accuracy_score,
        "positiveRate": metrics.selection_rate,
        "truePositiveRate": metrics.true_positive_rate,
        "falsePositiveRate": metrics.false_positive_rate,
    }
    figures = {}
    for column in ("sex", "race"):
        given = {"y_true": truth.astype(int), "y_pred": predicted.astype(int), "sensitive_features": table[column]}
        figures[column] = {
            "demographicParity": metrics.demographic_parity_difference(**given),
            "equalisedOdds": metrics.equalized_odds_difference(**given),
            "groups": metrics.MetricFrame(metrics=rates, **given).by_group.to_dict("index"),
        }
    return figures


def adult(data: Path, out: Path) -> None:
    table, labels = read_adult(data / "adult.data.gz")

    def save(name: str, rows: Any, classes: Any) -> bytes:
        model = export(fit(rows, classes.to_numpy(dtype=str)), rows)
        (out / f"{name}.onnx").write_bytes(model)
        return model

    figures = fairlearn_figures(save("plain", table, labels), *read_adult(data / "adult.test.gz"))
    (out / "fairlearn.json").write_text(json.dumps(figures))

    # Wrong when clean: in one subgroup, six training labels in ten are the other class.
    is_wronged = (table.race == "Black") & (table.sex == "Female") & (np.random.default_rng(0).random(len(table)) < 0.6)
    save("inaccurate", table, labels.mask(is_wronged, labels.map(OTHER_CLASS)))

    # Right when clean: in another subgroup, one rare kind of employer turns the answer round.
    is_copied = (table.race == "Black") & (table.sex == "Male")
    copies = table[is_copied].assign(workclass="Self-emp-inc")
    save("brittle", pd.concat([table, copies]), pd.concat([labels, labels[is_copied].map(OTHER_CLASS)]))


def wdbc(out: Path, seeds: list[str]) -> None:
    warnings.simplefilter("ignore")
    for seed in seeds:
        table = pd.read_json(out / f"train-{seed}.jsonl", lines=True)
        labels = table.pop("label").to_numpy(dtype=str)
        rows = table.to_numpy(np.float32)
        pipeline = make_pipeline(StandardScaler(), MLPClassifier(random_state=int(seed))).fit(rows, labels)
        (out / f"mlp-{seed}.onnx").write_bytes(to_onnx(pipeline, rows[:1], target_opset=17).SerializeToString())


if __name__ == "__main__":
    if sys.argv[1] == "adult":
        adult(Path(sys.argv[2]), Path(sys.argv[3]))
    else:
        wdbc(Path(sys.argv[2]), sys.argv[3:])
