"""Regression, multi-label, segmentation and detection, on tiny models."""

import numpy as np
import onnx
import pytest
import torch

from aeb_trainer.channel import Frame
from aeb_trainer.errors import StoppedError, UserError
from aeb_trainer.frames import read_truth_batch
from aeb_trainer.job import read_job
from aeb_trainer.tasks import TASKS
from aeb_trainer.tasks.step import task_loss
from support import DEVICE, frame, frames, normal, open_session, probe, run_here, runtime_output, save_model, write_job

PICTURES = normal(6, 3, 8, 8)
DETECTION = {"loss": "detection-head", "confidence": 0.25}
SEGMENTATION = {"loss": "pixel-cross-entropy", "classes": 3}


def load(model, x=PICTURES, **settings):
    job = read_job(write_job(model.parent, model, **settings))
    return TASKS[job.loss](job, model, {"x": torch.from_numpy(x).to(DEVICE)})


def step(model, arrays, **settings):
    """The loss, the further passes and the scores of a model that is its own teacher."""
    network = load(model, arrays["clean/x"], **settings)
    batch = read_truth_batch(Frame(0, arrays), DEVICE, network.truth)
    loss, passes, scores = task_loss(network.job, network, network, batch)
    return loss.item(), passes, scores.cpu().numpy()


def first_probe(model, x=PICTURES):
    session = open_session(model)
    outputs = zip(session.get_outputs(), session.run(None, {"x": x[:1]}), strict=True)
    return frame(-1, {"clean/x": x, **{f"expected/{output.name}": value for output, value in outputs}})


def linear_regressor(path, unit=1.0):
    weights = f"coefficients=[{unit}, {unit}], intercepts=[{unit}]"
    return save_model(path, f"(float[N,2] x) => (float[N,1] y) {{ y = ai.onnx.ml.LinearRegressor<{weights}>(x) }}")


def regression_batch(step, unit=1.0):
    """Both columns hold the truth, and the changes upset the second."""
    values = normal(32, 1, seed=step)
    changed = np.hstack([values, values + normal(2, 32, 1, seed=step)[0]])
    targets = np.float32(unit) * np.hstack([2 * values + 1, np.full_like(values, 0.5)])
    return {"targets": targets, "clean/x": np.hstack([values, values]), "changed/x": changed[None]}


@pytest.mark.parametrize("unit", [1.0, 100_000.0])
def test_a_linear_regressor_learns_to_do_without_a_noisy_column_in_any_unit(tmp_path, unit):
    model = linear_regressor(tmp_path / "model.onnx", unit)
    data = probe(model, normal(4, 2)) + frames(range(60), lambda step: regression_batch(step, unit))
    run_here(write_job(tmp_path, model, loss="log-huber", steps=60), data)
    [node] = onnx.load(tmp_path / "trained.onnx").graph.node
    assert node.op_type == "LinearRegressor"
    found = runtime_output(tmp_path / "trained.onnx", np.float32([[0, 0], [1, 0], [0, 1]]))[:, 0] / unit
    np.testing.assert_allclose(found, [1, 3, 1], atol=0.1)


def test_a_regressor_trains_on_the_worst_view_and_scores_the_growth_of_its_error(tmp_path):
    views = np.float32([[[0, 1]], [[0, -3]], [[0, 0]]])
    arrays = {"targets": np.float32([[1, 1], [3, 4]]), "clean/x": np.zeros((2, 2), np.float32), "changed/x": views}
    loss, passes, scores = step(linear_regressor(tmp_path / "model.onnx"), arrays, loss="log-huber", distillation=2)
    assert (loss, passes, scores.tolist()) == (
        pytest.approx(2 * (3 * np.log1p(2.5 / 4) + np.log1p(0.125 / 4))),
        3,
        [[0.5], [1], [0]],
    )


@pytest.mark.parametrize(
    ("body", "scores"),
    [
        ("y = MatMul(x, w)", "logits"),
        ("z = MatMul(x, w) y = Sigmoid(z)", "probabilities"),
        ("z = MatMul(x, w) s = Sigmoid(z) y = Concat<axis=1>(s)", "probabilities"),
    ],
)
def test_a_labeller_is_held_to_the_labels_that_the_data_knows(tmp_path, body, scores):
    text = f"(float[N,3] x) => (float[N,3] y) {{ {body} }}"
    model = save_model(tmp_path / "model.onnx", text, w=np.eye(3, dtype=np.float32))
    clean, changed = np.float32([[2, -2, 2]]), np.float32([[[0, -1, 2]]])
    arrays = {"targets": np.float32([[1, 0, -1]]), "clean/x": clean, "changed/x": changed}
    loss, _, harm = step(model, arrays, loss="binary-cross-entropy", scores=scores)
    assert loss == pytest.approx((np.log(2) + np.log1p(np.exp(-1))) / 3, rel=1e-4)
    assert harm[0, 0] == pytest.approx((0.8808 - 0.5) + (0.2689 - 0.1192), abs=1e-3)


