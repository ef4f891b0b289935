"""Checks an exported collection with other people's programs.

    pip install pillow onnxruntime scikit-image datasets mlcroissant
    python bench/export_check.py DIR MODEL.onnx

Pillow and ONNX Runtime score every saved image again, scikit-image measures its fidelity, Hugging Face `datasets`
opens the folder, and `mlcroissant` validates croissant.json and reads its records. Exits 1 on any difference.
"""

import argparse
import csv
import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from PIL import Image
from skimage.metrics import structural_similarity

FIDELITY_TOLERANCE = 1e-4

Pixels = NDArray[np.uint8]
Row = dict[str, str]


def read_pixels(path: Path) -> Pixels:
    """Height, width, channels."""
    with Image.open(path) as image:
        return np.atleast_3d(np.asarray(image))


def fit(pixels: Pixels, view: dict[str, Any]) -> Pixels:
    """The model's own resize and centre crop. A view without a working size holds cropped pictures."""
    height, width, channels = pixels.shape
    crop = (view["height"], view["width"])
    if "working" not in view or ((height, width) == crop and not view.get("resizeAll")):
        return pixels
    size = view["resize"]
    if size == "none":
        size = [height, width]
    elif isinstance(size, int):
        size = [size * side // min(height, width) for side in (height, width)]
    image = Image.fromarray(pixels[..., 0] if channels == 1 else pixels)
    image = image.resize((size[1], size[0]), Image.Resampling[view["interpolation"].upper()])
    spare = [(side - kept) / 2 for side, kept in zip(size, crop, strict=True)]
    top, left = (int(each) if each < 0 or "cropRounding" in view else round(each) for each in spare)
    return np.atleast_3d(np.asarray(image.crop((left, top, left + crop[1], top + crop[0]))))


class Model:
    def __init__(self, path: Path, collection: dict[str, Any]) -> None:
        self.session = onnxruntime.InferenceSession(str(path), providers=["CPUExecutionProvider"])
        self.view = collection["preprocessing"]["view"]
        self.encoding = collection["preprocessing"]["encoding"]
        self.output = collection["model"]["output"]
        self.scores = collection["model"]["scores"]

    def predict(self, pixels: Pixels) -> int:
        encoding = self.encoding
        pixels = fit(pixels, self.view)
        ordered = pixels[..., ::-1] if encoding["channelOrder"] == "bgr" else pixels
        mean, std = (np.asarray(encoding[key], np.float32) for key in ("mean", "std"))
        values = ((ordered * float(encoding["scale"])).astype(np.float32) - mean) / std
        if "int" in encoding["type"]:
            values = np.round(values)
        planes = values.transpose(2, 0, 1)
        sample = {"nchw": planes, "nhwc": values, "nhw": planes[0], "flat": planes.ravel()}[encoding["layout"]]
        stated = self.session.get_inputs()[0].shape
        batch = stated[0] if stated and isinstance(stated[0], int) and stated[0] > 0 else 1
        feed = np.repeat(sample[None], batch, axis=0).astype(encoding["type"])
        row = self.session.run([self.output], {encoding["input"]: feed})[0].reshape(batch, -1)[0]
        if self.scores.startswith("binary"):
            return int(row[0] > (0 if self.scores == "binary-logit" else 0.5))
        return int(np.argmax(row))


def check_images(folder: Path, collection: dict[str, Any], rows: list[Row], model: Model) -> list[str]:
    originals = {str(original["sourceIndex"]): original for original in collection["originals"]}
    clean = {index: model.predict(read_pixels(folder / original["file"])) for index, original in originals.items()}
    right = sum(clean[index] == original["label"] for index, original in originals.items())
    flips = {challenge["id"]: 0 for challenge in collection["challenges"]}
    gates = {each["id"]: each.get("minFidelity", collection["minFidelity"]) for each in collection["challenges"]}
    problems = []
    largest_gap = 0.0
    for row in rows:
        name, index, label = row["file_name"], row["source_index"], int(row["label"])
        pixels = read_pixels(folder / name)
        moved = folder / "references" / Path(name).relative_to("changed")
        reference = read_pixels(moved if moved.exists() else folder / originals[index]["file"])
        fidelity = max(0.0, structural_similarity(reference, pixels, channel_axis=2, data_range=255))
        prediction = model.predict(pixels)
        flips[row["challenge"]] += clean[index] == label != prediction
        gap = abs(fidelity - float(row["fidelity"]))
        largest_gap = max(largest_gap, gap)
        gate = gates[row["challenge"]]
        if gap > FIDELITY_TOLERANCE or (gate is not None and fidelity < gate - FIDELITY_TOLERANCE):
            problems.append(f"{name}: fidelity {fidelity}, recorded as {row['fidelity']}")
        if (clean[index], prediction) != (int(row["clean_prediction"]), int(row["prediction"])):
            problems.append(f"{name}: predicted {clean[index]} when clean and {prediction} when changed")
    for challenge in collection["challenges"]:
        if flips[challenge["id"]] / right != challenge["flipRate"]:
            problems.append(f"{challenge['id']}: {flips[challenge['id']]} of {right} flip, not {challenge['flipRate']}")
    print(f"Scored {len(rows)} changed images and {len(clean)} originals; fidelity is within {largest_gap:.1e}.")
    return problems


def check_datasets(folder: Path, rows: list[Row]) -> list[str]:
    os.environ["HF_HUB_OFFLINE"] = "1"
    import datasets

    datasets.disable_progress_bars()
    with tempfile.TemporaryDirectory() as cache:
        splits = datasets.load_dataset("imagefolder", data_dir=str(folder), cache_dir=cache)
        print(f"datasets {datasets.__version__} opened {splits.num_rows}.")
        if list(splits.num_rows.values()) != [len(rows)]:
            return [f"datasets: expected one split of {len(rows)} rows"]
        return [
            f"datasets: {row['file_name']} differs"
            for row, loaded in zip(rows, next(iter(splits.values())), strict=True)
            if any(str(loaded[key]) != row[key] for key in ("label", "challenge", "source_index", "prediction"))
            or not np.array_equal(np.atleast_3d(loaded["image"]), read_pixels(folder / row["file_name"]))
        ]


def check_croissant(folder: Path, rows: list[Row]) -> list[str]:
    import mlcroissant

    records = list(mlcroissant.Dataset(jsonld=folder / "croissant.json").records("samples"))
    print(f"mlcroissant validated croissant.json and read {len(records)} records.")
    found = [(record["samples/file_name"].decode(), record["samples/prediction"]) for record in records]
    return [] if found == [(row["file_name"], int(row["prediction"])) for row in rows] else ["croissant: other records"]


def main() -> int:
    parser = argparse.ArgumentParser(description="Check an exported collection with other programs.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("model", type=Path)
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    collection = json.loads((folder / "collection.json").read_text(encoding="utf-8"))
    with (folder / "metadata.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    problems = [
        *check_images(folder, collection, rows, Model(arguments.model, collection)),
        *check_datasets(folder, rows),
        *check_croissant(folder, rows),
    ]
    print("\n".join([*problems[:20], f"{len(problems)} differences."]))
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
