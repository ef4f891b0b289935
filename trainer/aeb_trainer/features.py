"""Feature distillation: on few samples, a teacher's last feature map says far more of what it knows than its logits."""

import dataclasses

import torch
from torch import Tensor

from .network import Inputs, Network
from .operators import READS_SHAPE

LEAST_VARIANCE = 1e-8


class FeatureNetwork(Network):
    """Keeps one inner tensor of its latest pass in `features`, [batch, values], as a forward hook would."""

    features: Tensor

    def __init__(self, network: Network, scores: str, name: str) -> None:
        graph = dataclasses.replace(network.graph, outputs=[*network.graph.outputs, name])
        super().__init__(graph, scores, network.device)

    def _run(self, inputs: Inputs) -> list[Tensor]:
        outputs = super()._run(inputs)
        self.features = outputs.pop(-2)
        return outputs


def _activations(network: Network) -> list[str]:
    """The tensors that depend on both the samples and the weights, in the order in which they are made."""
    from_samples, from_weights = set(network.graph.inputs), set(network.weights)
    names = []
    for node in network.graph.nodes:
        if node.op in READS_SHAPE:
            continue
        reached = [each for each in (from_samples, from_weights) if not each.isdisjoint(node.inputs)]
        for each in reached:
            each.update(node.outputs)
        if len(reached) == 2:
            names.append(node.outputs[0])
    return names


@torch.no_grad()
def last_feature_map(network: Network, inputs: Inputs) -> tuple[str, torch.Size] | None:
    """The last activation with both channels and positions: what a CNN pools, or a transformer's tokens."""
    names, count = _activations(network), network.graph.fixed_batch or 2
    inner = Network(dataclasses.replace(network.graph, outputs=names), "logits", network.device)
    values = inner.run_batch({name: value[[0] * count] for name, value in inputs.items()})
    maps = [
        (name, value.shape[1:])
        for name, value in zip(names, values, strict=False)
        if value.is_floating_point() and value.shape[:1] == (count,) and sum(size > 1 for size in value.shape[1:]) > 1
    ]
    return maps[-1] if maps else None


def with_features(network: Network, teacher: Network, scores: str, inputs: Inputs) -> tuple[Network, Network]:
    """They stay as they are where they have no feature map in common, as two MLPs have not."""
    found = last_feature_map(network, inputs)
    if found is None or found != last_feature_map(teacher, inputs):
        return network, teacher
    return FeatureNetwork(network, scores, found[0]), FeatureNetwork(teacher, scores, found[0])


def feature_distances(features: Tensor, taught: Tensor, sources: Tensor) -> Tensor:
    """Each row's mean squared distance from the teacher's row `sources`, over the variance between its samples."""
    return (features - taught[sources]).square().mean(1) / taught.var(0, correction=0).mean().clamp_min(LEAST_VARIANCE)
