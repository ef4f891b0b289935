"""Adam with steps relative to each tensor's size, and its schedule."""

import math
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from .tokens import TokenTable

BETA1, BETA2, EPSILON = 0.9, 0.99, 1e-8
WARM_UP_SHARE = 0.1
MAX_GRADIENT_NORM = 1.0
# Lets a tensor that starts at zero move. Biases often do, and are on the scale of activations.
LEAST_MATRIX_SCALE, LEAST_VECTOR_SCALE = 0.001, 0.01
CACHED_VALUES = 500_000


def schedule(step: int, steps: int) -> float:
    """The share of the learning rate at `step` (from 0): a linear warm-up, then a cosine towards 0."""
    warm_up = math.ceil(WARM_UP_SHARE * steps)
    if step < warm_up:
        return (step + 1) / warm_up
    return (1 + math.cos(math.pi * (step + 1 - warm_up) / (steps + 1 - warm_up))) / 2


def _scale(weight: Tensor) -> float:
    least = LEAST_MATRIX_SCALE if weight.squeeze().ndim > 1 else LEAST_VECTOR_SCALE
    return max(least, float(weight.detach().square().mean().sqrt()))


def sensitivity(logits: Tensor, weights: Sequence[Tensor]) -> float:
    """By what share of their spread a step can move the logits, for each unit of the rate.

    It is about 30 for four layers on digits, 100 for ResNet-20 and 600 for ResNet-18, so no one rate suits them all.
    """
    spread = (logits - logits.mean(1 if logits.shape[1] > 1 else 0, keepdim=True)).norm()
    gradients = torch.autograd.grad(spread.log(), weights, materialize_grads=True)
    return sum(float(each.abs().sum()) * _scale(weight) for each, weight in zip(gradients, weights, strict=True))


def _parts(weights: Sequence[Tensor]) -> Iterator[slice]:
    """Adam passes over its tensors many times, so a CPU takes a few at once, which then stay in its cache."""
    start, values = 0, 0
    for end, weight in enumerate(weights, 1):
        values += weight.numel()
        if end == len(weights) or (weight.is_cpu and values >= CACHED_VALUES):
            yield slice(start, end)
            start, values = end, 0


class Optimiser:
    """Folding batch norm leaves layers of very unequal size, and no one absolute rate suits them all.

    Here each tensor's step is multiplied by its initial root mean square, so a rate of 0.01 moves any weight by up to
    about 1% of its tensor's typical value. `torch.optim.Adam` would need a group, and so a kernel launch, a tensor.
    """

    def __init__(self, weights: Sequence[Tensor], rate: float, steps: int, tokens: TokenTable | None = None) -> None:
        """The table of `tokens` is one of the `weights`, and takes steps of its own."""
        self._weights, self._tokens = list(weights), tokens
        self._layers = [weight for weight in weights if not tokens or weight is not tokens.weight]
        self._rate, self._steps = rate, steps
        self._scales = [_scale(weight) for weight in self._layers]
        self._scale_vector = torch.tensor(self._scales, device=weights[0].device)
        self._means = [torch.zeros_like(weight) for weight in self._layers]
        self._squares = [torch.zeros_like(weight) for weight in self._layers]

    def state(self) -> list[Tensor]:
        """Every tensor that a step changes. To restore them, copy into them."""
        own = (*self._weights, *self._means, *self._squares)
        return [tensor.detach() for tensor in own] + (self._tokens.state() if self._tokens else [])

    def step(self, step: int, loss: Tensor) -> bool:
        """Moves the weights down the loss. Returns False, and moves nothing, if it or its gradient is not finite."""
        table = [self._tokens.weight] if self._tokens else []
        found = torch.autograd.grad(loss, self._layers + table, materialize_grads=True)
        gradients = found[: len(self._layers)]
        norm = self._relative_norm(gradients) if gradients else 0.0
        if not math.isfinite(norm + loss.item()):
            return False
        clipping = MAX_GRADIENT_NORM / max(norm, MAX_GRADIENT_NORM)
        with torch.no_grad():
            for part in _parts(self._layers):
                self._update(step, part, torch._foreach_mul(gradients[part], clipping))
            if self._tokens:
                self._tokens.update(found[-1])
        return True

    def _relative_norm(self, gradients: tuple[Tensor, ...]) -> float:
        """Against relative changes of the weights, so that clipping is as blind to folding as the steps are."""
        return float((torch.stack(torch._foreach_norm(gradients)) * self._scale_vector).square().sum().sqrt())

    def _update(self, step: int, part: slice, gradients: tuple[Tensor, ...]) -> None:
        means, squares = self._means[part], self._squares[part]
        torch._foreach_lerp_(means, gradients, 1 - BETA1)
        torch._foreach_mul_(squares, BETA2)
        torch._foreach_addcmul_(squares, gradients, gradients, 1 - BETA2)
        spreads = torch._foreach_sqrt(squares)
        torch._foreach_add_(spreads, EPSILON)
        unbias = math.sqrt(1 - BETA2 ** (step + 1)) / (1 - BETA1 ** (step + 1))
        rate = self._rate * schedule(step, self._steps) * unbias
        torch._foreach_addcdiv_(self._layers[part], means, spreads, [-rate * scale for scale in self._scales[part]])
