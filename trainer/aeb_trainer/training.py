"""A job from start to end: check the graph, resume, train, write."""

import dataclasses
import math
import signal
import time
from pathlib import Path

import torch
from torch import Tensor

from . import hardware
from .channel import Channel, Frame
from .checkpoints import Checkpoints, Progress
from .errors import StoppedError, UserError
from .features import with_features
from .frames import Probe, read_batch, read_probe, read_truth_batch
from .job import Blend, Job
from .model_file import OWN_TRAINER, read_graph, write_model
from .network import Inputs, Network
from .objective import BatchLoss, batch_loss
from .optimiser import Optimiser, sensitivity
from .probe import (
    check_against_runtime,
    check_backward_pass,
    ignores_padding,
    lift_fixed_batch,
    survives_bf16,
    with_inner_tensors,
)
from .tasks import TASKS
from .tasks.step import task_loss
from .tasks.task import TaskNetwork
from .tokens import token_table

PROGRESS_SECONDS = 1.0
LOSS_MEMORY_STEPS = 20


def _diverged(step: int) -> UserError:
    return UserError(
        f"The loss or its gradient became NaN or infinite at step {step}, so no model was written. "
        'Lower the learning rate, or set the precision to "fp32".'
    )


class Training:
    def __init__(self, job: Job, network: Network, teacher: Network | None, precision: str) -> None:
        self._job, self._network, self._teacher = job, network, teacher
        self._checkpoints = Checkpoints(job, network.graph)
        self.progress, tensors = self._checkpoints.load() or (Progress(precision), [])
        # A run that began in fp32 stays there. One in bf16 goes on in fp32 on a machine without bf16.
        if job.precision != "auto" or precision == "fp32":
            self.progress.precision = precision
        for model in filter(None, (network, teacher)):
            model.use_bf16(self.progress.precision == "bf16")
        self._tokens = token_table(network, job.token_rate)
        weights = list(network.weights.values())
        trained = [self._tokens.weight] if self._tokens and job.trains == "tokens" else weights
        self._optimiser = Optimiser(trained, job.learning_rate, job.steps, self._tokens)
        for tensor, saved in zip(self._optimiser.state(), tensors, strict=bool(tensors)):
            tensor.copy_(saved)
        self._saved_step = self.progress.step

    def run(self, channel: Channel) -> None:
        reported = saved = time.monotonic()
        try:
            for frame in channel.batches(range(self.progress.step, self._job.steps)):
                self._step(frame, channel)
                if time.monotonic() - reported >= PROGRESS_SECONDS:
                    channel.emit("progress", step=self.progress.step, loss=self.progress.loss)
                    reported = time.monotonic()
                if time.monotonic() - saved >= self._job.checkpoint_seconds:
                    self._save(channel)
                    saved = time.monotonic()
        except StoppedError:
            self._save(channel)
            raise

    @torch.no_grad()
    def write(self, inputs: Inputs) -> None:
        # No loss has yet seen what the last step did.
        if not self._network.output(inputs).isfinite().all():
            raise _diverged(self.progress.step)
        for anchor, output in (Blend(self._job.anchor, self._job.output), *self._job.blends):
            write_model(self._network.graph, self._blended(anchor), output)

    def _blended(self, anchor: float) -> dict[str, Tensor]:
        """A short way back towards the teacher's weights regains clean accuracy and gives up little robustness."""
        weights = self._network.weights
        if not anchor or not self._teacher:
            return weights
        theirs = self._teacher.weights
        if any(name not in theirs or theirs[name].shape != weight.shape for name, weight in weights.items()):
            raise UserError("The teacher has other weights than the model, so they cannot be blended. Set anchor to 0.")
        return {name: weight.lerp(theirs[name], anchor) for name, weight in weights.items()}

    def _loss(self, frame: Frame) -> BatchLoss:
        network, count = self._network, self._tokens.count if self._tokens else lambda _batch: None
        if isinstance(network, TaskNetwork) and self._teacher:
            count(truth_batch := read_truth_batch(frame, network.device, network.truth))
            return task_loss(self._job, network, self._teacher, truth_batch)
        count(batch := read_batch(frame, network.device))
        return batch_loss(self._job, network, self._teacher, batch)

    def _step(self, frame: Frame, channel: Channel) -> None:
        loss, forward_samples, lost_confidence = self._loss(frame)
        if not self._optimiser.step(frame.step, loss):
            raise _diverged(frame.step)
        self.progress.step += 1
        self.progress.loss += (loss.item() - self.progress.loss) / min(self.progress.step, LOSS_MEMORY_STEPS)
        self.progress.forward_samples += forward_samples
        if self._job.score_lag and "population" in frame.arrays:
            scores = [[round(score, 3) for score in view] for view in lost_confidence.tolist()]
            self.progress.population = frame.arrays["population"].tobytes().decode()
            self.progress.recent_scores = [*self.progress.recent_scores, scores][-self._job.score_lag :]
            channel.emit("scores", step=frame.step, scores=scores)

    def _save(self, channel: Channel) -> None:
        if self.progress.step > self._saved_step:
            self._checkpoints.save(self.progress, self._optimiser.state())
            self._saved_step = self.progress.step
            channel.emit("checkpoint", step=self.progress.step)


