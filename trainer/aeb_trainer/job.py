"""The job file: what to train, and how."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from .errors import UserError

FORMAT_VERSION = 1
LOSSES = ("cross-entropy", "fragility", "piat-kl", "piat-listnet", "piat-listmle")
# Of regression, multi-label, segmentation and detection. The others are losses of a softmax over a sample's scores.
TASK_LOSSES = ("log-huber", "binary-cross-entropy", "pixel-cross-entropy", "detection-head")


class Blend(NamedTuple):
    anchor: float  # the share of the way back to the teacher's weights
    output: Path


@dataclass(frozen=True)
class Job:
    task: str
    model: Path
    output: Path
    checkpoint_folder: Path
    checkpoint_seconds: float
    steps: int
    seed: int
    device: str
    precision: str
    threads: int  # 0 leaves the choice to PyTorch
    output_name: str
    output_names: list[str]  # all that the task reads
    scores: str
    learning_rate: float
    max_shift: float  # bounds the rate by the model's sensitivity; 0 leaves it as it is
    token_rate: float
    trains: str
    loss: str
    classes: int  # of a segmenter
    unlabelled_classes: list[int]  # those of them for which the data has no labels
    confidence: float  # the least score at which a detection counts
    natural_share: float
    ridge: float
    distillation: float
    feature_distillation: float
    teacher: Path
    anchor: float
    blends: list[Blend]
    keep_views: int
    score_lag: int  # 0 asks for no scores


class _Fields:
    """Typed access to the job's JSON fields."""

    def __init__(self, values: dict[str, Any]) -> None:
        self._values = values

    def _refuse(self, key: str, wanted: str) -> UserError:
        found = json.dumps(self._values[key]) if key in self._values else "missing"
        return UserError(f'The training job\'s "{key}" is {found}. Set it to {wanted}.')

    def text(self, key: str, *choices: str) -> str:
        value = self._values.get(key)
        if not isinstance(value, str) or (choices and value not in choices):
            raise self._refuse(key, " or ".join(map(json.dumps, choices)) or "a string")
        return value

    def texts(self, key: str) -> list[str]:
        value = self._values.get(key)
        if not isinstance(value, list) or not value or not all(isinstance(each, str) for each in value):
            raise self._refuse(key, "a list of strings")
        return value

    def integers(self, key: str) -> list[int]:
        value = self._values.get(key, [])
        if not isinstance(value, list) or not all(isinstance(each, int) for each in value):
            raise self._refuse(key, "a list of whole numbers")
        return value

    def sections(self, key: str) -> list["_Fields"]:
        value = self._values.get(key, [])
        if not isinstance(value, list) or not all(isinstance(each, dict) for each in value):
            raise self._refuse(key, "a list of objects")
        return [_Fields(each) for each in value]

    def number(self, key: str, below: float = math.inf) -> float:
        value = self._values.get(key)
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < below:
            raise self._refuse(key, "a number of at least 0" + (f" and below {below}" if below < math.inf else ""))
        return float(value)

    def share(self, key: str, default: float) -> float:
        value = self._values.get(key, default)
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
            raise self._refuse(key, "a number from 0 to 1")
        return float(value)

    def integer(self, key: str, least: int | None = None) -> int:
        value = self._values.get(key)
        if isinstance(value, bool) or not isinstance(value, int) or (least is not None and value < least):
            raise self._refuse(key, "a whole number" + ("" if least is None else f" of at least {least}"))
        return value


def read_job(path: Path) -> Job:
    try:
        values = json.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot read the training job {path} ({error}). Pass the path of a JSON file.") from error
    if not isinstance(values, dict) or values.get("formatVersion") != FORMAT_VERSION:
        raise UserError(f"{path} is no training job of format {FORMAT_VERSION}. Use the trainer of your aeb version.")
    fields = _Fields(values)
    loss = fields.text("loss", *LOSSES, *TASK_LOSSES)
    job = Job(
        task=fields.text("task", "check", "train"),
        model=Path(fields.text("model")),
        output=Path(fields.text("output")),
        checkpoint_folder=Path(fields.text("checkpointFolder")),
        checkpoint_seconds=fields.number("checkpointSeconds"),
        steps=fields.integer("steps", least=0),
        seed=fields.integer("seed"),
        device=fields.text("device", "auto", "cpu", "cuda", "mps"),
        precision=fields.text("precision", "auto", "fp32", "bf16"),
        threads=fields.integer("threads", least=0),
        output_name=fields.text("outputName"),
        output_names=fields.texts("outputNames") if "outputNames" in values else [fields.text("outputName")],
        scores=fields.text("scores", "logits", "probabilities", "binary-logit", "binary-probability"),
        learning_rate=fields.number("learningRate"),
        max_shift=fields.number("maxShift") if "maxShift" in values else 0,
        token_rate=fields.share("tokenRate", default=0),
        trains=fields.text("trains", "all", "tokens") if "trains" in values else "all",
        loss=loss,
        classes=fields.integer("classes", least=1) if loss == "pixel-cross-entropy" else 0,
        unlabelled_classes=fields.integers("unlabelledClasses"),
        confidence=fields.number("confidence", below=1) if loss == "detection-head" else 0,
        natural_share=fields.share("naturalShare", default=0.5),
        ridge=fields.share("ridge", default=0),
        distillation=fields.number("distillation"),
        feature_distillation=fields.number("featureDistillation") if "featureDistillation" in values else 0,
        teacher=Path(fields.text("model" if values.get("teacher") is None else "teacher")),
        anchor=fields.number("anchor", below=1),
        blends=[Blend(each.number("anchor", below=1), Path(each.text("output"))) for each in fields.sections("blends")],
        keep_views=fields.integer("keepViews", least=1),
        score_lag=fields.integer("scoreLag", least=0) if "scoreLag" in values else 0,
    )
    for output in (job.output, *(blend.output for blend in job.blends)):
        if job.task == "train" and output.resolve() in (job.model.resolve(), job.teacher.resolve()):
            raise UserError(f"The output {output} would overwrite a model that the job reads. Choose another path.")
    return job
