"""Traces a network to ONNX, and compares the two on inputs that the trace has not seen."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import onnxruntime
import torch
from torch import Tensor, nn

OPSET = 17
# Of an output's largest value. Rounding stays far below it, and a size that the trace has fixed lies far above.
TOLERANCE = 1e-3

Feeds = dict[str, Tensor]


class Refusal(Exception):  # noqa: N818
    """Why this model cannot be exported, for its user."""


@dataclass
class Original:
    # Takes the feeds' values in their order, and gives a tensor for each of `outputs`.
    network: nn.Module
    outputs: list[str]
    # The first is traced, and the others check the trace. The export is free in each axis in which they differ.
    batches: list[Feeds]


def cause_of(error: Exception) -> str:
    return " ".join(str(error).split())[:300].rstrip(".") or type(error).__name__


def free_axes(batches: list[Feeds], name: str) -> dict[int, str]:
    shapes = [batch[name].shape for batch in batches]
    labels = {2: ["batch", "tokens"], 3: ["batch", "height", "width"], 4: ["batch", "channels", "height", "width"]}
    return {axis: label for axis, label in enumerate(labels[len(shapes[0])]) if len({s[axis] for s in shapes}) > 1}


def difference(expected: list[Tensor], found: list[Tensor]) -> float:
    """The largest one, as a share of its output's largest value."""
    if [each.shape for each in expected] != [each.shape for each in found]:
        return float("inf")
    scales = [each.abs().max().clamp(min=1e-6) for each in expected]
    ours, theirs = ([each / scale for each, scale in zip(side, scales, strict=True)] for side in (expected, found))
    if len(ours) == 1:
        return float((ours[0] - theirs[0]).abs().max().nan_to_num(float("inf")))
    # A detector's queries are a set: RT-DETR sorts them by a score, so rounding may swap two.
    distances = torch.cdist(torch.cat(ours, -1), torch.cat(theirs, -1), p=float("inf"))
    is_finite = all(each.isfinite().all() for each in ours + theirs)
    return float(torch.maximum(distances.amin(1), distances.amin(2)).max()) if is_finite else float("inf")


def trace_and_compare(original: Original, batches: list[Feeds], path: Path, log: Callable[[str], None]) -> float:
    inputs = list(batches[0])
    axes = {name: free_axes(batches, name) for name in inputs}
    batch_axis = {0: "batch"} if 0 in axes[inputs[0]] else {}
    torch.onnx.export(
        original.network.eval(),
        tuple(batches[0].values()),
        str(path),
        input_names=inputs,
        output_names=original.outputs,
        dynamic_axes=axes | dict.fromkeys(original.outputs, batch_axis),
        opset_version=OPSET,
        dynamo=False,
    )
    log("Checking the export against the original...")
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    # The trace drops an input that the network never reads.
    used = [each.name for each in session.get_inputs()]
    largest = 0.0
    for batch in batches[1:]:
        found = session.run(original.outputs, {name: batch[name].numpy() for name in used})
        share = difference(list(original.network(*batch.values())), [torch.from_numpy(each) for each in found])
        if share > TOLERANCE:
            shape = list(batch[inputs[0]].shape)
            raise Refusal(f"on an input of shape {shape}, its outputs differ from the original's by {share:.1%}")
        largest = max(largest, share)
    return largest


@torch.no_grad()
def export_checked(original: Original, path: Path, log: Callable[[str], None]) -> float:
    """Gives the largest difference. A model whose trace holds only for one sample at a time gets a batch of one."""
    singles = [{name: value[-1:] for name, value in batch.items()} for batch in original.batches]
    try:
        return trace_and_compare(original, original.batches, path, log)
    except Exception as error:
        log(f"The export does not hold for batches ({cause_of(error)}). Trying one sample at a time...")
    try:
        return trace_and_compare(original, singles, path, log)
    except Exception as error:
        path.unlink(missing_ok=True)
        raise Refusal(
            f"no faithful ONNX graph came of it: {cause_of(error)}. Give it as a Python function, model.py:predict"
        ) from error