def _choose_precision(job: Job, network: Network, probe: Probe) -> str:
    if job.precision != "auto":
        return job.precision
    if job.loss == "log-huber":  # three digits of a large number may be off by more than the tolerance
        return "fp32"
    return "bf16" if hardware.has_fast_bf16(network.device) and survives_bf16(network, probe) else "fp32"


def _load(job: Job, path: Path, probe: Probe, device: torch.device) -> Network:
    if job.loss not in TASKS:
        return Network(read_graph(path, job.output_name), job.scores, device, probe.unbatched)
    network = TASKS[job.loss](job, path, probe.inputs)
    lift_fixed_batch(network, probe.inputs)
    return network


@torch.no_grad()
def _load_teacher(job: Job, network: Network, probe: Probe) -> Network:
    teacher, inputs = _load(job, job.teacher, probe, network.device), probe.inputs
    teacher.drops_padding = network.drops_padding
    if not inputs.keys() >= set(teacher.graph.inputs) or teacher.logits(inputs).shape != network.logits(inputs).shape:
        raise UserError("The teacher has other inputs or classes than the model. Match them, or set distillation to 0.")
    return teacher


def _bounded_rate(job: Job, original: Network, probe: Probe) -> float:
    """Rounded, and taken from the user's own weights, so that every attempt and every arm comes to the same one."""
    found = sensitivity(original.logits(probe.inputs), list(original.weights.values()))
    is_bounded = found * job.learning_rate > job.max_shift and found < math.inf
    return float(f"{job.max_shift / found:.2g}") if is_bounded else job.learning_rate


def run_job(job: Job, channel: Channel) -> None:
    hardware.configure(job.threads, job.seed)
    device = hardware.choose_device(job.device)
    probe = read_probe(channel.probe(), device, job.output_name)
    network = _load(job, job.model, probe, device)
    if not network.weights:
        raise UserError(f"The model has no float weights to train. Export it with its parameters, or {OWN_TRAINER}.")
    if network.graph.outputs != [job.output_name]:
        probe = with_inner_tensors(probe, network.graph)
    check_against_runtime(network, probe)
    network.drops_padding = ignores_padding(network, probe)
    precision = _choose_precision(job, network, probe)
    has_teacher = job.distillation or job.anchor or job.blends or job.loss in TASKS
    teacher = _load_teacher(job, network, probe) if has_teacher else None
    if teacher and job.distillation and job.feature_distillation:
        network, teacher = with_features(network, teacher, job.scores, probe.inputs)

    if job.task == "check":
        channel.emit("ready", step=0, device=device.type, precision=precision)
        network.use_bf16(precision == "bf16")
        channel.emit("done", step=0, loss=check_backward_pass(network, probe.inputs), forwardSamples=0)
        return

    if job.max_shift:
        job = dataclasses.replace(job, learning_rate=_bounded_rate(job, teacher or network, probe))
    training = Training(job, network, teacher, precision)
    progress = training.progress
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: channel.stop())
    scored = {"population": progress.population, "recentScores": progress.recent_scores} if job.score_lag else {}
    channel.emit("ready", step=progress.step, device=device.type, precision=progress.precision, **scored)
    training.run(channel)
    training.write(probe.inputs)
    rate = {"learningRate": job.learning_rate} if job.max_shift else {}
    channel.emit("done", step=progress.step, loss=progress.loss, forwardSamples=progress.forward_samples, **rate)
