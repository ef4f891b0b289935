"""Checkpoints that survive kill -9, and an earlier attempt that is still writing to the same folder."""

import dataclasses
import hashlib
import os
import pickle
import sys
import uuid
from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch import Tensor

from .errors import UserError
from .job import TASK_LOSSES, Job
from .model_file import Graph

FORMAT_VERSION = 2


@dataclass
class Progress:
    precision: str
    step: int = 0  # the number of steps done, and so the next one's index
    loss: float = 0.0  # smoothed over the last steps
    forward_samples: int = 0
    # The worker's own, from the last frame. With the latest steps' scores, it gives the recipes of the next ones.
    population: str | None = None
    recent_scores: list[list[list[float]]] = field(default_factory=list)


def _fingerprint(job: Job, graph: Graph) -> str:
    """Covers what shapes the result. Paths and hardware are left out: they may differ between attempts."""
    settings = (job.steps, job.seed, job.output_name, job.scores, job.learning_rate, job.loss)
    terms = (job.natural_share, 0.0, job.distillation, 0.0, job.keep_views)  # as stored checkpoints are named
    digest = hashlib.sha256(repr((settings, terms)).encode())
    if job.token_rate:
        digest.update(repr((job.token_rate, job.trains)).encode())
    if job.loss in TASK_LOSSES:
        task = (job.output_names, job.classes, job.unlabelled_classes, job.confidence)
        digest.update(repr(task).encode())
    for tensor in graph.stored.values():
        digest.update(tensor.SerializeToString())
    return digest.hexdigest()[:16]


class Checkpoints:
    """One file a checkpoint, FINGERPRINT-STEP.pt. A writer removes only earlier steps, so the newest always stays."""

    def __init__(self, job: Job, graph: Graph) -> None:
        self._folder = job.checkpoint_folder
        self._prefix = _fingerprint(job, graph)
        self._folder.mkdir(parents=True, exist_ok=True)

    def _files(self, ending: str) -> list[Path]:
        return sorted(self._folder.glob(f"{self._prefix}-*{ending}"))

    def save(self, progress: Progress, tensors: list[Tensor]) -> None:
        name = f"{self._prefix}-{progress.step:012}"
        draft = self._folder / f"{name}.{uuid.uuid4().hex}.tmp"
        saved = {"formatVersion": FORMAT_VERSION, "progress": dataclasses.asdict(progress), "tensors": tensors}
        try:
            with draft.open("wb") as file:
                torch.save(saved, file)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self._folder / f"{name}.pt")
        except FileNotFoundError:
            return  # an attempt that is further on has removed the draft, or the whole folder
        finally:
            draft.unlink(missing_ok=True)
        for path in self._files(""):
            if path.name < name:
                path.unlink(missing_ok=True)

    def load(self) -> tuple[Progress, list[Tensor]] | None:
        while paths := self._files(".pt"):
            try:
                saved = torch.load(paths[-1], map_location="cpu", weights_only=True)
                if (version := saved["formatVersion"]) > FORMAT_VERSION:
                    raise UserError(
                        f"The checkpoint {paths[-1]} has format version {version}, and this aeb reads up to "
                        f"{FORMAT_VERSION}. Upgrade aeb."
                    )
                return Progress(**saved["progress"]), saved["tensors"]
            except FileNotFoundError:
                pass  # another attempt has just replaced it with a later one
            except (RuntimeError, EOFError, KeyError, OSError, pickle.UnpicklingError) as error:
                print(f"Dropping the damaged checkpoint {paths[-1]}: {error}", file=sys.stderr)
            paths[-1].unlink(missing_ok=True)
        return None
