"""The boundary losses of perturbation-invariant adversarial training (Liu et al., AAAI 2024).

Each takes the scores of lists, [lists, places], before and after an attack, and gives a loss for each list. None needs
a label.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from .batch import NO_CANDIDATE


def kl(clean: Tensor, attacked: Tensor) -> Tensor:
    """Pulls the two lists towards each other."""
    return (clean.softmax(1) * (clean.log_softmax(1) - attacked.log_softmax(1))).sum(1)


def list_net(clean: Tensor, attacked: Tensor) -> Tensor:
    """Pulls the attacked list towards the clean one. Its floor is the clean list's entropy."""
    return -(clean.detach().softmax(1) * attacked.log_softmax(1)).sum(1)


def list_mle(clean: Tensor, attacked: Tensor) -> Tensor:
    """Minus the log of the Plackett-Luce probability that the attacked scores give to the clean order."""
    ordered, order = clean.detach().sort(dim=1, descending=True, stable=True)
    worst_first = attacked.gather(1, order).flip(1)
    terms = worst_first.logcumsumexp(1) - worst_first
    return torch.where(ordered.flip(1) > NO_CANDIDATE, terms, 0).sum(1)


BOUNDARY_LOSSES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "piat-kl": kl,
    "piat-listnet": list_net,
    "piat-listmle": list_mle,
}
