"""Checks a frame's arrays against the contract, and makes a probe or a batch of them."""

import itertools
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from .batch import Batch, ListBatch, OutputRowBatch, RowBatch, TruthBatch, View
from .channel import Frame
from .errors import UserError
from .network import Inputs, count_samples
from .node import from_array


@dataclass(frozen=True)
class Probe:
    inputs: Inputs
    expected: Tensor  # ONNX Runtime's output, for all the samples or for the first
    unbatched: bool  # the inputs are one whole, such as a graph, and have no row for each sample


class _Arrays:
    def __init__(self, frame: Frame, device: torch.device) -> None:
        self.frame, self.device = frame, device

    def malformed(self, problem: str) -> UserError:
        return UserError(f"The frame of step {self.frame.step} {problem}. See docs/reference/trainer.md.")

    def group(self, prefix: str, but: str = "") -> dict[str, Tensor]:
        return {
            name.removeprefix(prefix): from_array(array).to(self.device)
            for name, array in self.frame.arrays.items()
            if name.startswith(prefix) and name != prefix + but
        }

    def indices(self, name: str) -> Tensor:
        array = self.frame.arrays.get(name)
        if array is None or array.ndim != 1 or not array.size or array.dtype.kind not in "iu":
            raise self.malformed(f"needs the array {name}, a vector of whole numbers")
        if array.min() < 0:
            raise self.malformed(f"has a negative number in {name}")
        return from_array(array).long().to(self.device)

    def views(self, rows_name: str) -> list[View]:
        views: list[View] = []
        for prefix in (f"view/{number}/" for number in itertools.count()):
            if not any(name.startswith(prefix) for name in self.frame.arrays):
                break
            views.append(View(self.group(prefix, but=rows_name), self.indices(prefix + rows_name)))
        return views

    def refuse(self, prefix: str, layout: str) -> None:
        if any(name.startswith(prefix) for name in self.frame.arrays):
            raise self.malformed(f"has {prefix} arrays, which do not go with {layout}")


def _has_rows(inputs: Inputs, count: int) -> bool:
    return {value.shape[:1] for value in inputs.values()} == {(count,)}


def read_probe(frame: Frame, device: torch.device, output: str = "") -> Probe:
    arrays = _Arrays(frame, device)
    clean, unbatched = arrays.group("clean/"), "rows" in frame.arrays
    expected = frame.arrays.get("expected", frame.arrays.get(f"expected/{output}"))
    if not clean or expected is None:
        raise arrays.malformed("needs the arrays clean/INPUT and expected")
    lengths = {value.shape[:1] for value in clean.values()}
    if not unbatched and (len(lengths) > 1 or lengths & {(), (0,)}):
        raise arrays.malformed("needs a row of each clean/INPUT for each sample, or the array rows")
    return Probe(clean, from_array(expected).float().to(device), unbatched)


def _changed_rows(arrays: _Arrays, clean: Inputs, samples: int, but: str = "") -> tuple[int, int, Inputs]:
    """K, C and the changed inputs."""
    arrays.refuse("view/", "a row for each sample; send changed/INPUT")
    changed = {name: views for name, views in arrays.group("changed/", but).items() if views.numel()}
    if changed and (
        changed.keys() != clean.keys()
        or len({views.shape[:2] for views in changed.values()}) > 1
        or any(views.ndim != clean[name].ndim + 1 or views.shape[1] > samples for name, views in changed.items())
    ):
        raise arrays.malformed("needs changed/INPUT [K, C, ...] for every input, with C at most B")
    views, count = next(iter(changed.values())).shape[:2] if changed else (0, 0)
    return views, count, changed


def _row_batch(arrays: _Arrays, labels: Tensor, clean: Inputs) -> Batch:
    if not _has_rows(clean, len(labels)):
        raise arrays.malformed("needs the arrays labels [B] and clean/INPUT [B, ...]")
    views, count, changed = _changed_rows(arrays, clean, len(labels))
    in_place = from_array(arrays.frame.arrays.get("inPlace", np.zeros((views, count), bool))).bool()
    if in_place.shape != (views, count):
        raise arrays.malformed("needs inPlace [K, C], as changed/INPUT has them")
    return RowBatch(labels, int(labels.max()), views, count, clean, changed, in_place.to(arrays.device))


