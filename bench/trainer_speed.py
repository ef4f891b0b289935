"""Times the trainer against a plain PyTorch module of the same ResNet-20, with folded and unfolded batch norm.

Usage: python bench/trainer_speed.py DATA_FOLDER, where the folder has models/cifar10-resnet20.onnx and
models/cifar10-resnet20-bn.onnx. Needs torch, onnx, onnxruntime and numpy. Exits with 1 below the target.

The trainer runs as the worker runs it, a process fed through a pipe, and is timed from "ready" to "done": reading
frames and writing the model count against it. The module gets the same weights, batch, precision and memory format,
with gradient clipping and fused Adam.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

TARGET = 0.85
TRAINER_FOLDER = Path(__file__).resolve().parent.parent / "trainer"
sys.path.insert(0, str(TRAINER_FOLDER))

from aeb_trainer import hardware  # noqa: E402


def layer(inputs: int, outputs: int, stride: int, folded: bool) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=folded)
    return convolution if folded else nn.Sequential(convolution, nn.BatchNorm2d(outputs))


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, folded: bool) -> None:
        super().__init__()
        self.first = layer(inputs, outputs, outputs // inputs, folded)
        self.second = layer(outputs, outputs, 1, folded)
        self.padding = (outputs - inputs) // 2

    def forward(self, x: Tensor) -> Tensor:
        shortcut = F.pad(x[:, :, ::2, ::2], (0, 0, 0, 0, self.padding, self.padding)) if self.padding else x
        return F.relu(self.second(F.relu(self.first(x))) + shortcut)


def resnet20(path: Path, folded: bool) -> nn.Module:
    widths = [16] * 4 + [32] * 3 + [64] * 3
    module = nn.Sequential(
        layer(3, 16, 1, folded),
        nn.ReLU(),
        *(Block(widths[index], widths[index + 1], folded) for index in range(9)),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(64, 10),
    )
    graph = onnx.load(path).graph
    stored = {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in graph.initializer}
    layers = [node for node in graph.node if node.op_type in ("Conv", "BatchNormalization", "Gemm")]
    names = [name for name in module.state_dict() if not name.endswith("num_batches_tracked")]
    weights = [stored[name] for node in layers for name in node.input[1:]]
    module.load_state_dict(dict(zip(names, weights, strict=True)), strict=False)
    return module.eval()  # frozen statistics, as in the trainer


def time_module(module: nn.Module, images: Tensor, labels: Tensor, options: argparse.Namespace, bf16: bool) -> float:
    device = hardware.choose_device(options.device)
    layout = hardware.memory_format(device, bf16)
    for parameter in module.to(device).parameters():
        if parameter.ndim == 4:
            parameter.data = parameter.data.to(memory_format=layout)
    optimiser = torch.optim.Adam(module.parameters(), 1e-4, fused=True)
    start = time.perf_counter()
    for _ in range(options.steps):
        with torch.autocast(device.type, torch.bfloat16, enabled=bf16):
            loss = F.cross_entropy(module(images.to(device, memory_format=layout)), labels.to(device))
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(module.parameters(), 1.0)
        optimiser.step()
    loss.item()  # waits for a GPU to finish
    return time.perf_counter() - start


def frame(step: int, arrays: dict[str, NDArray[Any]]) -> bytes:
    layout = [{"name": name, "dtype": array.dtype.name, "shape": array.shape} for name, array in arrays.items()]
    return (
        json.dumps({"step": step, "arrays": layout}).encode()
        + b"\n"
        + b"".join(map(np.ndarray.tobytes, arrays.values()))
    )


def time_trainer(
    model: Path, probe: bytes, batch: dict[str, NDArray[Any]], options: argparse.Namespace
) -> tuple[float, str]:
    """The seconds taken, and the precision that the trainer chose."""
    with tempfile.TemporaryDirectory() as folder:
        job = {
            **{"formatVersion": 1, "task": "train", "model": str(model), "output": f"{folder}/model.onnx"},
            **{"checkpointFolder": folder, "checkpointSeconds": 60, "steps": options.steps, "seed": 0},
            **{"device": options.device, "precision": options.precision, "threads": torch.get_num_threads()},
            **{"outputName": "logits", "scores": "logits", "learningRate": 0.001, "loss": "cross-entropy"},
            **{"distillation": 0, "teacher": None, "anchor": 0, "keepViews": 1},
        }
        Path(folder, "job.json").write_text(json.dumps(job))
        command = [sys.executable, "-m", "aeb_trainer", f"{folder}/job.json"]
        environment = {**os.environ, "PYTHONPATH": str(TRAINER_FOLDER)}
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as trainer:
            assert trainer.stdin
            assert trainer.stdout
            trainer.stdin.write(probe)
            trainer.stdin.flush()
            ready = json.loads(trainer.stdout.readline())
            if ready["event"] != "ready":
                sys.exit(ready["message"])
            start = time.perf_counter()
            for step in range(options.steps):
                trainer.stdin.write(frame(step, batch))
            trainer.stdin.flush()
            if not any(json.loads(line)["event"] == "done" for line in trainer.stdout):
                sys.exit("The trainer failed.")
            return time.perf_counter() - start, ready["precision"]


def compare(model: Path, folded: bool, options: argparse.Namespace) -> float:
    images, labels = torch.randn(options.batch, 3, 32, 32), torch.randint(10, (options.batch,))
    (expected,) = onnxruntime.InferenceSession(model).run(None, {"input": images.numpy()})
    torch.testing.assert_close(resnet20(model, folded)(images), torch.tensor(expected), atol=0.01, rtol=0.01)
    probe = frame(-1, {"clean/input": images.numpy(), "expected": expected})
    batch = {"labels": labels.numpy(), "clean/input": images.numpy()}
    pairs = []
    for _ in range(options.repeats):
        seconds, precision = time_trainer(model, probe, batch, options)
        pairs.append((seconds, time_module(resnet20(model, folded), images, labels, options, precision == "bf16")))
    ours, plain = (options.steps * options.batch / statistics.median(times) for times in zip(*pairs, strict=True))
    ratios = [module / trainer for trainer, module in pairs]
    print(
        f"{'folded' if folded else 'unfolded'}, {options.device}, {precision}, {torch.get_num_threads()} threads: "
        f"trainer {ours:.0f} images/s, module {plain:.0f} images/s, "
        f"ratio {statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f}; target {TARGET})"
    )
    return statistics.median(ratios)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data_folder", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--batch", type=int, default=128)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--precision", choices=["auto", "fp32", "bf16"], default="auto")
    parser.add_argument("--device", choices=["cpu", "cuda", "mps"], default="cpu")
    options = parser.parse_args()
    hardware.configure(threads=0, seed=0)  # the module gains as much from these settings as the trainer does
    models = options.data_folder / "models"
    ratios = [
        compare(models / "cifar10-resnet20.onnx", True, options),
        compare(models / "cifar10-resnet20-bn.onnx", False, options),
    ]
    sys.exit(0 if min(ratios) >= TARGET else 1)


if __name__ == "__main__":
    main()
