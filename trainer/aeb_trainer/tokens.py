"""Trains a text model's token embeddings row by row, and mainly the rows that changes bring in.

A misspelt word falls into rare pieces, which the model has hardly met and reads with a bias. Each is met a few times in
a round, so at the rate that suits the layers it would stay where it is.
"""

import torch
from torch import Tensor

from .batch import Batch, RowBatch, TruthBatch
from .network import Network
from .node import Node

_KEEPS_IDS = ("Cast", "Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze")
# One use of a token in a clean text holds it in place against this many in changes.
CLEAN_WEIGHT = 3
# A row starts as if it had met this many typical gradients, so that an easy sample moves it less than a hard one.
PRIOR_GRADIENTS = 4


class TokenTable:
    """Adagrad with one accumulator a row. A step is at most `rate` times a typical row's length."""

    def __init__(self, weight: Tensor, input_name: str, rate: float) -> None:
        self.weight = weight
        self._input_name = input_name
        self._longest_step = rate * float(weight.detach().norm(dim=1).mean())
        self._squares, self._brought, self._clean = (weight.new_zeros(len(weight)) for _ in range(3))

    def state(self) -> list[Tensor]:
        return [self._squares, self._brought, self._clean]

    def count(self, batch: Batch | TruthBatch) -> None:
        """Notes the tokens of the clean texts, and those that a view has and its clean text lacks."""
        if not isinstance(batch, RowBatch | TruthBatch) or not batch.views:
            return
        clean, views = (inputs[self._input_name].long() for inputs in (batch.clean, batch.changed))
        brought = [own[~torch.isin(own, text)] for own, text in zip(views.unbind(1), clean, strict=False)]
        for counts, ids in ((self._clean, clean.flatten()), (self._brought, torch.cat(brought))):
            counts.index_add_(0, ids % len(counts), counts.new_ones(len(ids)))

    def update(self, gradient: Tensor) -> None:
        if gradient.is_sparse:
            gradient = gradient.coalesce()
            rows, values = gradient.indices()[0], gradient.values()
        else:
            rows = gradient.any(1).nonzero()[:, 0]
            values = gradient[rows]
        brought = self._brought[rows]
        freedom = brought / (brought + CLEAN_WEIGHT * self._clean[rows]).clamp_min(1)
        self._squares[rows] += values.square().sum(1)
        typical = self._squares.sum() / (self._brought + self._clean).sum().clamp_min(1)
        spread = (self._squares[rows] + PRIOR_GRADIENTS * typical).sqrt().clamp_min(torch.finfo(values.dtype).tiny)
        self.weight.index_add_(0, rows, values / spread[:, None] * freedom[:, None], alpha=-self._longest_step)


def _lookups(network: Network) -> list[tuple[Node, str]]:
    """Each Gather that is the only user of a table and takes its rows straight from an input, with that input."""
    graph = network.graph
    source = {name: name for name in graph.inputs}
    found = []
    for node in graph.nodes:
        if node.op in _KEEPS_IDS and node.inputs[0] in source:
            source[node.outputs[0]] = source[node.inputs[0]]
        elif node.op == "Gather" and node.inputs[0] in network.weights and node.inputs[1] in source:
            is_table = network.weights[node.inputs[0]].ndim == 2 and node.attributes.get("axis", 0) == 0
            if is_table and sum(node.inputs[0] in other.inputs for other in graph.nodes) == 1:
                found.append((node, source[node.inputs[1]]))
    return found


def token_table(network: Network, rate: float) -> TokenTable | None:
    """The largest table that an input indexes."""
    lookups = _lookups(network) if rate else []
    if not lookups:
        return None
    node, input_name = max(lookups, key=lambda each: len(network.weights[each[0].inputs[0]]))
    # A dense gradient is as large as the table. Neither vmap nor MPS has sparse ones.
    node.attributes["sparse_gradient"] = network.fixed_batch is None and network.device.type != "mps"
    return TokenTable(network.weights[node.inputs[0]], input_name, rate)