def _output_row_batch(arrays: _Arrays, labels: Tensor, clean: Inputs) -> Batch:
    arrays.refuse("changed/", "rows; send view/K/INPUT")
    rows = arrays.indices("rows")
    views = [View({**clean, **view.inputs}, view.rows) for view in arrays.views("rows")]
    count = len(views[0].rows) if views else 0
    if len(rows) != len(labels) or count > len(labels) or any(len(view.rows) != count for view in views):
        raise arrays.malformed("needs rows [B], and view/K/rows [C] with C at most B")
    return OutputRowBatch(labels, int(labels.max()), len(views), count, clean, rows, views)


def _list_batch(arrays: _Arrays, labels: Tensor, clean: Inputs) -> Batch:
    arrays.refuse("changed/", "lists; send view/K/INPUT")
    lengths, views = arrays.indices("lists"), arrays.views("replaces")
    total = int(lengths.sum())
    if len(lengths) != len(labels) or not _has_rows(clean, total) or bool((labels >= lengths).any()):
        raise arrays.malformed("needs lists [B] that add up to the rows of clean/INPUT, and a label within each list")
    for view in views:
        if not _has_rows(view.inputs, len(set(view.rows.tolist()))) or not _has_rows(view.inputs, len(view.rows)):
            raise arrays.malformed("needs view/K/replaces [M] without repeats, and view/K/INPUT [M, ...]")
    last_replaced = max((int(view.rows.max()) for view in views), default=-1)
    if last_replaced >= total:
        raise arrays.malformed(f"replaces row {last_replaced} of {total}")
    count = int((lengths.cumsum(0) - lengths <= last_replaced).sum())
    filled = torch.arange(int(lengths.max()), device=lengths.device) < lengths[:, None]
    return ListBatch(labels, int(labels.max()), len(views), count, clean, filled, views)


def read_batch(frame: Frame, device: torch.device) -> Batch:
    arrays = _Arrays(frame, device)
    read = _list_batch if "lists" in frame.arrays else _output_row_batch if "rows" in frame.arrays else _row_batch
    return read(arrays, arrays.indices("labels"), arrays.group("clean/"))


def read_truth_batch(frame: Frame, device: torch.device, truth: str | None) -> TruthBatch:
    """`truth` names the array of the truths, in a task that has any."""
    arrays = _Arrays(frame, device)
    clean = arrays.group("clean/")
    if not clean or not _has_rows(clean, samples := count_samples(clean)):
        raise arrays.malformed("needs the arrays clean/INPUT [B, ...]")
    views, count, changed = _changed_rows(arrays, clean, samples, but=truth or "")
    given = {
        name: from_array(frame.arrays[name]).to(device) for name in (truth, f"changed/{truth}") if name in frame.arrays
    }
    truths = given.get(truth) if truth else torch.zeros(samples, 0, device=device)
    if truths is None or truths.shape[:1] != (samples,):
        raise arrays.malformed(f"needs the array {truth} [B, ...]")
    unmoved = truths[:count].expand(views, count, *truths.shape[1:])
    changed_truths = given.get(f"changed/{truth}", unmoved)
    if changed_truths.shape != unmoved.shape:
        raise arrays.malformed(f"needs changed/{truth} [K, C, ...] in the shape of {truth}")
    moved = arrays.group("moved/")
    places = arrays.indices("movedViews") if moved else torch.zeros(0, dtype=torch.long, device=device)
    if moved and (moved.keys() != clean.keys() or not _has_rows(moved, len(places)) or places.max() >= views * count):
        raise arrays.malformed("needs moved/INPUT [M, ...] for every input, and movedViews [M] below K * C")
    return TruthBatch(views, count, clean, changed, truths, changed_truths, moved, places)
