import gzip

import numpy as np

from support import ROOT, Process, frames, probe, runtime_output, write_job

DEMO = ROOT / "examples/fashion-mnist"
MODEL = DEMO / "model.onnx"
CUSTOM = (str(ROOT / "examples/custom-trainer/train.py"),)


def read_split(split):
    images = np.frombuffer(gzip.decompress((DEMO / f"{split}-images-idx3-ubyte.gz").read_bytes()), np.uint8, offset=16)
    labels = np.frombuffer(gzip.decompress((DEMO / f"{split}-labels-idx1-ubyte.gz").read_bytes()), np.uint8, offset=8)
    return images.reshape(-1, 1, 28, 28) / np.float32(255), labels.astype(np.int64)


def test_the_demo_model_has_its_stated_accuracy():
    images, labels = read_split("test")
    assert round((runtime_output(MODEL, images).argmax(1) == labels).mean(), 2) == 0.89


def test_the_custom_trainer_stops_resumes_and_learns_the_changed_views(tmp_path):
    images, labels = read_split("train")

    def make(step):
        rows = slice(32 * step, 32 * step + 32)
        return {"labels": labels[rows], "clean/input": images[rows], "changed/input": 1 - images[None, rows][:, :20]}

    job, first_frame = write_job(tmp_path, MODEL, steps=80), probe(MODEL, images[:4], "input")
    with Process(job, CUSTOM) as trainer:
        trainer.send(first_frame + frames(range(20), make))
        trainer.terminate()
        stopped_at = trainer.until("checkpoint")["step"]
        assert trainer.wait() == 75
    with Process(job, CUSTOM) as trainer:
        trainer.send(first_frame)
        assert trainer.until("ready")["step"] == stopped_at > 0
        trainer.send(frames(range(stopped_at, 80), make))
        assert trainer.until("done")["step"] == 80
        assert trainer.wait() == 0
    inverted, truth = 1 - images[-500:], labels[-500:]
    before, after = (
        (runtime_output(path, inverted).argmax(1) == truth).mean() for path in (MODEL, tmp_path / "trained.onnx")
    )
    assert after > before + 0.3
