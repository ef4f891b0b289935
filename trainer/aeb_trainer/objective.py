"""The loss of one batch: which views train, and what they are held to."""

import torch
import torch.nn.functional as F
from torch import Tensor

from .batch import Batch
from .errors import UserError
from .fragility import fragility_loss
from .job import Job
from .network import Inputs, Network

# A model is all but sure of the samples that it was trained on; what else it knows shows only when they are softened.
TEMPERATURE = 5.0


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
def _hardest_views(network: Network, batch: Batch, keep: int) -> Inputs:
    """[keep, C, ...]: the views of each sample on which the current weights do worst."""
    views, count = next(iter(batch.changed.values())).shape[:2]
    # A pass for each view keeps memory within that of a training step, however many views there are.
    passes = (network.logits({name: value[view] for name, value in batch.changed.items()}) for view in range(views))
    losses = torch.stack([_cross_entropies(logits, batch.labels[:count], batch) for logits in passes])
    hardest = losses.argsort(dim=0, descending=True, stable=True)[:keep]
    samples = torch.arange(count, device=hardest.device)
    return {name: value[hardest, samples] for name, value in batch.changed.items()}


def batch_loss(job: Job, network: Network, teacher: Network | None, batch: Batch) -> tuple[Tensor, int]:
    """The loss, and the number of forward-only sample passes that choosing the views took."""
    inputs = batch.clean
    sources = torch.arange(len(batch.labels), device=batch.labels.device)  # the sample behind each trained row
    view_rows = forward_samples = 0
    if batch.changed:
        kept = batch.changed
        views, count = next(iter(kept.values())).shape[:2]
        if views > job.keep_views:
            kept, forward_samples, views = _hardest_views(network, batch, job.keep_views), views * count, job.keep_views
        view_rows = views * count
        first_clean = 0 if job.consistency else count
        inputs = {name: torch.cat([kept[name].flatten(0, 1), clean[first_clean:]]) for name, clean in inputs.items()}
        sources = torch.cat([sources[:count].repeat(views), sources[first_clean:]])

    logits = network.logits(inputs)
    losses = _cross_entropies(logits, batch.labels[sources], batch)
    loss = fragility_loss(losses) if job.loss == "fragility" else losses.mean()
    if job.consistency and view_rows:
        loss = loss + job.consistency * _divergence(logits[view_rows:][sources[:view_rows]], logits[:view_rows])
    if teacher and job.distillation:
        with torch.no_grad():
            taught = teacher.logits(batch.clean)[sources]
        # The square of the temperature gives this term's gradient the scale of the cross-entropy's.
        loss = loss + job.distillation * TEMPERATURE**2 * _divergence(taught / TEMPERATURE, logits / TEMPERATURE)
    return loss, forward_samples
