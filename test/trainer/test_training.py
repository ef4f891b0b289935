"""Whole jobs, run in this process."""

import json

import numpy as np
import onnx
import pytest
import torch

from aeb_trainer.checkpoints import Checkpoints, Progress
from aeb_trainer.errors import UserError
from aeb_trainer.job import read_job
from aeb_trainer.model_file import read_graph
from support import (
    DEVICE,
    batch,
    frame,
    frames,
    normal,
    probe,
    run_here,
    runtime_output,
    samples,
    save_model,
    small_cnn,
    stored_arrays,
    write_job,
)

STEPS = range(40)
PLAIN = {name: batch(0)[name] for name in ("labels", "clean/x")}
LISTS = PLAIN | {"lists": np.int64([8, 8]), "labels": np.int64([0, 0])}


def without_weights(path):
    model = onnx.load(path)
    for tensor in model.graph.initializer:
        tensor.ClearField("raw_data")
    return model


@pytest.mark.parametrize(
    "settings",
    [{}, {"precision": "bf16"}, {"loss": "fragility", "distillation": 0.01}],
)
def test_writes_the_same_graph_with_better_weights(cnn, tmp_path, settings):
    model = onnx.load(cnn)
    onnx.helper.set_model_props(model, {"owner": "someone"})
    onnx.save(model, cnn)
    original = cnn.read_bytes()
    events = run_here(write_job(tmp_path, cnn, **settings), probe(cnn) + frames(STEPS))
    assert events[0] == {
        "event": "ready",
        "step": 0,
        "device": DEVICE.type,
        "precision": settings.get("precision", "fp32"),
    }
    assert {"event": "done", "step": 40, "forwardSamples": 1200}.items() <= events[-1].items()
    images, labels = samples(999, 200)
    assert (runtime_output(cnn, images).argmax(1) == labels).mean() < 0.7
    assert (runtime_output(tmp_path / "trained.onnx", images).argmax(1) == labels).mean() > 0.95
    assert without_weights(tmp_path / "trained.onnx") == without_weights(cnn)
    np.testing.assert_array_equal(stored_arrays(tmp_path / "trained.onnx")["mean"], stored_arrays(cnn)["mean"])
    assert cnn.read_bytes() == original


def as_bytes_nhwc(images):
    return (images * 30 + 128).clip(0, 255).astype(np.uint8).transpose(0, 2, 3, 1)


CONVOLVE = "c = Conv(x, kernel) f = Reshape(c, shape)"
FORMS = {
    "batch of 1": ("(float[1,1,4,4] x) => (float[1,3] y)", f"{CONVOLVE} y = MatMul(f, w)", "logits"),
    "batch of 4": ("(float[4,1,4,4] x) => (float[4,3] y)", f"{CONVOLVE} y = MatMul(f, w)", "logits"),
    "uint8 NHWC": (
        "(uint8[N,4,4,1] x) => (float[N,3] y)",
        "a = Cast<to=1>(x) b = Sub(a, grey) d = Div(b, grey) t = Transpose<perm=[0,3,1,2]>(d) "
        "c = Conv(t, kernel) f = Flatten(c) y = MatMul(f, w)",
        "logits",
    ),
    "float16": ("(float16[N,1,4,4] x) => (float16[N,3] y)", f"{CONVOLVE} y = MatMul(f, w)", "logits"),
    "softmax": (
        "(float[N,1,4,4] x) => (float[N,3] y)",
        f"{CONVOLVE} z = MatMul(f, w) p = Softmax(z) y = Identity(p)",
        "probabilities",
    ),
    "probabilities by hand": (
        "(float[N,1,4,4] x) => (float[N,3] y)",
        f"{CONVOLVE} z = MatMul(f, w) p = LogSoftmax(z) y = Exp(p)",
        "probabilities",
    ),
    "binary logit": ("(float[N,1,4,4] x) => (float[N,1] y)", f"{CONVOLVE} y = MatMul(f, w)", "binary-logit"),
    "sigmoid": (
        "(float[N,1,4,4] x) => (float[N,1] y)",
        f"{CONVOLVE} z = MatMul(f, w) y = Sigmoid(z)",
        "binary-probability",
    ),
}


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize("form", FORMS)
def test_learns_whatever_form_the_model_has(tmp_path, form, precision):
    signature, body, scores = FORMS[form]
    binary, dtype = scores.startswith("binary"), np.float16 if form == "float16" else np.float32
    encode = as_bytes_nhwc if form == "uint8 NHWC" else lambda images: images.astype(dtype)
    model = save_model(
        tmp_path / "model.onnx",
        f"{signature} {{ {body} }}",
        kernel=normal(2, 1, 1, 1).astype(dtype),
        w=(normal(32, 1 if binary else 3) / 3).astype(dtype),
        shape=[int(form[-1]) if form.startswith("batch") else -1, 32],
        grey=np.float32(128),
    )

    def make(step, count=15):  # no multiple of the fixed batch
        images, labels = samples(step, count, 2 if binary else 3)
        return {"labels": labels, "clean/x": encode(images)}

    test = make(999, 200)
    job = write_job(tmp_path, model, scores=scores, precision=precision, learningRate=0.2)
    run_here(job, probe(model, test["clean/x"]) + frames(STEPS, make))

    def accuracy(path):
        output = runtime_output(path, test["clean/x"])
        return (
            (output[:, 0] > (0.5 if form == "sigmoid" else 0) if binary else output.argmax(1)) == test["labels"]
        ).mean()

    assert accuracy(model) < 0.9 < accuracy(tmp_path / "trained.onnx")


