"""The loss of one batch in a task whose truth is no class: which views train, and what they are held to."""

import torch
from torch import Tensor

from ..batch import TruthBatch
from ..job import Job
from ..network import Inputs, Network
from ..objective import BatchLoss, ridge
from .task import TaskNetwork


def _rows(inputs: Inputs, rows: Tensor | slice | int) -> Inputs:
    return {name: value[rows] for name, value in inputs.items()}


@torch.no_grad()
def _taught(teacher: Network, batch: TruthBatch) -> tuple[Tensor, Tensor, int]:
    """The teacher's answers, their row for each view and then for each unchanged sample, and its passes beyond B."""
    samples, count = len(batch.truths), batch.changed_samples
    own = torch.arange(samples, device=batch.truths.device)
    sources = torch.cat([own[:count].repeat(batch.views), own[count:]])
    sources[batch.moved_views] = samples + torch.arange(len(batch.moved_views), device=own.device)
    needed, rows = torch.unique(sources, return_inverse=True)
    inputs = batch.clean
    if batch.moved:
        inputs = {name: torch.cat([value, batch.moved[name]]) for name, value in batch.clean.items()}
    answers = torch.cat([teacher.logits(_rows(inputs, some)) for some in needed.split(samples)])
    return answers, rows, max(0, len(needed) - samples)


def task_loss(job: Job, network: TaskNetwork, teacher: Network, batch: TruthBatch) -> BatchLoss:
    views, count, kept = batch.views, batch.changed_samples, min(batch.views, job.keep_views)
    taught, rows, passes = _taught(teacher, batch)
    view_rows, clean_rows = rows[: views * count].reshape(views, count), rows[views * count :]
    samples = torch.arange(count, device=rows.device)
    chosen, harm = torch.arange(views, device=rows.device)[:, None].expand(views, count), None
    if views > kept:
        with torch.no_grad():
            # A pass for each view keeps memory within that of a training step, however many views there are.
            tried = [
                network.judge(network.logits(_rows(batch.changed, view)), taught[view_rows[view]], truths)
                for view, truths in enumerate(batch.changed_truths)
            ]
        chosen = torch.stack([each.losses for each in tried]).argsort(dim=0, descending=True, stable=True)[:kept]
        harm, passes = torch.stack([each.harm for each in tried]), passes + views * count

    def of_kept(by_view: Tensor) -> Tensor:
        return by_view[chosen, samples].flatten(0, 1)

    changed = {name: of_kept(value) for name, value in batch.changed.items()}
    clean = _rows(batch.clean, slice(count, None))
    parts = [part for part, size in ((changed, kept), (clean, len(clean_rows))) if size]
    # Texts are padded to the longest of their own array, so the two may not fit into one pass.
    if len(parts) == 2 and all(changed[name].shape[1:] == value.shape[1:] for name, value in clean.items()):
        parts = [{name: torch.cat([changed[name], value]) for name, value in clean.items()}]
    judged = network.judge(
        torch.cat([network.logits(part) for part in parts]),
        taught[torch.cat([of_kept(view_rows), clean_rows])],
        torch.cat([of_kept(batch.changed_truths), batch.truths[count:]]),
    )
    harm = judged.harm[: kept * count].reshape(kept, count) if harm is None else harm
    loss = judged.losses.mean() + (ridge(job, network) if job.ridge else 0)
    return BatchLoss(loss, passes, harm.detach().clamp(0, 1))
