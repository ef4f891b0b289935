"""Checks on the probe batch, before any time goes into training."""

import dataclasses
import math

import torch
from onnx import ModelProto, TensorProto, ValueInfoProto
from onnx.helper import tensor_dtype_to_np_dtype

from .errors import UserError
from .frames import Probe
from .model_file import OWN_TRAINER, Graph
from .network import Inputs, Network, count_samples
from .node import from_array
from .padding import unpadded_groups

# Each is a share of the largest output.
TOLERANCE = 0.005
HALF_PRECISION_TOLERANCE = 0.03  # ONNX Runtime rounds a float16 model's activations, and the trainer does not
BF16_TOLERANCE = 0.1
PADDING_TOLERANCE = 0.0005


@torch.no_grad()
def _deviation(network: Network, probe: Probe) -> float:
    found, expected = network.output(probe.inputs), probe.expected
    if not probe.unbatched and found[0].numel() == expected.numel():
        found = found[0]
    found = found.flatten()
    if found.numel() != expected.numel():
        return math.inf
    return float((found - expected.flatten()).abs().max() / expected.abs().max().clamp_min(0.01))


def with_inner_tensors(probe: Probe, graph: Graph) -> Probe:
    """The worker sees a model's outputs alone, so ONNX Runtime is asked here for the tensors before them."""
    try:
        import onnxruntime
    except ImportError as error:
        raise UserError(
            "To check its reading of this model, the trainer needs onnxruntime. Install it in AEB_PYTHON's environment."
        ) from error
    model = ModelProto()
    model.CopyFrom(graph.file.model)
    del model.graph.output[:]
    model.graph.output.extend(ValueInfoProto(name=name) for name in graph.outputs)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    types = {value.name: tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type) for value in model.graph.input}
    copies = [0] * (graph.fixed_batch or 1)
    feeds = {name: value[copies].cpu().numpy().astype(types[name]) for name, value in probe.inputs.items()}
    first = torch.cat([from_array(each).reshape(len(copies), -1)[0] for each in session.run(None, feeds)])
    return dataclasses.replace(probe, expected=first.to(probe.expected.device))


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


@torch.no_grad()
def lift_fixed_batch(network: Network, inputs: Inputs) -> None:
    """Many graphs state a batch size that none of their nodes relies on. Those run much faster as one batch."""
    size = network.fixed_batch
    if size is None or count_samples(inputs) == size:
        return
    grouped = Probe(inputs, network.output(inputs), False)
    network.fixed_batch = None
    try:
        is_free = _deviation(network, grouped) <= PADDING_TOLERANCE
    except (UserError, RuntimeError):
        is_free = False
    network.fixed_batch = None if is_free else size


def survives_bf16(network: Network, probe: Probe) -> bool:
    """False where the model needs more than three digits, as one does that takes large unscaled features."""
    network.use_bf16(True)
    deviation = _deviation(network, probe)
    network.use_bf16(False)
    return deviation <= BF16_TOLERANCE


def check_backward_pass(network: Network, inputs: Inputs) -> float:
    """Returns the loss against the model's own predictions."""
    logits = network.logits(inputs)
    if logits.shape[1:] == (1,):  # a ranker's rows compete with each other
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
