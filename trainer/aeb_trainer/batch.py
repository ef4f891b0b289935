"""A frame's arrays as tensors on the device."""

from dataclasses import dataclass

import torch
from torch import Tensor

from .channel import Frame
from .errors import UserError
from .network import Inputs
from .node import from_array


@dataclass(frozen=True)
class Batch:
    labels: Tensor  # [B]
    clean: Inputs  # [B, ...]
    changed: Inputs  # [K, C, ...]: K views of each of the first C samples. Empty without views.
    largest_label: int


def _malformed(frame: Frame, problem: str) -> UserError:
    return UserError(f"The frame of step {frame.step} {problem}. See the contract in docs/trainer.md.")


def _group(frame: Frame, prefix: str, device: torch.device) -> dict[str, Tensor]:
    return {
        name.removeprefix(prefix): from_array(array).to(device)
        for name, array in frame.arrays.items()
        if name.startswith(prefix) and array.size and array.ndim
    }


def read_probe(frame: Frame, device: torch.device) -> tuple[Inputs, Tensor]:
    """The probe's inputs, and ONNX Runtime's output for them."""
    clean = _group(frame, "clean/", device)
    if not clean or "expected" not in frame.arrays:
        raise _malformed(frame, "needs the arrays clean/INPUT and expected")
    return clean, from_array(frame.arrays["expected"]).float().to(device)


def read_batch(frame: Frame, device: torch.device) -> Batch:
    clean, changed = _group(frame, "clean/", device), _group(frame, "changed/", device)
    labels = frame.arrays.get("labels")
    if labels is None or labels.ndim != 1 or {len(value) for value in clean.values()} != {len(labels)}:
        raise _malformed(frame, "needs the arrays labels [B] and clean/INPUT [B, ...]")
    if labels.min() < 0:
        raise _malformed(frame, "has a negative label")
    if changed and (
        changed.keys() != clean.keys()
        or len({views.shape[:2] for views in changed.values()}) > 1
        or any(views.shape[2:] != clean[name].shape[1:] for name, views in changed.items())
        or any(views.ndim < 2 or views.shape[1] > len(labels) for views in changed.values())
    ):
        raise _malformed(frame, "needs changed/INPUT [K, C, ...] for every input, with C at most B")
    return Batch(from_array(labels).long().to(device), clean, changed, int(labels.max()))
