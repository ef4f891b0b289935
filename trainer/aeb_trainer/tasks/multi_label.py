"""Each label is a question of its own, with a sigmoid."""

import torch
import torch.nn.functional as F
from torch import Tensor

from ..errors import UserError
from ..network import Inputs
from ..objective import TEMPERATURE
from .task import Judged, TaskNetwork

# float32 tells no probability nearer to 1 from 1 itself.
LEAST_DOUBT = 1e-7


def _entropies(logits: Tensor, probabilities: Tensor) -> Tensor:
    return F.binary_cross_entropy_with_logits(logits, probabilities, reduction="none")


class Labeller(TaskNetwork):
    truth = "targets"

    def logits(self, inputs: Inputs, rows: Tensor | None = None) -> Tensor:
        """[batch, labels]"""
        output, before_activation = self._run(inputs)
        return before_activation if self._gives_logits or self._logits_name else output.logit(LEAST_DOUBT)

    def judge(self, answers: Tensor, taught: Tensor, truths: Tensor) -> Judged:
        """A truth of -1 is a label of which the data says nothing. The teacher alone holds it in place."""
        if truths.shape != answers.shape:
            raise UserError(
                f"The model gives {answers.shape[1]} scores a sample, but the data has {truths[0].numel()}."
            )
        known, present = truths >= 0, (truths > 0).float()
        soft = taught / TEMPERATURE
        divergences = _entropies(answers / TEMPERATURE, soft.sigmoid()) - _entropies(soft, soft.sigmoid())
        weights = torch.where(known, self.job.distillation, max(self.job.distillation, 1.0))
        losses = known * _entropies(answers, present) + weights * TEMPERATURE**2 * divergences
        lost = known * ((taught.sigmoid() - answers.sigmoid()) * (2 * present - 1)).clamp_min(0)
        return Judged(losses.mean(1), lost.sum(1) / present.sum(1).clamp_min(1))