def segmenter(path, ending="y = Identity(z)", kind="float"):
    """A pixel's class is its largest channel."""
    text = f"(float[1,3,8,8] x) => ({kind}[] y) {{ z = Conv(x, w) {ending} }}"
    return save_model(path, text, w=np.eye(3, dtype=np.float32)[..., None, None])


@pytest.mark.parametrize(
    ("ending", "kind"),
    [
        ("y = Identity(z)", "float"),
        ("y = Transpose<perm=[0,2,3,1]>(z)", "float"),
        ("y = Softmax<axis=1>(z)", "float"),
        ("s = Softmax<axis=1>(z) y = Transpose<perm=[0,2,3,1]>(s)", "float"),
        ("t = Transpose<perm=[0,2,3,1]>(z) a = ArgMax<axis=3, keepdims=0>(t) y = Cast<to=6>(a)", "int32"),
    ],
)
def test_a_segmenter_meets_its_masks_in_any_layout_and_size_and_skips_ignored_pixels(tmp_path, ending, kind):
    model = segmenter(tmp_path / "model.onnx", ending, kind)
    masks = PICTURES.argmax(1).astype(np.uint8).repeat(4, 1).repeat(4, 2)
    masks[:, 16:] = 255
    shown = PICTURES[:, :, :4]
    expected = (np.log(np.exp(shown).sum(1)) - shown.max(1)).mean()
    assert step(model, {"masks": masks, "clean/x": PICTURES}, **SEGMENTATION)[0] == pytest.approx(expected, rel=1e-4)
    assert run_here(write_job(tmp_path, model, task="check", **SEGMENTATION), first_probe(model))[-1]["event"] == "done"


def test_a_moved_view_is_held_to_the_moved_mask_and_to_the_teacher_on_the_moved_picture(tmp_path):
    model, masks = segmenter(tmp_path / "model.onnx"), PICTURES.argmax(1).astype(np.uint8)
    settings = {**SEGMENTATION, "distillation": 10}
    clean, mirrored = {"masks": masks, "clean/x": PICTURES}, PICTURES[:2, ..., ::-1].copy()
    views = {"changed/x": mirrored[None], "changed/masks": masks[None, :2, :, ::-1].copy()}
    loss, _, scores = step(model, {**clean, **views, "moved/x": mirrored, "movedViews": np.arange(2)}, **settings)
    assert (loss, scores.tolist()) == (pytest.approx(step(model, clean, **settings)[0], rel=1e-4), [[0, 0]])
    assert step(model, {**clean, **views}, **settings)[0] > 2 * loss


def test_a_class_without_labels_is_not_taught_as_background(tmp_path):
    arrays = {"masks": np.zeros((6, 8, 8), np.uint8), "clean/x": PICTURES + np.float32([0, 0, 20])[:, None, None]}
    model = segmenter(tmp_path / "model.onnx")
    assert [step(model, arrays, **SEGMENTATION, unlabelledClasses=some)[0] > 0 for some in ([], [2])] == [True, False]


YOLOX = """b = Conv(f, four) o = Conv(f, one, rare) c = Conv(f, two) os = Sigmoid(o) cs = Sigmoid(c)
    all = Concat<axis=1>(b, os, cs) table = Reshape(all, seven)"""
HEADS = {
    "YOLOX": f"{YOLOX} y = Transpose<perm=[0,2,1]>(table)",
    "suppressed": f"""{YOLOX} xy, sizes, scores = Split<axis=1>(table, parts) wh = Exp(sizes)
        joined = Concat<axis=1>(xy, wh) boxes = Transpose<perm=[0,2,1]>(joined)
        kept = NonMaxSuppression<center_point_box=1>(boxes, scores, most) y = Cast<to=1>(kept)""",
    "YOLOv5": "h = Conv(f, anchored) table = Reshape(h, seven) y = Sigmoid(table)",
    "YOLOv8": """b = Conv(f, eight) c = Conv(f, two) all = Concat<axis=1>(b, c) bins, z = Split<axis=1>(all, halves)
        s = Softmax<axis=1>(bins) mean = Conv(s, counting) cs = Sigmoid(z) y = Concat<axis=1>(mean, cs)""",
    "NanoDet": "h = Conv(f, seven_out) z, d = Split<axis=1>(h, first) cs = Sigmoid(z) y = Concat<axis=1>(cs, d)",
    "queries": "t = Flatten<axis=2>(f) z = MatMul(t, dense) y = Sigmoid(z)",
    "no scores": "y = Conv(f, four)",
}


