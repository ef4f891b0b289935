"""A trainer of your own, here for the Fashion-MNIST demo's model. See docs/reference/trainer.md for the contract."""

import json
import math
import os
import signal
import sys
import time
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

EXIT_USER_ERROR, EXIT_STOPPED = 2, 75
RATE = 0.001  # absolute; the job's learningRate is meant for the built-in optimiser


def emit(event: str, **fields: object) -> None:
    print(json.dumps({"event": event, **fields}), flush=True)


def refuse(message: str) -> NoReturn:
    emit("error", message=message)
    sys.exit(EXIT_USER_ERROR)


def read_frame() -> dict[str, Tensor] | None:
    """The next frame's arrays, or None once the worker is gone."""
    line = sys.stdin.buffer.readline()
    if not line.endswith(b"\n"):
        return None
    arrays = {}
    for entry in json.loads(line)["arrays"]:
        size = math.prod(entry["shape"]) * np.dtype(entry["dtype"]).itemsize
        data = sys.stdin.buffer.read(size)
        if len(data) < size:
            return None
        arrays[entry["name"]] = torch.tensor(np.frombuffer(data, entry["dtype"]).reshape(entry["shape"]))
    return arrays


def load_module(path: str) -> tuple[nn.Module, onnx.ModelProto, list[onnx.TensorProto]]:
    """The demo's CNN (its export has folded the batch norms), the file, and the file's tensor for each parameter."""
    module = nn.Sequential(
        *(nn.Conv2d(1, 16, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(16, 32, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(32, 32, 3, padding=1), nn.ReLU(), nn.Flatten()),
        nn.Linear(32 * 7 * 7, 10),
    )
    model = onnx.load(path)
    by_name = {tensor.name: tensor for tensor in model.graph.initializer}
    stored = [by_name[name] for node in model.graph.node for name in node.input if name in by_name]
    if [tuple(tensor.dims) for tensor in stored] != [parameter.shape for parameter in module.parameters()]:
        refuse("This trainer knows only the demo's CNN. Put your own module into load_module.")
    for parameter, tensor in zip(module.parameters(), stored, strict=True):
        parameter.data = torch.tensor(numpy_helper.to_array(tensor))
    return module, model, stored


def train(job: dict[str, Any], module: nn.Module) -> float:
    optimiser = torch.optim.Adam(module.parameters(), RATE)
    checkpoint = Path(job["checkpointFolder"]) / "checkpoint.pt"
    step, last_loss = 0, 0.0
    if checkpoint.exists():
        step, last_loss, weights, moments = torch.load(checkpoint)
        module.load_state_dict(weights)
        optimiser.load_state_dict(moments)

    def save() -> None:
        checkpoint.parent.mkdir(parents=True, exist_ok=True)
        draft = checkpoint.with_suffix(f".{os.getpid()}.tmp")
        torch.save((step, last_loss, module.state_dict(), optimiser.state_dict()), draft)
        draft.replace(checkpoint)
        emit("checkpoint", step=step)

    # Makes standard input end, so that SIGTERM takes the same way out, between two steps.
    signal.signal(signal.SIGTERM, lambda *_: os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno()))
    emit("ready", step=step, device="cpu", precision="fp32")
    reported = saved = time.monotonic()
    while step < job["steps"]:
        frame = read_frame()
        if frame is None:
            save()
            sys.exit(EXIT_STOPPED)
        images = frame["clean/input"]
        if "changed/input" in frame:
            first_views = frame["changed/input"][0]
            images[: len(first_views)] = first_views
        loss = nn.functional.cross_entropy(module(images), frame["labels"])
        if not loss.isfinite():
            refuse(f"The loss became NaN or infinite at step {step}. Lower RATE.")
        optimiser.param_groups[0]["lr"] = RATE * (1 - step / job["steps"])
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        step, last_loss = step + 1, loss.item()
        if time.monotonic() - reported >= 1:
            emit("progress", step=step, loss=last_loss)
            reported = time.monotonic()
        if time.monotonic() - saved >= job["checkpointSeconds"]:
            save()
            saved = time.monotonic()
    return last_loss


def main() -> None:
    job = json.loads(Path(sys.argv[-1]).read_text())
    if job["threads"]:
        torch.set_num_threads(job["threads"])
    probe = read_frame() or sys.exit(EXIT_STOPPED)
    module, model, stored = load_module(job["model"])
    logits = module(probe["clean/input"])
    if not torch.allclose(logits, probe["expected"], atol=0.01):
        refuse("The module's outputs differ from ONNX Runtime's. Make load_module match the model.")
    if job["task"] == "check":
        emit("ready", step=0, device="cpu", precision="fp32")
        logits.sum().backward()
        emit("done", step=0, loss=0, forwardSamples=0)
        return

    loss = train(job, module)
    for parameter, tensor in zip(module.parameters(), stored, strict=True):
        tensor.CopyFrom(numpy_helper.from_array(parameter.detach().numpy(), tensor.name))
    draft = Path(f"{job['output']}.{os.getpid()}.tmp")
    draft.write_bytes(model.SerializeToString())
    draft.replace(job["output"])
    emit("done", step=job["steps"], loss=loss, forwardSamples=0)


if __name__ == "__main__":
    main()
