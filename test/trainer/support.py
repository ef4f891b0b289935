"""Small ONNX models made on the spot, and the worker's side of the contract."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import torch
from onnx import numpy_helper

from aeb_trainer.channel import Channel
from aeb_trainer.job import read_job
from aeb_trainer.model_file import read_graph
from aeb_trainer.network import Network
from aeb_trainer.node import from_array
from aeb_trainer.training import run_job

ROOT = Path(__file__).resolve().parents[2]
DEVICE = torch.device(os.environ.get("AEB_TEST_DEVICE", "cpu"))
BUILT_IN = ("-m", "aeb_trainer")


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape).astype(np.float32)


def save_model(path, text, opset=17, **stored):
    """`text` is a graph in ONNX's text format, without its name. `stored` become its initializers."""
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}, "ai.onnx.ml": 3]> graph {text}')
    model.graph.initializer.extend(numpy_helper.from_array(np.asarray(value), name) for name, value in stored.items())
    onnx.save(model, path)
    return path


def small_cnn(path, seed=0):
    return save_model(
        path,
        """(float[N,1,4,4] x) => (float[N,3] y) {
            c = Conv<pads=[1,1,1,1]>(x, kernel)
            n = BatchNormalization(c, scale, shift, mean, variance)
            r = Relu(n)
            f = Flatten(r)
            y = Gemm(f, matrix, bias)
        }""",
        kernel=normal(8, 1, 3, 3, seed=seed) / 3,
        scale=np.ones(8, np.float32),
        shift=np.zeros(8, np.float32),
        mean=normal(8) / 10,
        variance=np.ones(8, np.float32),
        matrix=normal(128, 3, seed=seed) / 10,
        bias=np.zeros(3, np.float32),
    )


def samples(step, count=16, classes=3):
    """A task that is easy to learn: the label is the brightest row."""
    labels = np.random.default_rng(step).integers(classes, size=count)
    images = normal(count, 1, 4, 4, seed=step) / 2
    images[np.arange(count), 0, labels] += 2
    return images, labels


def batch(step):
    images, labels = samples(step)
    views = images[:10] + normal(3, 10, 1, 4, 4, seed=step) / 2
    return {"labels": labels, "clean/x": images, "changed/x": views}


def open_session(path):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    return onnxruntime.InferenceSession(path, options)


def runtime_output(path, x):
    session = open_session(path)
    name, size = session.get_inputs()[0].name, session.get_inputs()[0].shape[0]
    groups = np.split(x, len(x) // size) if isinstance(size, int) else [x]
    return np.concatenate([session.run(None, {name: group})[0] for group in groups])


def load_network(path, scores="logits", device=DEVICE, unbatched=False):
    return Network(read_graph(path, "y"), scores, device, unbatched)


def network_output(network, **arrays):
    inputs = {name: from_array(array).to(network.device) for name, array in arrays.items()}
    return network.output(inputs).detach().cpu().numpy()


def stored_arrays(path):
    return {name: numpy_helper.to_array(tensor) for name, tensor in read_graph(path, "y").stored.items()}


def frame(step, arrays):
    layout = [
        {"name": name, "shape": array.shape}
        | ({"dtype": "str", "values": list(array.flat)} if array.dtype == object else {"dtype": array.dtype.name})
        for name, array in arrays.items()
    ]
    header = json.dumps({"step": step, "arrays": layout}) + "\n"
    return header.encode() + b"".join(array.tobytes() for array in arrays.values() if array.dtype != object)


def probe(path, x=None, name="x"):
    x = samples(1000)[0] if x is None else x
    return frame(-1, {f"clean/{name}": x, "expected": runtime_output(path, x)})


def prefixed(prefix, arrays):
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def frames(steps, make=batch):
    return b"".join(frame(step, make(step)) for step in steps)


def write_job(folder, model, **changes):
    job = {
        **{"formatVersion": 1, "task": "train", "model": str(model), "output": str(folder / "trained.onnx")},
        **{"checkpointFolder": str(folder / "checkpoints"), "checkpointSeconds": 60, "steps": 40, "seed": 0},
        **{"device": DEVICE.type, "precision": "fp32", "threads": 1, "outputName": "y", "scores": "logits"},
        **{"learningRate": 0.1, "loss": "cross-entropy", "distillation": 0, "teacher": None},
        **{"anchor": 0, "keepViews": 1, **changes},
    }
    folder.mkdir(exist_ok=True)
    (folder / "job.json").write_text(json.dumps(job))
    return folder / "job.json"


def run_here(job_path, data):
    """Runs a job in this process, which saves PyTorch's import time, and returns its events."""
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as events:
        source.write(data)
        source.seek(0)
        run_job(read_job(job_path), Channel(source, events.fileno()))
        events.seek(0)
        return [json.loads(line) for line in events]


class Process(subprocess.Popen):
    """A trainer as the worker starts it."""

    def __init__(self, job_path, command=BUILT_IN):
        environment = {**os.environ, "PYTHONPATH": str(ROOT / "trainer")}
        arguments = [sys.executable, *command, job_path]
        super().__init__(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)

    def send(self, data):
        self.stdin.write(data)
        self.stdin.flush()

    def until(self, event, **fields):
        seen = []
        for line in self.stdout:
            seen.append(json.loads(line))
            if {"event": event, **fields}.items() <= seen[-1].items():
                return seen[-1]
        raise AssertionError(f"No {event} event in {seen}")
