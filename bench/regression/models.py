"""The models of `npm run bench -- regression`, as skl2onnx exports them, and scikit-learn's own figures for them.

python models.py DATA_FOLDER OUT
"""

import json
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from skl2onnx import to_onnx
from sklearn import metrics
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

TARGET = "median_house_value"
EMOTIONS = 6


def export(model: Any, rows: Any, path: Path) -> None:
    path.write_bytes(
        to_onnx(model, rows[:1].astype(np.float32), target_opset={"": 17, "ai.onnx.ml": 3}).SerializeToString()
    )


def housing(data: Path, out: Path) -> dict[str, float]:
    table = pd.read_csv(data / "regression/california_housing.csv")
    is_test = table.index % 5 == 0
    table[is_test].to_csv(out / "housing-test.csv", index=False)
    table[~is_test].to_csv(out / "housing-train.csv", index=False)
    rows, values = table.drop(columns=[TARGET, "ocean_proximity"]).to_numpy(), table[TARGET].to_numpy()

    linear = make_pipeline(SimpleImputer(strategy="median"), LinearRegression()).fit(rows[~is_test], values[~is_test])
    export(linear, rows, out / "linear.onnx")

    # It learns on standardised values, and its last layer then takes their scale back.
    network = MLPRegressor(hidden_layer_sizes=(64, 64), max_iter=30, random_state=0)
    mlp = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), network)
    mean, sd = values[~is_test].mean(), values[~is_test].std()
    mlp.fit(rows[~is_test], (values[~is_test] - mean) / sd)
    network.coefs_[-1] *= sd
    network.intercepts_[-1] = network.intercepts_[-1] * sd + mean
    export(mlp, rows, out / "mlp.onnx")

    truth, predicted = values[is_test], linear.predict(rows[is_test])
    return {
        "rmse": metrics.root_mean_squared_error(truth, predicted),
        "mae": metrics.mean_absolute_error(truth, predicted),
        "r2": metrics.r2_score(truth, predicted),
    }


def emotions(data: Path, out: Path) -> dict[str, float]:
    train, test = (pd.read_csv(data / f"multilabel/emotions_{part}.csv").to_numpy() for part in ("train", "test"))
    for name, wrapper in {"multi-output": MultiOutputClassifier, "one-vs-rest": OneVsRestClassifier}.items():
        model = make_pipeline(StandardScaler(), wrapper(LogisticRegression(max_iter=1000)))
        model.fit(train[:, :-EMOTIONS], train[:, -EMOTIONS:].astype(int))
        export(model, train[:, :-EMOTIONS], out / f"{name}.onnx")
    truth, scores = test[:, -EMOTIONS:].astype(int), model.predict_proba(test[:, :-EMOTIONS])
    predicted = scores >= 0.5
    return {
        "microF1": metrics.f1_score(truth, predicted, average="micro"),
        "macroF1": metrics.f1_score(truth, predicted, average="macro"),
        "hammingLoss": metrics.hamming_loss(truth, predicted),
        "exactMatch": metrics.accuracy_score(truth, predicted),
        "macroAp": metrics.average_precision_score(truth, scores),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    data, out = map(Path, sys.argv[1:3])
    (out / "figures.json").write_text(json.dumps({"housing": housing(data, out), "emotions": emotions(data, out)}))
