"""What `npm run bench -- tables DATA findings` holds aeb against. It uses pandas and ONNX Runtime alone.

python table_findings.py plain|plant|overlap DATA_FOLDER OUT
"""

import json
import re
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from fit_trees import export, fit
from table_models import OTHER_CLASS, read_adult

# Each holds 4 to 5.5% of the rows. With each, the share of its training labels that are turned round.
PLANTED = [
    ("occupation == 'Sales' and age >= 38", 1.0),
    ("education == 'Some-college' and hours_per_week > 41", 0.8),
    ("workclass == 'Private' and relationship == 'Unmarried' and age < 40", 0.7),
    ("sex == 'Female' and education == 'Bachelors'", 0.6),
    ("age >= 45 and age < 54 and education == 'HS-grad'", 0.5),
]


def incidents(column: Any) -> list[Any]:
    """Broken forms of one column, as a user would script them."""
    shuffled = column.sample(frac=1, random_state=0).to_numpy()
    if column.dtype.kind not in "fi":
        return ["", "unknown", column.mode()[0], column.str.upper(), shuffled]
    scaled = [np.round(column * 10.0**power) for power in (-3, -2, -1, 1, 2, 3)]
    spread = column.std()
    return [np.nan, 0, column.median(), shuffled, column.clip(column.mean() - spread, column.mean() + spread), *scaled]


def harm_by_column(model: bytes, table: Any, labels: Any) -> dict[str, float]:
    session = onnxruntime.InferenceSession(model)
    numbers = set(table.select_dtypes("number").columns)

    def is_right(rows: Any) -> Any:
        feeds = {name: rows[[name]].to_numpy(np.float32 if name in numbers else object) for name in rows.columns}
        return np.array(session.run(["output_label"], feeds)[0]) == labels.to_numpy()

    clean = is_right(table)
    return {
        name: max(float(1 - is_right(table.assign(**{name: cells}))[clean].mean()) for cells in incidents(table[name]))
        for name in table.columns
    }


def plain(data: Path, out: Path) -> None:
    table, labels = read_adult(data / "adult.data.gz")
    (out / "plain.onnx").write_bytes(export(fit(table, labels.to_numpy(dtype=str)), table))


def plant(data: Path, out: Path) -> None:
    plain(data, out)
    harm = harm_by_column((out / "plain.onnx").read_bytes(), *read_adult(data / "adult.test.gz"))
    (out / "harm.json").write_text(json.dumps(harm))
    table, labels = read_adult(data / "adult.data.gz")
    for seed, (rule, share) in enumerate(PLANTED):
        is_turned = table.eval(rule) & (np.random.default_rng(seed).random(len(table)) < share)
        wrong = labels.mask(is_turned, labels.map(OTHER_CLASS))
        (out / f"planted-{seed}.onnx").write_bytes(export(fit(table, wrong.to_numpy(dtype=str)), table))


def rows_under(description: str, table: Any) -> Any:
    """The rows that a rule of aeb's selects."""
    selected = np.ones(len(table), dtype=bool)
    for clause in description.split(" and "):
        name, is_category, value = clause.partition(" = ")
        if is_category:
            selected &= table[name.replace("-", "_")] == value
        else:
            selected &= table.eval(re.sub(r"(?<=[a-z])-", "_", clause).replace("≥", ">=").replace("≤", "<="))
    return selected


def overlap(data: Path, out: Path) -> None:
    table, _ = read_adult(data / "adult.test.gz")
    figures = []
    for (rule, _share), found in zip(PLANTED, json.loads((out / "found.json").read_text()), strict=True):
        planted = table.eval(rule)
        slices = [rows_under(description, table) for description in found]
        shared = [float((planted & rows).sum() / (planted | rows).sum()) for rows in slices]
        figures.append({"rule": rule, "share": float(planted.mean()), "overlap": max(shared, default=0)})
    (out / "overlap.json").write_text(json.dumps(figures))


if __name__ == "__main__":
    {"plain": plain, "plant": plant, "overlap": overlap}[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]))
