"""A regressor's errors count in tolerances, so that no setting depends on the units of its output."""

import torch
import torch.nn.functional as F
from torch import Tensor

from ..errors import UserError
from ..network import Inputs
from .task import Judged, TaskNetwork

# An error that has grown by so many tolerances has the highest score.
WORST_GROWTH = 2.0
# From about so many tolerances on, an error counts by its logarithm.
WILD_ERROR = 4.0


def _log_huber(errors: Tensor) -> Tensor:
    """A fault such as a wrong unit can put an answer a thousand tolerances off. Without the logarithm it would rule."""
    return WILD_ERROR * (F.huber_loss(errors, torch.zeros_like(errors), reduction="none") / WILD_ERROR).log1p()


class Regressor(TaskNetwork):
    truth = "targets"

    def logits(self, inputs: Inputs, rows: Tensor | None = None) -> Tensor:
        """[batch, 1]"""
        return self.output(inputs)

    def judge(self, answers: Tensor, taught: Tensor, truths: Tensor) -> Judged:
        """A truth is a value and its tolerance."""
        if answers.shape[1:] != (1,) or truths.shape[1:] != (2,):
            raise UserError(
                "A regressor gives one number a sample, and targets is [B, 2]. See docs/reference/trainer.md."
            )
        errors, clean_errors = ((each[:, 0] - truths[:, 0]) / truths[:, 1] for each in (answers, taught))
        to_truth, to_teacher = _log_huber(errors), _log_huber(errors - clean_errors)
        return Judged(to_truth + self.job.distillation * to_teacher, (errors.abs() - clean_errors.abs()) / WORST_GROWTH)
