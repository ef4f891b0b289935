"""A segmenter is a classifier of each pixel. The masks are in the frame of its input, and may be of any size."""

import math
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from ..errors import UserError
from ..job import Job
from ..model_file import ModelFile, graph_of, read_file
from ..network import KEEPS_VALUES, LEAST_PROBABILITY, Inputs
from ..node import Node
from ..objective import TEMPERATURE
from .task import Judged, TaskNetwork

# Neighbouring pixels say much the same, and all of a large output would cost more than the network itself.
MOST_SIDE = 128
IGNORED = 255


def _sampled(planes: Tensor, height: int, width: int) -> Tensor:
    """The pixels in the middles of a grid of this size."""
    for axis, count in ((-2, height), (-1, width)):
        middles = (2 * torch.arange(count, device=planes.device) + 1) * planes.shape[axis] // (2 * count)
        planes = planes.index_select(axis, middles)
    return planes


def _choice(file: ModelFile, output: str) -> Node | None:
    """The node that picks each pixel's class from the scores, in a graph that does that itself."""
    node = file.producers.get(output)
    while node and node.op in (*KEEPS_VALUES, "Resize", "Upsample"):
        node = file.producers.get(node.inputs[0])
    return node if node and node.op in ("ArgMax", "Greater", "GreaterOrEqual") else None


class Segmenter(TaskNetwork):
    truth = "masks"

    def __init__(self, job: Job, path: Path, inputs: Inputs) -> None:
        file = read_file(path, [job.output_name])
        choice = _choice(file, job.output_name)
        super().__init__(job, path, inputs, graph_of(file, [choice.inputs[0] if choice else job.output_name]))
        with torch.no_grad():
            scores = self._run({name: value[:1] for name, value in inputs.items()})[0]
        self._gives_probabilities = bool(scores.min() >= 0 and scores.max() <= 1)
        if choice and choice.op == "ArgMax":
            axes = [3 if choice.attributes.get("axis") in (-1, 3) else 1]
        else:
            axes = [axis for size in (job.classes, 1) for axis in (1, -1) if scores.shape[axis] == size]
        if scores.ndim != 4 or not axes:
            raise UserError(
                f"The trainer finds no planes of {job.classes} classes in scores of the shape {list(scores.shape)}. "
                "Export the model with its logits as the output."
            )
        self._class_axis = axes[0]

    def _by_sample(self, output: Tensor, count: int) -> Tensor:
        return output.reshape(count, -1, *output.shape[-2:]) if output.ndim > 2 else output.reshape(count, -1)

    def logits(self, inputs: Inputs, rows: Tensor | None = None) -> Tensor:
        """[batch, classes, height, width], at MOST_SIDE or less. A single plane z becomes (0, z)."""
        output, before_activation = self._run(inputs)
        scores = before_activation.reshape_as(output).movedim(self._class_axis, 1)
        scores = _sampled(scores, *(side // math.ceil(side / MOST_SIDE) for side in scores.shape[2:]))
        if self._gives_probabilities and not self._logits_name:
            scores = torch.cat([1 - scores, scores], 1) if scores.shape[1] == 1 else scores
            return scores.clamp_min(LEAST_PROBABILITY).log()
        return torch.cat([torch.zeros_like(scores), scores], 1) if scores.shape[1] == 1 else scores

    def judge(self, answers: Tensor, taught: Tensor, truths: Tensor) -> Judged:
        masks = _sampled(truths, *answers.shape[2:]).long().flatten(1)
        known, labels = (masks != IGNORED).float(), masks.masked_fill(masks == IGNORED, 0)
        if int(labels.max()) >= answers.shape[1]:
            raise UserError(f"A mask has the class {int(labels.max())}, but the model has {answers.shape[1]} classes.")
        answers, taught = answers.flatten(2), taught.flatten(2)
        entropies, clean_entropies = (
            -each.log_softmax(1).gather(1, labels[:, None])[:, 0] for each in (answers, taught)
        )
        soft, reference = ((each / TEMPERATURE).log_softmax(1) for each in (answers, taught))
        divergences = F.kl_div(soft, reference, reduction="none", log_target=True).sum(1)
        # The data calls a class without labels background, and the model must not unlearn it for that.
        is_labelled = ~torch.isin(taught.argmax(1), labels.new_tensor(self.job.unlabelled_classes))
        losses = is_labelled * entropies + self.job.distillation * TEMPERATURE**2 * divergences
        # Each class in a picture has an equal part in its score, as each has in the flip rate, however small it is.
        areas = known.new_zeros(answers.shape[:2]).scatter_add(1, labels, known)
        lost = torch.zeros_like(areas).scatter_add(1, labels, known * ((-clean_entropies).exp() - (-entropies).exp()))
        harm = (lost / areas.clamp_min(1)).clamp_min(0).sum(1) / (areas > 0).sum(1).clamp_min(1)
        return Judged((known * losses).sum(1) / known.sum(1).clamp_min(1), harm)