def test_a_step_is_bounded_by_what_it_does_to_the_outputs(tmp_path):
    """Many weights that cancel each other out make a model sensitive, as wide and deep ones are."""
    inputs = {"labels": np.arange(16) % 2, "clean/x": normal(16, 2000) + 3}
    text = "(float[N,2000] x) => (float[N,2] y) { y = MatMul(x, w) }"
    model = save_model(tmp_path / "model.onnx", text, w=normal(2000, 2) / 50)
    data = probe(model, inputs["clean/x"]) + frames([0], lambda _: inputs)

    def shift(name, **changes):
        done = run_here(write_job(tmp_path / name, model, steps=1, **changes), data)[-1]
        paths = (model, tmp_path / name / "trained.onnx")
        before, after = (np.diff(runtime_output(path, inputs["clean/x"])) for path in paths)
        return done.get("learningRate"), np.linalg.norm(after - before) / np.linalg.norm(before)

    assert shift("stated", learningRate=0.05)[1] > 0.5
    assert shift("bounded", learningRate=0.05, maxShift=0.1)[1] == pytest.approx(0.1, abs=0.03)
    assert shift("within", learningRate=1e-5, maxShift=0.1)[0] == 1e-5


def test_a_saturated_softmax_still_learns(tmp_path):
    text = "(float[N,1] x) => (float[N,2] y) { z = MatMul(x, w) y = Softmax(z) }"
    model = save_model(tmp_path / "model.onnx", text, w=np.float32([[200, -200]]))
    x = np.float32([[1]])
    data = probe(model, x) + frames(STEPS, lambda _: {"labels": np.int64([1]), "clean/x": x})
    run_here(write_job(tmp_path, model, scores="probabilities"), data)
    assert runtime_output(tmp_path / "trained.onnx", x).argmax() == 1


def test_auto_precision_stays_in_fp32_where_bf16_would_change_the_outputs(tmp_path):
    text = "(float[N,2] x) => (float[N,2] y) { y = MatMul(x, w) }"
    model = save_model(tmp_path / "model.onnx", text, w=np.float32([[1, -1], [-1, 1]]))
    job = write_job(tmp_path, model, task="check", precision="auto")
    assert run_here(job, probe(model, np.float32([[1000, 1001]])))[0]["precision"] == "fp32"


