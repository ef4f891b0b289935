"""An ONNX model as a differentiable function from a batch to logits."""

import contextlib
import functools
from collections.abc import Mapping

import torch
from torch import Tensor

from .errors import UserError
from .hardware import memory_format
from .model_file import Graph
from .node import from_proto
from .padding import unpadded_groups
from .program import Program
from .weights import find_weights

Inputs = Mapping[str, Tensor]

MAX_PROGRAMS = 32
LEAST_PROBABILITY = 1e-12
KEEPS_VALUES = ("Cast", "Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze", "ai.onnx.ml.ZipMap")


def count_samples(inputs: Inputs) -> int:
    return len(next(iter(inputs.values())))


def _by_row(output: Tensor) -> Tensor:
    return output[:, None] if output.ndim == 1 else output.flatten(0, -2)


def _before_final_activation(graph: Graph) -> str | None:
    """The input of the graph's last Softmax or Sigmoid. A saturated probability has no gradient; its logit has."""
    producers = {name: node for node in graph.nodes for name in node.outputs}
    node = producers.get(graph.outputs[0])
    while node and node.op in KEEPS_VALUES:
        node = producers.get(node.inputs[0])
    return node.inputs[0] if node and node.op in ("Softmax", "Sigmoid") else None


class Network:
    def __init__(self, graph: Graph, scores: str, device: torch.device, unbatched: bool = False) -> None:
        """With `unbatched`, the inputs are one whole, such as a graph, and the output has a row for each part of it."""
        self.unbatched = unbatched
        self.drops_padding = False
        self.graph = graph
        self.fixed_batch = graph.fixed_batch
        self.weights = {
            name: from_proto(graph.stored[name]).to(device).requires_grad_() for name in find_weights(graph)
        }
        self.device = device
        self.use_bf16(False)
        self._binary = scores.startswith("binary")
        self._gives_logits = "logit" in scores
        self._logits_name = _before_final_activation(graph)
        used = {name for node in graph.nodes for name in node.inputs} - self.weights.keys()
        constants = {name: from_proto(tensor) for name, tensor in graph.stored.items() if name in used}
        outputs = (*graph.outputs, self._logits_name or graph.outputs[0])
        self._program_for = functools.lru_cache(MAX_PROGRAMS)(
            lambda _shapes: Program(graph.nodes, constants, outputs, device)
        )

    def use_bf16(self, enabled: bool) -> None:
        """Switches mixed precision, and the memory format with it. The weights themselves stay float32."""
        self._bf16 = enabled
        for weight in self.weights.values():
            if weight.ndim == 4:
                weight.data = weight.data.to(memory_format=memory_format(self.device, enabled))

    def output(self, inputs: Inputs) -> Tensor:
        """The graph's output as ONNX Runtime gives it, [batch, values]. Several stand side by side."""
        return torch.cat([each.flatten(1) for each in self._run(inputs)[:-1]], 1)

    def logits(self, inputs: Inputs, rows: Tensor | None = None) -> Tensor:
        """[batch, classes], or only these rows. A binary model's single score z becomes (0, z)."""
        scores = self._run(inputs)[0 if self._gives_logits else -1]
        if rows is not None:
            if int(rows.max()) >= len(scores):
                raise UserError(
                    f"The batch names row {int(rows.max())} of an output with {len(scores)} rows. Fix rows."
                )
            scores = scores.index_select(0, rows)
        if self._binary and scores.shape[1] != 1:
            raise UserError(f"A binary model gives one score a sample, but this gives {scores.shape[1]}. Fix scores.")
        if not self._gives_logits and self._logits_name is None:
            scores = torch.cat([1 - scores, scores], 1) if self._binary else scores
            return scores.clamp_min(LEAST_PROBABILITY).log()
        return torch.cat([torch.zeros_like(scores), scores], 1) if self._binary else scores

    def relevance(self, inputs: Inputs) -> Tensor:
        """[batch]: a ranker's one score, or its last minus its first, before any final Sigmoid or Softmax."""
        scores = self._run(inputs)[-1]
        return scores[:, 0] if scores.shape[1] == 1 else scores[:, -1] - scores[:, 0]

    def _by_sample(self, output: Tensor, count: int) -> Tensor:
        return output.reshape(count, -1)

    def _run(self, inputs: Inputs) -> list[Tensor]:
        """The graph's outputs, and then the first of them as it is before any final Sigmoid or Softmax."""
        if missing := [name for name in self.graph.inputs if name not in inputs]:
            raise UserError(f"The batch lacks the model's input {', '.join(missing)}. Send it as clean/NAME.")
        with torch.autocast(self.device.type, torch.bfloat16) if self._bf16 else contextlib.nullcontext():
            if self.unbatched:
                return [_by_row(output).float() for output in self.run_batch(inputs)]
            count, size = count_samples(inputs), self.fixed_batch
            if size is None:
                return self._run_free_batch(inputs)
            # The graph may hold its batch size anywhere, so map it over groups of that size, in one vectorised pass.
            groups = -(-count // size)
            rows = torch.arange(groups * size, device=self.device).reshape(groups, size) % count
            outputs = torch.vmap(self.run_batch)({name: value[rows] for name, value in inputs.items()})
            return [self._by_sample(output, groups * size)[:count].float() for output in outputs]

    def _run_free_batch(self, inputs: Inputs) -> list[Tensor]:
        grouped = unpadded_groups(inputs) if self.drops_padding else None
        groups = grouped[0] if grouped else [inputs]
        parts = [
            [self._by_sample(each, count_samples(group)).float() for each in self.run_batch(group)] for group in groups
        ]
        if not grouped:
            return parts[0]
        return [torch.cat(each).index_select(0, grouped[1].to(self.device)) for each in zip(*parts, strict=True)]

    def run_batch(self, inputs: Inputs) -> tuple[Tensor, ...]:
        program = self._program_for(tuple(inputs[name].shape for name in self.graph.inputs))
        return program({**self.weights, **inputs})
