"""Feature distillation, against ONNX Runtime's reading of the same inner tensor."""

import numpy as np
import onnx
import pytest

from aeb_trainer.channel import Frame
from aeb_trainer.features import last_feature_map, with_features
from aeb_trainer.frames import read_batch
from aeb_trainer.job import read_job
from aeb_trainer.node import from_array
from aeb_trainer.objective import batch_loss
from support import (
    DEVICE,
    batch,
    frames,
    load_network,
    normal,
    probe,
    run_here,
    runtime_output,
    samples,
    save_model,
    small_cnn,
    write_job,
)

INPUTS = {"x": from_array(samples(0)[0]).to(DEVICE)}
WEIGHTS = {
    **{"kernel": normal(8, 1, 3, 3), "gate": normal(8, 8, 1, 1), "head": normal(8, 3), "embed": normal(4, 8)},
    **{"dense": normal(16, 3), "half": np.float32(0.5), "rows": [-1, 4, 4], "first": np.int64(0)},
}
POOL = "p = GlobalAveragePool(r) f = Flatten(p)"
GRAPHS = {
    "pooled": (f"c = Conv(x, kernel) r = Relu(c) {POOL} y = MatMul(f, head)", ("r", (8, 2, 2))),
    "squeezed and excited": (
        "c = Conv(x, kernel) s = GlobalAveragePool(c) g = Conv(s, gate) r = Mul(c, g) "
        f"{POOL} z = MatMul(f, head) y = Softmax(z)",
        ("r", (8, 2, 2)),
    ),
    "tokens": (
        "t = Reshape(x, rows) e = MatMul(t, embed) k = Gather<axis=1>(e, first) y = MatMul(k, head)",
        ("e", (4, 8)),
    ),
    "dense after preprocessing": ("n = Mul(x, half) f = Flatten(n) y = MatMul(f, dense)", None),
}


def model_of(folder, name, size="N"):
    text = f"(float[{size},1,4,4] x) => (float[{size},3] y) {{ {GRAPHS[name][0]} }}"
    return save_model(folder / f"{name}.onnx", text, **WEIGHTS)


def runtime_features(path, x):
    model = onnx.load(path)
    model.graph.output.insert(0, onnx.ValueInfoProto(name="r"))
    onnx.save(model, path.with_name("opened.onnx"))
    return runtime_output(path.with_name("opened.onnx"), x).reshape(len(x), -1)


@pytest.mark.parametrize("size", ["N", 1, 4])
@pytest.mark.parametrize("name", GRAPHS)
def test_the_last_map_with_channels_and_positions_is_found(tmp_path, name, size):
    assert last_feature_map(load_network(model_of(tmp_path, name, size)), INPUTS) == GRAPHS[name][1]


@pytest.mark.parametrize("size", ["N", 3])
def test_a_pass_keeps_its_features_and_gives_the_same_logits(tmp_path, size):
    path = model_of(tmp_path, "squeezed and excited", size)
    plain = load_network(path)
    network, _ = with_features(plain, plain, "probabilities", INPUTS)
    x = INPUTS["x"][:15]
    logits = network.logits({"x": x}).detach().cpu()
    np.testing.assert_allclose(logits.softmax(1), runtime_output(path, x.cpu().numpy()), atol=1e-4)
    np.testing.assert_allclose(network.features.detach().cpu(), runtime_features(path, x.cpu().numpy()), atol=1e-3)


def test_models_without_a_map_in_common_stay_as_they_are(tmp_path):
    pooled, tokens, dense = (
        load_network(model_of(tmp_path, name)) for name in ("pooled", "tokens", "dense after preprocessing")
    )
    for pair in [(pooled, tokens), (dense, dense)]:
        assert with_features(*pair, "logits", INPUTS) == pair


@pytest.mark.parametrize("is_marked", [True, False])
def test_the_rows_that_are_in_place_are_held_to_the_teachers_map(cnn, tmp_path, is_marked):
    in_place = normal(3, 10) > (0 if is_marked else np.inf)
    arrays = batch(0) | ({"inPlace": in_place.astype(np.uint8)} if is_marked else {})
    teacher = small_cnn(tmp_path / "teacher.onnx", seed=1)

    def loss_at(weight):
        job = read_job(write_job(tmp_path, cnn, distillation=1, featureDistillation=weight))
        networks = with_features(load_network(cnn), load_network(teacher), "logits", INPUTS)
        return batch_loss(job, *networks, read_batch(Frame(0, arrays), DEVICE)).loss.item()

    odds = np.exp([runtime_output(cnn, view) for view in arrays["changed/x"]])
    hardest = (odds[:, range(10), arrays["labels"][:10]] / odds.sum(2)).argmin(0)
    rows = np.concatenate([arrays["changed/x"][hardest, range(10)], arrays["clean/x"][10:]])
    taught = runtime_features(teacher, arrays["clean/x"])
    distances = np.square(runtime_features(cnn, rows) - taught).mean(1) / taught.var(0).mean()
    counted = np.concatenate([in_place[hardest, range(10)], np.ones(6)])
    assert loss_at(3) - loss_at(0) == pytest.approx(3 * (distances * counted).mean(), rel=1e-3)


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_a_job_brings_the_changed_samples_features_towards_the_clean_ones(cnn, tmp_path, precision):
    def darkened(step):
        images, labels = samples(step)
        return {"labels": labels, "clean/x": images, "changed/x": images[None] / 2, "inPlace": np.ones((1, 16), bool)}

    def distance_after(weight):
        folder = tmp_path / str(weight)
        job = write_job(folder, cnn, distillation=0.01, featureDistillation=weight, precision=precision)
        run_here(job, probe(cnn) + frames(range(40), darkened))
        images = samples(999, 200)[0]
        return np.square(runtime_features(folder / "trained.onnx", images / 2) - runtime_features(cnn, images)).mean()

    assert distance_after(100) < distance_after(0) / 10