def detector(path, head="YOLOX"):
    kernels = {"four": 4, "one": 1, "two": 2, "eight": 8, "anchored": 21, "seven_out": 7}
    sizes = {"seven": [1, 7, -1], "parts": [2, 2, 3], "most": [3], "halves": [8, 2], "first": [2, 5]}
    return save_model(
        path,
        f"(float[1,3,8,8] x) => (float[] y) {{ k = Conv(x, stem) g = Sigmoid(k) f = Mul(k, g) {HEADS[head]} }}",
        **{name: normal(count, 8, 1, 1) / 2 for name, count in kernels.items()},
        **{name: np.int64(values) for name, values in sizes.items()},
        **{"stem": normal(8, 3, 1, 1), "rare": np.float32([-3]), "dense": normal(64, 6)},
        counting=np.arange(8, dtype=np.float32).reshape(1, 8, 1, 1),
    )


@pytest.mark.parametrize(
    ("head", "level", "weights"),
    [
        ("YOLOX", (1, [5, 6], 4, [0, 1, 2, 3]), {"four", "one", "rare", "two"}),
        ("suppressed", (1, [5, 6], 4, [0, 1, 2, 3]), {"four", "one", "rare", "two"}),
        ("YOLOv5", (3, [5, 6], 4, [0, 1, 2, 3]), {"anchored"}),
        ("YOLOv8", (1, [8, 9], None, list(range(8))), {"eight", "two"}),
        ("NanoDet", (1, [0, 1], None, [2, 3, 4, 5, 6]), {"seven_out"}),
    ],
)
def test_finds_a_detectors_raw_head_and_leaves_its_decoding_alone(tmp_path, head, level, weights):
    model = detector(tmp_path / "model.onnx", head)
    network = load(model, **DETECTION)
    assert ([each[1:] for each in network.levels], network.weights.keys()) == ([level], {"stem", *weights})
    assert run_here(write_job(tmp_path, model, task="check", **DETECTION), first_probe(model))[-1]["event"] == "done"


@pytest.mark.parametrize(("head", "cause"), [("queries", "DETR"), ("no scores", "no sigmoid")])
def test_refuses_a_detector_whose_head_it_cannot_reach(tmp_path, head, cause):
    with pytest.raises(UserError, match=f"{cause}.*aeb augment"):
        load(detector(tmp_path / "model.onnx", head), **DETECTION)


def test_one_lost_object_or_new_alarm_outweighs_all_the_background(tmp_path):
    network = load(detector(tmp_path / "model.onnx"), **DETECTION)

    def table(background, first, second):
        scores = torch.full((2, 100_000), background)
        scores[0, :2] = torch.tensor([first, second])
        return torch.cat([scores.log(), torch.zeros(4, 100_000)])

    answers = torch.stack([table(0.002, 0.9, 0.001), table(0.001, 0.1, 0.001), table(0.001, 0.9, 0.9)])
    losses, harm = network.judge(answers, table(0.001, 0.9, 0.001).expand_as(answers), torch.zeros(3, 0))
    assert 100 * losses[0] < min(losses[1:])
    assert harm.tolist() == [0, 1, 0.5]


def detection_batch(step):
    """The changes add noise to the last channel, which repeats the first."""
    clean = normal(4, 3, 8, 8, seed=step)[:, [0, 1, 0]]
    return {
        "clean/x": clean,
        "changed/x": clean[:3] + normal(2, 3, 3, 8, 8, seed=step) * np.float32([[[0]], [[0]], [[1]]]),
    }


def test_a_detector_learns_its_clean_answers_and_resumes_to_the_same_bytes(tmp_path):
    model = detector(tmp_path / "model.onnx")
    settings = {**DETECTION, "steps": 30, "blends": [{"anchor": 0.5, "output": str(tmp_path / "blend.onnx")}]}
    run_here(write_job(tmp_path / "whole", model, **settings), first_probe(model) + frames(range(30), detection_batch))
    trained, fresh = tmp_path / "whole/trained.onnx", detection_batch(99)
    clean = runtime_output(model, fresh["clean/x"][:3])[..., 4]
    original, blend, hardened = (
        np.abs(runtime_output(path, fresh["changed/x"][0])[..., 4] - clean).mean()
        for path in (model, tmp_path / "blend.onnx", trained)
    )
    assert hardened < blend < original
    assert hardened < original / 2

    job = write_job(tmp_path / "broken", model, **settings)
    with pytest.raises(StoppedError):
        run_here(job, first_probe(model) + frames(range(12), detection_batch))
    [saved] = (tmp_path / "broken/checkpoints").iterdir()
    run_here(job, first_probe(model) + frames(range(int(saved.stem[-12:]), 30), detection_batch))
    assert (tmp_path / "broken/trained.onnx").read_bytes() == trained.read_bytes()
