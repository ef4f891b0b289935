"""The Fragility Index (KL form) as a training loss: confident errors weigh more than in a plain mean."""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

TARGET_FACTOR = 1.1
BISECTIONS = 40


def fragility_index(losses: NDArray[np.float64], target: float) -> float:
    """The least k with k * log(mean(exp(losses / k))) <= target. The left side falls from the maximum to the mean."""
    largest = float(losses.max())
    if largest <= target:
        return 0.0
    if not losses.mean() < target:
        return math.inf

    def meets_target(k: float) -> bool:
        return largest + k * math.log1p(np.expm1((losses - largest) / k).mean()) <= target

    low, high = 0.0, largest - target
    while not meets_target(high):
        low, high = high, 2 * high
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        low, high = (low, middle) if meets_target(middle) else (middle, high)
    return high


def fragility_loss(losses: Tensor, target: float | None = None) -> Tensor:
    """A loss whose gradient points along the index's: each sample weighs softmax(losses / k).

    The default target is 1.1 times the batch's own mean. A fixed one is out of reach for a hard batch (k is infinite)
    and puts all the weight on one sample of an easy batch (k is near 0).
    """
    values = losses.detach().cpu().double().numpy()
    k = fragility_index(values, TARGET_FACTOR * float(values.mean()) if target is None else target)
    if not 0 < k < math.inf:
        return losses.mean()
    weights = torch.softmax(torch.from_numpy(values / k), 0)
    return (weights.to(losses.dtype).to(losses.device) * losses).sum()
