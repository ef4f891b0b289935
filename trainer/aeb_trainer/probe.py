"""Checks on the probe batch, before any time goes into training."""

import dataclasses
import math

import torch
from onnx import TensorProto

from .errors import UserError
from .frames import Probe
from .model_file import OWN_TRAINER
from .network import Inputs, Network
from .padding import unpadded_groups

# Each is a share of the largest output.
TOLERANCE = 0.005
HALF_PRECISION_TOLERANCE = 0.03  # ONNX Runtime rounds a float16 model's activations, and the trainer does not
BF16_TOLERANCE = 0.1
PADDING_TOLERANCE = 0.0005


@torch.no_grad()
def _deviation(network: Network, probe: Probe) -> float:
    found, expected = network.output(probe.inputs).flatten(), probe.expected
    if found.numel() != expected.numel():
        return math.inf
    return float((found - expected.flatten()).abs().max() / expected.abs().max().clamp_min(0.01))


def check_against_runtime(network: Network, probe: Probe) -> None:
    if not probe.expected.isfinite().all():
        raise UserError("The model gives NaN or infinite scores for clean samples. Check it and its preprocessing.")
    half = any(t.data_type in (TensorProto.FLOAT16, TensorProto.BFLOAT16) for t in network.graph.stored.values())
    deviation = _deviation(network, probe)
    if not deviation <= (HALF_PRECISION_TOLERANCE if half else TOLERANCE):
        raise UserError(
            f"The trainer's outputs differ from ONNX Runtime's by {deviation:.1%} of the largest, so it would train "
            f"another function than the model's. Export the model in evaluation mode, or {OWN_TRAINER}."
        )


@torch.no_grad()
def ignores_padding(network: Network, probe: Probe) -> bool:
    """True where the inputs are tokens with a mask, and one more masked token leaves the outputs as they are."""
    if probe.unbatched or network.graph.fixed_length or unpadded_groups(probe.inputs) is None:
        return False
    longer = {name: torch.nn.functional.pad(value, (0, 1)) for name, value in probe.inputs.items()}
    try:
        return _deviation(network, dataclasses.replace(probe, inputs=longer)) <= PADDING_TOLERANCE
    except UserError:  # it runs at one length only, or the probe is as long as it allows
        return False


def survives_bf16(network: Network, probe: Probe) -> bool:
    """False where the model needs more than three digits, as one does that takes large unscaled features."""
    network.use_bf16(True)
    deviation = _deviation(network, probe)
    network.use_bf16(False)
    return deviation <= BF16_TOLERANCE


def check_backward_pass(network: Network, inputs: Inputs) -> float:
    """Returns the loss against the model's own predictions."""
    logits = network.logits(inputs)
    if logits.shape[1] == 1:  # a ranker's rows compete with each other
        logits = logits.T
    loss = torch.nn.functional.cross_entropy(logits, logits.argmax(1))
    try:
        gradients = torch.autograd.grad(loss, list(network.weights.values()), materialize_grads=True)
    except torch.OutOfMemoryError:
        raise
    except RuntimeError as error:
        raise UserError(
            f"No gradient reaches the model's weights ({error}). Export it with its scores as the output, "
            f"or {OWN_TRAINER}."
        ) from error
    if not all(gradient.isfinite().all() for gradient in gradients):
        raise UserError(f"The model's gradients are NaN or infinite on clean samples. Check it, or {OWN_TRAINER}.")
    return loss.item()
