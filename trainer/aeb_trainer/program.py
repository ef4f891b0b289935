"""Runs a graph's nodes in PyTorch, with everything that is known in advance folded away."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from .errors import UserError
from .model_file import OWN_TRAINER
from .node import Node
from .operators import OPERATORS, READS_SHAPE, SHAPED_BY_VALUES, TAKES_SETTINGS


@dataclass
class _Step:
    node: Node
    arguments: list[str | Tensor | None]  # the name of a live value, a folded constant, or an input left out
    last_uses: list[str] = field(default_factory=list)

    def run(self, values: dict[str, Tensor]) -> None:
        inputs = (values[argument] if isinstance(argument, str) else argument for argument in self.arguments)
        result = OPERATORS[self.node.op](self.node, *inputs)
        values.update(zip(self.node.outputs, result if isinstance(result, tuple) else (result,), strict=False))


class Program:
    """The nodes for inputs of one shape.

    Live values come from samples or weights, and lie on the device. The rest, shape arithmetic included, is computed
    once, on the CPU, during the first run, so later runs do only what a hand-written module would. Where a
    shape follows from live values, as that of a graph's edges without its self-loops does, every run is a first run.
    """

    def __init__(
        self, nodes: Sequence[Node], constants: Mapping[str, Tensor], outputs: Sequence[str], device: torch.device
    ) -> None:
        self._nodes = nodes
        self._constants = constants
        self._outputs = outputs
        self._device = device
        self._last_user = {name: node for node in nodes for name in node.inputs if name not in outputs}
        self._steps: list[_Step] | None = None
        self._shapes_vary = False

    def __call__(self, live: Mapping[str, Tensor]) -> tuple[Tensor, ...]:
        values = dict(live)
        if self._steps is None or self._shapes_vary:
            self._steps = self._first_run(values)
        else:
            for step in self._steps:
                step.run(values)
                for name in step.last_uses:
                    del values[name]
        return tuple(values[name] for name in self._outputs)

    def _first_run(self, live: dict[str, Tensor]) -> list[_Step]:
        folded = dict(self._constants)
        steps: list[_Step] = []
        for node in self._taken(self._nodes, live, folded):
            try:
                if node.op in READS_SHAPE or live.keys().isdisjoint(node.inputs):
                    with torch.autocast("cpu", enabled=False):
                        _Step(node, [live.get(name, name or None) for name in node.inputs]).run(folded)
                else:
                    steps.append(
                        _Step(node, [self._argument(node, slot, live, folded) for slot in range(len(node.inputs))])
                    )
                    steps[-1].run(live)
            except (RuntimeError, ValueError, TypeError, LookupError) as error:
                if isinstance(error, torch.OutOfMemoryError) or "allocate memory" in str(error):
                    raise
                raise UserError(
                    f'The trainer cannot run the {node.op} node that makes "{node.outputs[0]}" ({error}). '
                    f"Export the model again with a current exporter, or {OWN_TRAINER}."
                ) from error
            # Without this, a pass without gradients would hold every activation to its end.
            for name in dict.fromkeys(node.inputs):
                if name in live and self._last_user.get(name) is node:
                    del live[name]
                    if steps:
                        steps[-1].last_uses.append(name)
        return steps

    def _taken(self, nodes: Sequence[Node], live: Mapping[str, Tensor], folded: Mapping[str, Tensor]) -> Iterator[Node]:
        """Puts the chosen branch in the place of each If. It is lazy, since the nodes before one make its condition."""
        for node in nodes:
            if node.op != "If":
                yield node
                continue
            condition = node.inputs[0]
            self._shapes_vary |= condition in live
            holds = live[condition] if condition in live else folded[condition]
            yield from self._taken(node.attributes["then_branch" if holds else "else_branch"], live, folded)

    def _argument(
        self, node: Node, slot: int, live: Mapping[str, Tensor], folded: Mapping[str, Tensor]
    ) -> str | Tensor | None:
        name = node.inputs[slot]
        is_setting = slot > 0 and node.op in TAKES_SETTINGS
        if name in live:
            self._shapes_vary |= is_setting or node.op in SHAPED_BY_VALUES
            return name
        if not name:
            return None
        return folded[name] if is_setting else folded[name].to(self._device)
