"""Each loss against the same sum worked out in NumPy from ONNX Runtime's outputs."""

import numpy as np
import pytest

from aeb_trainer.channel import Frame
from aeb_trainer.frames import read_batch
from aeb_trainer.job import read_job
from aeb_trainer.objective import batch_loss
from support import DEVICE, batch, load_network, runtime_output, save_model, small_cnn, write_job

ARRAYS = batch(0)
LABELS = ARRAYS["labels"]


def log_softmax(logits):
    return logits - np.log(np.exp(logits).sum(-1, keepdims=True))


def entropies(logits):
    return -log_softmax(logits)[np.arange(len(logits)), LABELS[: len(logits)]]


def divergence(reference, logits):
    return (np.exp(log_softmax(reference)) * (log_softmax(reference) - log_softmax(logits))).sum(-1).mean()


def loss_of(model, teacher_path=None, arrays=ARRAYS, **settings):
    job = read_job(write_job(model.parent, model, **settings))
    network, teacher = (path and load_network(path, unbatched="rows" in arrays) for path in (model, teacher_path))
    loss, passes, _ = batch_loss(job, network, teacher, read_batch(Frame(0, arrays), DEVICE))
    return pytest.approx(loss.item(), rel=1e-4), passes


@pytest.fixture
def clean(cnn):
    return runtime_output(cnn, ARRAYS["clean/x"])


@pytest.fixture
def ranked(cnn):
    """[3, 10, classes]: the logits of each sample's views, the hardest first."""
    logits = np.stack([runtime_output(cnn, view) for view in ARRAYS["changed/x"]])
    return logits[np.argsort([-entropies(view) for view in logits], axis=0), np.arange(10)]


@pytest.mark.parametrize(("keep", "passes"), [(1, 30), (2, 30), (3, 0), (4, 0)])
def test_the_hardest_views_replace_their_clean_samples(cnn, clean, ranked, keep, passes):
    expected = np.concatenate([*map(entropies, ranked[:keep]), entropies(clean)[10:]]).mean()
    assert loss_of(cnn, keepViews=keep) == (expected, passes)


@pytest.mark.parametrize("keep", [1, 3])
def test_each_view_is_scored_by_the_confidence_that_it_costs(cnn, clean, keep):
    job = read_job(write_job(cnn.parent, cnn, keepViews=keep))
    scores = batch_loss(job, load_network(cnn), None, read_batch(Frame(0, ARRAYS), DEVICE)).lost_confidence
    expected = [1 - np.exp(-entropies(runtime_output(cnn, view))) for view in ARRAYS["changed/x"]]
    np.testing.assert_allclose(scores.cpu().numpy(), expected, atol=1e-4)


def test_distillation_holds_every_row_to_the_teacher_without_its_mistakes(cnn, clean, ranked, tmp_path):
    teacher = small_cnn(tmp_path / "teacher.onnx", seed=1)
    rows = np.concatenate([ranked[0], clean[10:]])
    taught = runtime_output(teacher, ARRAYS["clean/x"])
    assert (taught.argmax(1) != LABELS).any()
    for row, label in zip(taught, LABELS, strict=True):
        row[[label, row.argmax()]] = row[[row.argmax(), label]]
    expected = entropies(rows).mean() + 0.5 * 25 * divergence(taught / 5, rows / 5)
    assert loss_of(cnn, teacher, distillation=0.5)[0] == expected


def test_fragility_leans_towards_the_largest_losses(cnn):
    assert loss_of(cnn, loss="fragility")[0].expected > 1.1 * loss_of(cnn)[0].expected


def test_ridge_adds_half_the_squares_of_the_matrices_and_kernels(cnn):
    squares = sum(float(each.detach().square().sum()) for each in load_network(cnn).weights.values() if each.ndim > 1)
    assert loss_of(cnn, ridge=0.1)[0] == loss_of(cnn)[0].expected + 0.05 * squares


def test_piat_on_classes_holds_each_view_to_its_clean_sample(cnn, clean, ranked):
    expected = 0.25 * entropies(clean).mean() + 0.75 * divergence(clean[:10], ranked[0])
    assert loss_of(cnn, loss="piat-kl", naturalShare=0.25)[0] == expected


@pytest.mark.parametrize("settings", [{"keepViews": 1}, {"keepViews": 3, "loss": "piat-kl"}, {"distillation": 1}])
def test_given_rows_of_the_output_train_as_a_batch_of_just_those_would(cnn, tmp_path, settings):
    teacher = small_cnn(tmp_path / "teacher.onnx", seed=1)
    unlabelled = np.ones((2, 1, 4, 4), np.float32)
    arrays = {"labels": LABELS, "clean/x": np.concatenate([unlabelled, ARRAYS["clean/x"]]), "rows": np.arange(16) + 2}
    for number, view in enumerate(ARRAYS["changed/x"]):
        arrays[f"view/{number}/x"] = np.concatenate([view[::-1], unlabelled[:number]])
        arrays[f"view/{number}/rows"] = np.arange(10)[::-1].copy()
    loss, passes = loss_of(cnn, teacher, **settings)
    assert loss_of(cnn, teacher, arrays, **settings) == (loss.expected, passes)


@pytest.fixture
def ranker(tmp_path):
    """Its score is its input."""
    text = "(float[N,1] x) => (float[N,1] y) { z = MatMul(x, w) y = Sigmoid(z) }"
    return save_model(tmp_path / "ranker.onnx", text, w=np.float32([[1]]))


def lists(*scores, attacks):
    """Each list's first row is the relevant one. An attack gives the new scores of some rows."""
    arrays = {"labels": np.zeros(len(scores), np.int64), "lists": np.int64([len(each) for each in scores])}
    arrays["clean/x"] = np.concatenate(scores, dtype=np.float32)[:, None]
    for number, attack in enumerate(attacks):
        arrays[f"view/{number}/x"] = np.float32(list(attack.values()))[:, None]
        arrays[f"view/{number}/replaces"] = np.int64(list(attack))
    return arrays


@pytest.mark.parametrize(
    ("loss", "share", "expected"),
    [
        ("piat-kl", 1, 0.40761),
        ("piat-kl", 0, 0.13762),
        ("piat-listnet", 0, 0.97001),
        ("piat-listmle", 0, 1.65435),
        ("piat-kl", 0.5, 0.27261),
    ],
)
def test_piat_has_its_check_values(ranker, loss, share, expected):
    arrays = lists([2, 1, 0], attacks=[{2: 1.5}])
    assert loss_of(ranker, arrays=arrays, loss=loss, naturalShare=share)[0] == expected


@pytest.mark.parametrize("loss", ["cross-entropy", "piat-kl", "piat-listnet", "piat-listmle"])
def test_a_short_list_loses_the_same_beside_a_long_one(ranker, loss):
    short, long = [2, 1, 0], [1, 3, -2, 0, 0.5, 1]
    apart = [
        loss_of(ranker, arrays=lists(scores, attacks=[{2: 1.5}]), loss=loss)[0].expected for scores in (short, long)
    ]
    assert loss_of(ranker, arrays=lists(short, long, attacks=[{2: 1.5, 5: 1.5}]), loss=loss)[0] == np.mean(apart)


def test_plain_adversarial_training_takes_the_hardest_attacked_list(ranker):
    arrays = lists([2, 1, 0], [1, 0], attacks=[{2: 0.5}, {2: 1.5}])
    expected = -(log_softmax(np.float32([2, 1, 1.5]))[0] + log_softmax(np.float32([1, 0]))[0]) / 2
    assert loss_of(ranker, arrays=arrays) == (expected, 2)