def test_a_check_writes_nothing(cnn, tmp_path):
    events = run_here(write_job(tmp_path, cnn, task="check"), probe(cnn))
    assert [event["event"] for event in events] == ["ready", "done"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["job.json", "model.onnx"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("a = LRN<size=3>(x) b = Hardmax(a) y = Conv(b, w)", "operators Hardmax, LRN.*AEB_TRAINER"),
        ("d = DequantizeLinear(w, w) y = Conv(x, d)", "quantised.*float model"),
        ("d = com.microsoft.FastGelu(x) y = Conv(d, w)", "optimised for ONNX Runtime.*plain export"),
        ("l, y = ai.onnx.ml.TreeEnsembleClassifier(x)", "made of trees.*AEB_TRAINER"),
        ("l, y = ai.onnx.ml.LinearClassifier(x)", "black_op"),
        ("y = Relu(x)", "no float weights"),
        ("y = Conv(x, w)", "differ from ONNX Runtime"),
        ("y = Gemm(x, w)", "cannot run the Gemm node"),
    ],
)
def test_refuses_a_model_that_it_cannot_train(tmp_path, body, message):
    text = f"(float[N,1,4,4] x) => (float[] y) {{ {body} }}"
    model = save_model(tmp_path / "model.onnx", text, w=np.float32([[[[2]]]]))
    x = samples(0)[0]
    with pytest.raises(UserError, match=message):
        run_here(write_job(tmp_path, model, task="check"), frame(-1, {"clean/x": x, "expected": 2.1 * x}))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"formatVersion": 2}, "format 1"),
        ({"steps": 1.5}, '"steps" is 1.5'),
        ({"loss": "hinge"}, '"cross-entropy" or "fragility"'),
        ({"naturalShare": 1.5}, "from 0 to 1"),
        ({"anchor": 1}, "below 1"),
        ({"blends": [0.5]}, "a list of objects"),
        ({"outputName": "scores"}, "one of its outputs: y"),
        ({"scores": "binary-logit"}, "one score a sample"),
        ({"model": "missing.onnx"}, "Cannot read missing.onnx"),
        ({"model": "job.json"}, "as an ONNX model"),
        ({"output": "model.onnx"}, "would overwrite"),
        ({"learningRate": 1e30}, "NaN or infinite at step 1"),
        ({"learningRate": 1e30, "steps": 1}, "NaN or infinite"),
    ],
)
def test_refuses_a_bad_job_and_writes_no_model(cnn, tmp_path, monkeypatch, changes, message):
    monkeypatch.chdir(tmp_path)
    job = write_job(tmp_path, cnn, steps=3)
    job.write_text(json.dumps(json.loads(job.read_text()) | changes))
    with pytest.raises(UserError, match=message):
        run_here(job, probe(cnn) + frames(range(3)))
    assert not (tmp_path / "trained.onnx").exists()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"nonsense\n", "malformed"),
        (frame(5, batch(0)), "step 5 in place of 0"),
        (frame(0, {"clean/x": batch(0)["clean/x"]}), "needs the array labels"),
        (frame(0, batch(0) | {"labels": np.full(16, 3)}), "label 3, but the model has 3 classes"),
        (frame(0, batch(0) | {"changed/x": normal(2, 17, 1, 4, 4)}), "C at most B"),
        (frame(0, batch(0) | {"inPlace": np.ones((3, 9), bool)}), r"needs inPlace \[K, C\]"),
        (frame(0, batch(0) | {"view/0/x": normal(2, 1, 4, 4)}), "send changed/INPUT"),
        (frame(0, PLAIN | {"rows": np.arange(15)}), r"needs rows \[B\]"),
        (frame(0, PLAIN | {"rows": np.arange(16) + 1}), "row 16 of an output with 16 rows"),
        (frame(0, PLAIN | {"lists": np.int64([8, 7]), "labels": np.int64([0, 0])}), "add up to the rows"),
        (frame(0, PLAIN | {"lists": np.int64([8, 8]), "labels": np.int64([0, 8])}), "a label within each list"),
        (frame(0, LISTS | {"view/0/x": normal(2, 1, 4, 4), "view/0/replaces": np.int64([1, 1])}), "without repeats"),
        (frame(0, LISTS | {"view/0/x": normal(1, 1, 4, 4), "view/0/replaces": np.int64([16])}), "row 16 of 16"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refuses_a_bad_frame(cnn, tmp_path, data, message):
    with pytest.raises(UserError, match=message):
        run_here(write_job(tmp_path, cnn, steps=1), probe(cnn) + data)


def checkpoints_of(folder, model, **changes):
    return Checkpoints(read_job(write_job(folder, model, **changes)), read_graph(model, "y"))


def test_a_stale_attempt_cannot_replace_a_later_checkpoint(cnn, tmp_path):
    live, stale = checkpoints_of(tmp_path, cnn), checkpoints_of(tmp_path, cnn)
    live.save(Progress("fp32", step=10), [torch.ones(1)])
    stale.save(Progress("fp32", step=9), [torch.zeros(1)])
    assert live.load() == (Progress("fp32", step=10), [torch.ones(1)])
    live.save(Progress("fp32", step=11), [])
    assert len(list((tmp_path / "checkpoints").iterdir())) == 1


def test_ignores_the_checkpoint_of_another_job_and_a_damaged_one(cnn, tmp_path):
    checkpoints_of(tmp_path, cnn).save(Progress("fp32", step=10), [])
    assert checkpoints_of(tmp_path, cnn, learningRate=0.5).load() is None
    assert checkpoints_of(tmp_path, small_cnn(tmp_path / "other.onnx", seed=1)).load() is None
    (path,) = (tmp_path / "checkpoints").iterdir()
    path.write_bytes(path.read_bytes()[:100])
    assert checkpoints_of(tmp_path, cnn).load() is None


def test_reads_a_checkpoint_of_format_1(cnn, tmp_path):
    checkpoints_of(tmp_path, cnn).save(Progress("fp32"), [])
    (path,) = (tmp_path / "checkpoints").iterdir()
    progress = {"precision": "fp32", "step": 10, "loss": 0.5, "forward_samples": 3}
    torch.save({"formatVersion": 1, "progress": progress, "tensors": []}, path)
    assert checkpoints_of(tmp_path, cnn).load() == (Progress("fp32", 10, 0.5, 3), [])


def test_refuses_a_checkpoint_of_a_later_release_and_keeps_it(cnn, tmp_path):
    checkpoints_of(tmp_path, cnn).save(Progress("fp32", step=10), [])
    (path,) = (tmp_path / "checkpoints").iterdir()
    torch.save({**torch.load(path), "formatVersion": 3}, path)
    with pytest.raises(UserError, match=r"\.pt has format version 3, and this aeb reads up to 2"):
        checkpoints_of(tmp_path, cnn).load()
    assert path.exists()


def test_a_stale_attempt_does_not_bring_a_removed_folder_back(cnn, tmp_path):
    stale = checkpoints_of(tmp_path, cnn)
    (tmp_path / "checkpoints").rmdir()
    stale.save(Progress("fp32", step=10), [])
    assert not (tmp_path / "checkpoints").exists()


def test_a_resumed_job_hands_back_the_population_and_the_latest_scores(cnn, tmp_path):
    def make(step):
        return batch(step) | {"population": np.frombuffer(f"after {step}".encode(), np.uint8)}

    job = write_job(tmp_path, cnn, scoreLag=4, checkpointSeconds=0)
    events = run_here(job, probe(cnn) + frames(STEPS, make))
    scores = [event["scores"] for event in events if event["event"] == "scores"]
    assert (events[0]["population"], events[0]["recentScores"], np.shape(scores)) == (None, [], (40, 3, 10))
    ready = run_here(job, probe(cnn))[0]
    assert (ready["step"], ready["population"], ready["recentScores"]) == (40, "after 39", scores[-4:])


def test_each_anchor_moves_the_written_weights_towards_the_teacher(cnn, tmp_path):
    blends = [{"anchor": 0, "output": str(tmp_path / "free/model.onnx")}]
    run_here(write_job(tmp_path, cnn, anchor=0.25, blends=blends), probe(cnn) + frames(STEPS))
    free, anchored = stored_arrays(tmp_path / "free/model.onnx"), stored_arrays(tmp_path / "trained.onnx")
    assert any(not np.allclose(free[name], anchored[name]) for name in free)
    for name, original in stored_arrays(cnn).items():
        np.testing.assert_allclose(anchored[name], 0.75 * free[name] + 0.25 * original, atol=1e-6)
