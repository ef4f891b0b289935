"""A detector learns to give, on its raw head, what the teacher gives for the clean picture. It needs no labels."""

from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from ..job import Job
from ..model_file import graph_of, read_file
from ..network import Inputs
from .detector_head import find_head, find_levels
from .task import Judged, TaskNetwork

# The logarithm of a score stays below this, so that its complement has one too.
SUREST = -1e-6
# Added to the weight of a picture's objects, so that one faint alarm in an empty picture does not rule its batch.
PRIOR_CELLS = 4.0
BOX_WEIGHT = 2.0
# Changes mostly lower scores. With equal weights a model answers by raising them all, and trades misses for alarms.
ALARM_WEIGHT = 2.0
LEAST_SPREAD = 0.1


def _channels(cells: Tensor, channels: list[int]) -> Tensor:
    return cells.index_select(1, torch.tensor(channels, device=cells.device))


class Detector(TaskNetwork):
    truth = None

    def __init__(self, job: Job, path: Path, inputs: Inputs) -> None:
        file = read_file(path, job.output_names)
        head, decoding = find_head(file, job.output_names)
        super().__init__(job, path, inputs, graph_of(file, head))
        self.levels = find_levels(file, head, decoding, inputs)

    def _by_sample(self, output: Tensor, count: int) -> Tensor:
        return output.reshape(count, *output.shape[-3:])

    def logits(self, inputs: Inputs, rows: Tensor | None = None) -> Tensor:
        """[batch, values, cells]: the logarithm of each class's score, then the values of the box."""
        head, tables = self._run(inputs), []
        for level in self.levels:
            planes = torch.cat([head[place] for place in level.planes], 1)
            cells = torch.unflatten(planes, 1, (level.anchors, -1)).transpose(1, 2).flatten(2)
            scores = F.logsigmoid(_channels(cells, level.classes))
            if level.objectness is not None:
                scores = scores + F.logsigmoid(cells[:, level.objectness, None])
            tables.append(torch.cat([scores.clamp_max(SUREST), _channels(cells, level.boxes)], 1))
        return torch.cat(tables, 2)

    def judge(self, answers: Tensor, taught: Tensor, truths: Tensor) -> Judged:
        """Nearly all scores are background, so each counts by how near the model or the teacher is to reporting it."""
        classes = len(self.levels[0].classes)
        log_scores, log_taught = answers[:, :classes], taught[:, :classes]
        scores, clean = log_scores.detach().exp(), log_taught.exp()
        weights = (torch.maximum(scores, clean) / self.job.confidence).clamp_max(1).square()
        weights = torch.where(scores > clean, ALARM_WEIGHT * weights, weights)
        log_rest, log_clean_rest = ((-each.expm1()).log() for each in (log_scores, log_taught))
        divergences = clean * (log_taught - log_scores) + (1 - clean) * (log_clean_rest - log_rest)
        # A box matters where the teacher sees an object. Its values are offsets, logarithms or logits of any spread.
        objects = (clean.amax(1) / self.job.confidence).clamp_max(1).square()
        spread = taught[:, classes:].std(2, correction=0, keepdim=True).clamp_min(LEAST_SPREAD)
        shifts = F.huber_loss(answers[:, classes:] / spread, taught[:, classes:] / spread, reduction="none").mean(1)
        total = (weights * divergences).sum((1, 2)) + BOX_WEIGHT * (objects * shifts).sum(1)

        # From 0 at half the confidence to 1 at one and a half times it: a flip rate over cells, with a soft threshold.
        found, found_clean = ((each / self.job.confidence - 0.5).clamp(0, 1) for each in (scores, clean))
        harm = (found - found_clean).abs().sum((1, 2)) / torch.maximum(found, found_clean).sum((1, 2)).clamp_min(1)
        return Judged(total / (objects.sum(1) + PRIOR_CELLS), harm)
