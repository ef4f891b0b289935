"""The loss of one batch: which views train, and what they are held to."""

from collections.abc import Iterable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from .batch import Batch, RowBatch
from .errors import UserError
from .features import FeatureNetwork, feature_distances
from .fragility import fragility_loss
from .job import Job
from .network import Network
from .piat import BOUNDARY_LOSSES

# A model is all but sure of the samples that it was trained on; what else it knows shows only when they are softened.
TEMPERATURE = 5.0


class BatchLoss(NamedTuple):
    loss: Tensor
    forward_samples: int  # the passes that choosing the views took
    lost_confidence: Tensor  # [K, C]: the label's probability when clean, less that under each view


def _divergence(reference: Tensor, logits: Tensor) -> Tensor:
    """The mean of KL(reference || logits). Only `logits` gets a gradient."""
    return F.kl_div(logits.log_softmax(1), reference.detach().log_softmax(1), reduction="batchmean", log_target=True)


def _cross_entropies(logits: Tensor, labels: Tensor, batch: Batch) -> Tensor:
    if batch.largest_label >= logits.shape[1]:
        raise UserError(
            f"The training data has the label {batch.largest_label}, but the model has {logits.shape[1]} classes. "
            "Train on data with the model's classes."
        )
    return F.cross_entropy(logits, labels, reduction="none")


@torch.no_grad()
def _taught(teacher: Network, batch: Batch) -> Tensor:
    """The teacher's logits, with the label's and the largest swapped, so that its mistakes are not passed on."""
    logits = batch.clean_logits(teacher)
    pair = torch.stack([batch.labels, logits.argmax(1)], 1)
    return logits.scatter(1, pair, logits.gather(1, pair.flip(1)))


def ridge(job: Job, network: Network) -> Tensor | float:
    return job.ridge / 2 * sum(each.square().sum() for each in network.weights.values() if each.ndim > 1)


def batch_loss(job: Job, network: Network, teacher: Network | None, batch: Batch) -> BatchLoss:
    count, kept = batch.changed_samples, min(batch.views, job.keep_views)
    view_losses: list[Tensor] = []
    chosen: Tensor | None = None

    def hardest(views: Iterable[Tensor]) -> Tensor:
        nonlocal chosen
        view_losses.extend(_cross_entropies(logits, batch.labels[:count], batch) for logits in views)
        chosen = torch.stack(view_losses).argsort(dim=0, descending=True, stable=True)[:kept]
        return chosen

    boundary = BOUNDARY_LOSSES.get(job.loss) if kept else None
    first_clean = 0 if boundary else count
    choose = hardest if batch.views > kept else None
    logits = batch.trained_logits(network, choose, first_clean) if kept else batch.clean_logits(network)
    samples = torch.arange(len(batch.labels), device=batch.labels.device)
    sources = torch.cat([samples[:count].repeat(kept), samples[first_clean:]])  # the sample behind each trained row
    view_rows = kept * count
    views, clean = logits[:view_rows], logits[view_rows:]

    losses = _cross_entropies(logits, batch.labels[sources], batch)
    if boundary:
        moved = boundary(clean[:count].repeat(kept, 1), views).mean()
        loss = job.natural_share * losses[view_rows:].mean() + (1 - job.natural_share) * moved
    else:
        loss = fragility_loss(losses) if job.loss == "fragility" else losses.mean()
    if job.ridge:
        loss = loss + ridge(job, network)
    # Without a teacher's pass the clean confidence is unknown, and counts as 1.
    confidence = torch.ones(count, device=losses.device)
    if teacher and job.distillation:
        taught = _taught(teacher, batch)
        confidence = torch.exp(-_cross_entropies(taught, batch.labels, batch)[:count])
        # The square of the temperature gives this term's gradient the scale of the cross-entropy's.
        loss = loss + job.distillation * TEMPERATURE**2 * _divergence(
            taught[sources] / TEMPERATURE, logits / TEMPERATURE
        )
        if isinstance(network, FeatureNetwork) and isinstance(teacher, FeatureNetwork) and isinstance(batch, RowBatch):
            distances = feature_distances(network.features, teacher.features, sources)
            loss = loss + job.feature_distillation * (distances * batch.rows_in_place(chosen, first_clean)).mean()
    by_view = torch.stack(view_losses) if choose else losses[:view_rows].reshape(kept, count)
    return BatchLoss(loss, batch.views * count if choose else 0, confidence - torch.exp(-by_view.detach()))
