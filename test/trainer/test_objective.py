"""Each loss against the same sum worked out in NumPy from ONNX Runtime's outputs."""

import numpy as np
import pytest

from aeb_trainer.batch import read_batch
from aeb_trainer.channel import Frame
from aeb_trainer.job import read_job
from aeb_trainer.objective import batch_loss
from support import CPU, batch, load_network, runtime_output, small_cnn, write_job

ARRAYS = batch(0)
LABELS = ARRAYS["labels"]


def log_softmax(logits):
    return logits - np.log(np.exp(logits).sum(-1, keepdims=True))


def entropies(logits):
    return -log_softmax(logits)[np.arange(len(logits)), LABELS[: len(logits)]]


def divergence(reference, logits):
    return (np.exp(log_softmax(reference)) * (log_softmax(reference) - log_softmax(logits))).sum(-1).mean()


def loss_of(model, teacher_path=None, **settings):
    job = read_job(write_job(model.parent, model, **settings))
    teacher = teacher_path and load_network(teacher_path)
    loss, passes = batch_loss(job, load_network(model), teacher, read_batch(Frame(0, ARRAYS), CPU))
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


def test_consistency_trains_clean_samples_and_views_together(cnn, clean, ranked):
    entropy = np.concatenate([*map(entropies, ranked[:2]), entropies(clean)]).mean()
    assert loss_of(cnn, keepViews=2, consistency=3)[0] == entropy + 3 * divergence(clean[:10], ranked[:2])


def test_distillation_holds_every_row_to_the_teacher_on_the_clean_sample(cnn, clean, ranked, tmp_path):
    teacher = small_cnn(tmp_path / "teacher.onnx", seed=1)
    rows = np.concatenate([ranked[0], clean[10:]])
    taught = runtime_output(teacher, ARRAYS["clean/x"])
    expected = entropies(rows).mean() + 0.5 * 25 * divergence(taught / 5, rows / 5)
    assert loss_of(cnn, teacher, distillation=0.5)[0] == expected


def test_fragility_leans_towards_the_largest_losses(cnn):
    assert loss_of(cnn, loss="fragility")[0].expected > 1.1 * loss_of(cnn)[0].expected
