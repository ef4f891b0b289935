"""What the trainer has to know of a task."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar, NamedTuple

from torch import Tensor

from ..job import Job
from ..model_file import Graph, read_graph
from ..network import Inputs, Network


class Judged(NamedTuple):
    losses: Tensor  # [N], with the teacher's term
    harm: Tensor  # [N]: what each answer has lost against the teacher's. Cut to 0..1, it is a recipe's score


class TaskNetwork(Network, ABC):
    """A network whose `logits` are a task's answers, and which can judge them."""

    truth: ClassVar[str | None]  # the frame's array; None where the teacher alone says what is right

    def __init__(self, job: Job, path: Path, inputs: Inputs, graph: Graph | None = None) -> None:
        """`inputs` are the probe's. `graph` is for a task that stops short of the model's output."""
        super().__init__(graph or read_graph(path, job.output_name), job.scores, next(iter(inputs.values())).device)
        self.job = job

    @abstractmethod
    def judge(self, answers: Tensor, taught: Tensor, truths: Tensor) -> Judged:
        """`taught` are the teacher's answers for the clean samples."""
