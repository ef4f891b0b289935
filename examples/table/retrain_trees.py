"""A trainer command for scikit-learn models. docs/reference/trainer.md has the contract.

Trees cannot be nudged by gradients, so it collects a round's clean and changed rows and fits the pipeline anew.
"""

import json
import math
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import pandas as pd
from fit_trees import export, fit
from sklearn.metrics import log_loss

EXIT_USER_ERROR, EXIT_STOPPED = 2, 75
STEPS_PER_REPORT = 20


def emit(event: str, **fields: object) -> None:
    print(json.dumps({"event": event, **fields}), flush=True)


def read_frame() -> dict[str, Any]:
    line = sys.stdin.buffer.readline()
    if not line.endswith(b"\n"):
        sys.exit(EXIT_STOPPED)
    arrays = {}
    for entry in json.loads(line)["arrays"]:
        if entry["dtype"] == "str":
            arrays[entry["name"]] = np.array(entry["values"], dtype=object).reshape(entry["shape"])
            continue
        size = math.prod(entry["shape"]) * np.dtype(entry["dtype"]).itemsize
        data = sys.stdin.buffer.read(size)
        if len(data) < size:
            sys.exit(EXIT_STOPPED)
        arrays[entry["name"]] = np.frombuffer(data, entry["dtype"]).reshape(entry["shape"])
    return arrays


def rows_of(frames: list[dict[str, Any]], inputs: list[str]) -> tuple[Any, Any]:
    """Every clean row and every changed one, with its label."""
    columns: dict[str, list[Any]] = {name: [] for name in inputs}
    labels = []
    for frame in frames:
        labels.append(frame["labels"])
        for name in inputs:
            columns[name].append(frame[f"clean/{name}"].ravel())
        if f"changed/{inputs[0]}" in frame:
            views, count = frame[f"changed/{inputs[0]}"].shape[:2]
            labels.append(np.tile(frame["labels"][:count], views))
            for name in inputs:
                columns[name].append(frame[f"changed/{name}"].ravel())
    return pd.DataFrame({name: np.concatenate(parts) for name, parts in columns.items()}), np.concatenate(labels)


def classes_of(model: onnx.ModelProto) -> Any:
    """The classes in output order, which the new model has to keep."""
    for attribute in (attribute for node in model.graph.node for attribute in node.attribute):
        if attribute.name.startswith("classlabels_"):
            return np.array([name.decode() for name in attribute.strings] or list(attribute.ints))
    return None


def main() -> None:
    job = json.loads(Path(sys.argv[-1]).read_text())
    model = onnx.load(job["model"])
    inputs, classes = [value.name for value in model.graph.input], classes_of(model)
    probe = read_frame()
    if classes is None or any(probe[f"clean/{name}"].shape[1:] != (1,) for name in inputs):
        emit("error", message="This trainer takes skl2onnx classifiers with one input a column. Adapt it to yours.")
        sys.exit(EXIT_USER_ERROR)
    # It keeps no checkpoint: after a stop, the round starts again from its first batch.
    emit("ready", step=0, device="cpu", precision="fp32")
    if job["task"] == "check":
        emit("done", step=0, loss=0, forwardSamples=0)
        return

    frames = []
    for step in range(1, job["steps"] + 1):
        frames.append(read_frame())
        if step % STEPS_PER_REPORT == 0:
            emit("progress", step=step)
    table, labels = rows_of(frames, inputs)
    if len(np.unique(labels)) < len(classes):
        emit("error", message="A class has no row in this round. Add rows to data.train, or raise epochsPerRound.")
        sys.exit(EXIT_USER_ERROR)
    pipeline = fit(table, classes[labels], job["seed"])
    draft = Path(f"{job['output']}.{os.getpid()}.tmp")
    draft.write_bytes(export(pipeline, table))
    draft.replace(job["output"])
    emit("done", step=job["steps"], loss=log_loss(labels, pipeline.predict_proba(table)), forwardSamples=0)


if __name__ == "__main__":
    main()
