"""Adam with steps relative to each tensor's size, its schedule, and the running average of the weights."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

BETA1, BETA2, EPSILON = 0.9, 0.99, 1e-8
WARM_UP_SHARE = 0.1
MAX_GRADIENT_NORM = 1.0
# Lets a tensor that starts at zero move. Biases often do, and are on the scale of activations.
LEAST_MATRIX_SCALE, LEAST_VECTOR_SCALE = 0.001, 0.01


def schedule(step: int, steps: int) -> float:
    """The share of the learning rate at `step` (from 0): a linear warm-up, then a cosine towards 0."""
    warm_up = math.ceil(WARM_UP_SHARE * steps)
    if step < warm_up:
        return (step + 1) / warm_up
    return (1 + math.cos(math.pi * (step + 1 - warm_up) / (steps + 1 - warm_up))) / 2


def _scale(weight: Tensor) -> float:
    least = LEAST_MATRIX_SCALE if weight.squeeze().ndim > 1 else LEAST_VECTOR_SCALE
    return max(least, float(weight.detach().square().mean().sqrt()))


class Optimiser:
    """Folding batch norm leaves layers of very unequal size, and no one absolute rate suits them all.

    Here each tensor's step is multiplied by its initial root mean square, so a rate of 0.01 moves any weight by up to
    about 1% of its tensor's typical value. `torch.optim.Adam` would need a group, and so a kernel launch, a tensor.
    """

    def __init__(self, weights: Sequence[Tensor], rate: float, steps: int, averaging: float) -> None:
        self._weights = list(weights)
        self._rate, self._steps, self._averaging = rate, steps, averaging
        self._scales = [_scale(weight) for weight in weights]
        self._scale_vector = torch.tensor(self._scales, device=weights[0].device)
        self._means = [torch.zeros_like(weight) for weight in weights]
        self._squares = [torch.zeros_like(weight) for weight in weights]
        self._averages = [weight.detach().clone() for weight in weights] if averaging else []

    def state(self) -> list[Tensor]:
        """Every tensor that a step changes. To restore them, copy into them."""
        return [tensor.detach() for tensor in (*self._weights, *self._means, *self._squares, *self._averages)]

    def result(self) -> list[Tensor]:
        return self._averages or self._weights

    def step(self, step: int, loss: Tensor) -> bool:
        """Moves the weights down the loss. Returns False, and moves nothing, if it or its gradient is not finite."""
        gradients = torch.autograd.grad(loss, self._weights, materialize_grads=True)
        # Measured against relative changes of the weights, so that clipping is as blind to folding as the steps are.
        norm = float((torch.stack(torch._foreach_norm(gradients)) * self._scale_vector).square().sum().sqrt())
        if not math.isfinite(norm + loss.item()):
            return False
        with torch.no_grad():
            self._update(step, torch._foreach_mul(gradients, MAX_GRADIENT_NORM / max(norm, MAX_GRADIENT_NORM)))
        return True

    def _update(self, step: int, gradients: tuple[Tensor, ...]) -> None:
        torch._foreach_lerp_(self._means, gradients, 1 - BETA1)
        torch._foreach_mul_(self._squares, BETA2)
        torch._foreach_addcmul_(self._squares, gradients, gradients, 1 - BETA2)
        spreads = torch._foreach_sqrt(self._squares)
        torch._foreach_add_(spreads, EPSILON)
        unbias = math.sqrt(1 - BETA2 ** (step + 1)) / (1 - BETA1 ** (step + 1))
        rate = self._rate * schedule(step, self._steps) * unbias
        torch._foreach_addcdiv_(self._weights, self._means, spreads, [-rate * scale for scale in self._scales])
        if self._averages:
            # A short memory at first, or a short run would return mostly the weights it began with.
            torch._foreach_lerp_(self._averages, self._weights, 1 - min(self._averaging, (step + 1) / (step + 10)))
