"""A frame's arrays on the device, and how a model's outputs become the logits of its samples and their views."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import torch
from torch import Tensor

from .network import Inputs, Network

# From the logits of each view, [C, classes], to the views that train, [kept, C].
Chooser = Callable[[Iterable[Tensor]], Tensor]

# The score of the empty places of a short list. It has no share of a softmax, and unlike -inf it makes no NaN.
NO_CANDIDATE = -1e4


@dataclass(frozen=True)
class Batch(ABC):
    """B samples, and K changed views of each of the first C."""

    labels: Tensor  # [B]
    largest_label: int
    views: int  # K
    changed_samples: int  # C, or 0 without views
    clean: Inputs

    @abstractmethod
    def clean_logits(self, network: Network) -> Tensor:
        """[B, classes]"""

    @abstractmethod
    def trained_logits(self, network: Network, choose: Chooser | None, first_clean: int) -> Tensor:
        """The kept views, one after another, then the clean samples from `first_clean` on. None keeps every view."""


def _kept(views: Tensor, chosen: Tensor | None) -> Tensor:
    """[K, C, ...] to [kept * C, ...]."""
    return (views if chosen is None else views[chosen, torch.arange(views.shape[1], device=views.device)]).flatten(0, 1)


def _kept_logits(views: list[Tensor], choose: Chooser | None) -> Tensor:
    return _kept(torch.stack(views), choose(view.detach() for view in views) if choose else None)


@dataclass(frozen=True)
class RowBatch(Batch):
    """A sample is a row of every input: images, texts, table rows."""

    changed: Inputs  # [K, C, ...]
    in_place: Tensor  # [K, C], bool: the view has neither moved nor covered any part of its sample

    def rows_in_place(self, chosen: Tensor | None, first_clean: int) -> Tensor:
        """For each row of `trained_logits`, whether all its parts are where the clean sample has them."""
        return torch.cat([_kept(self.in_place, chosen), self.in_place.new_ones(len(self.labels) - first_clean)])

    def clean_logits(self, network: Network) -> Tensor:
        return network.logits(self.clean)

    def trained_logits(self, network: Network, choose: Chooser | None, first_clean: int) -> Tensor:
        with torch.no_grad():
            # A pass for each view keeps memory within that of a training step, however many views there are.
            each = ({name: value[view] for name, value in self.changed.items()} for view in range(self.views))
            chosen = choose(map(network.logits, each)) if choose else None
        kept = {name: _kept(value, chosen) for name, value in self.changed.items()}
        clean = {name: value[first_clean:] for name, value in self.clean.items()}
        if first_clean == len(self.labels):
            return network.logits(kept)
        if any(kept[name].shape[1:] != value.shape[1:] for name, value in clean.items()):
            return torch.cat([network.logits(kept), network.logits(clean)])
        return network.logits({name: torch.cat([kept[name], value]) for name, value in clean.items()})


@dataclass(frozen=True)
class View:
    inputs: Inputs
    rows: Tensor


@dataclass(frozen=True)
class OutputRowBatch(Batch):
    """A sample is a given row of the output, as a node of a graph is. Each view is a pass of its own."""

    rows: Tensor  # [B]
    changed: list[View]  # their rows are rows of their own output

    def clean_logits(self, network: Network) -> Tensor:
        return network.logits(self.clean, self.rows)

    def trained_logits(self, network: Network, choose: Chooser | None, first_clean: int) -> Tensor:
        views = _kept_logits([network.logits(view.inputs, view.rows) for view in self.changed], choose)
        return (
            views if first_clean == len(self.labels) else torch.cat([views, self.clean_logits(network)[first_clean:]])
        )


@dataclass(frozen=True)
class ListBatch(Batch):
    """A sample is a list of rows with one score each, as a query's candidates are. Its classes are its places."""

    filled: Tensor  # [B, longest list], bool
    changed: list[View]  # only the rows that differ; their rows are the clean ones that they replace

    def _as_lists(self, scores: Tensor) -> Tensor:
        return scores.new_full(self.filled.shape, NO_CANDIDATE).masked_scatter(self.filled, scores)

    def clean_logits(self, network: Network) -> Tensor:
        return self._as_lists(network.relevance(self.clean))

    def trained_logits(self, network: Network, choose: Chooser | None, first_clean: int) -> Tensor:
        clean = network.relevance(self.clean)
        attacked = (clean.index_copy(0, view.rows, network.relevance(view.inputs)) for view in self.changed)
        views = _kept_logits([self._as_lists(scores)[: self.changed_samples] for scores in attacked], choose)
        return torch.cat([views, self._as_lists(clean)[first_clean:]])


@dataclass(frozen=True)
class TruthBatch:
    """A sample is a row of every input, and its truth is no class: numbers, labels, a mask, or nothing at all."""

    views: int  # K
    changed_samples: int  # C, or 0 without views
    clean: Inputs  # [B, ...]
    changed: Inputs  # [K, C, ...]
    truths: Tensor  # [B, ...]
    changed_truths: Tensor  # [K, C, ...]
    moved: Inputs  # [M, ...]: clean samples, moved as a view has moved them and not changed otherwise
    moved_views: Tensor  # [M]: the view of each, as k * C + c
