import numpy as np
import onnx
import pytest
import torch

from aeb_trainer import model_file
from support import load_network, network_output, normal, runtime_output, save_model, stored_arrays


@pytest.fixture
def transformer(tmp_path):
    """The parts of a ViT export, with normalisation in the graph and an attention mask."""
    return save_model(
        tmp_path / "model.onnx",
        """(float[N,3,2,2] x) => (float[N,1] y) {
            centred = Add(x, minus_mean)
            scaled = Mul(centred, inverse_std)
            patches = Conv(scaled, kernel)
            flat = Reshape(patches, token_shape)
            tokens = Transpose<perm=[0,2,1]>(flat)
            count = Shape<end=1>(x)
            repeats = Concat<axis=0>(count, ones)
            class_tokens = Expand(class_token, repeats)
            all = Concat<axis=1>(class_tokens, tokens)
            placed = Add(all, positions)
            turned = Transpose(query)
            q = MatMul(placed, turned)
            k = Transpose<perm=[0,2,1]>(placed)
            products = MatMul(q, k)
            cooled = Mul(products, attention_scale)
            masked = Add(cooled, mask)
            attention = Softmax(masked)
            mixed = MatMul(attention, placed)
            shifted = Add(mixed, three)
            gained = Mul(shifted, gain)
            first = Gather<axis=1>(gained, zero)
            score = MatMul(first, head)
            y = Add(score, head_bias)
        }""",
        **{"minus_mean": normal(3, 1, 1), "inverse_std": normal(3, 1, 1, seed=1), "kernel": normal(8, 3, 1, 1)},
        **{"token_shape": [0, 8, 4], "ones": [1, 1], "zero": 0, "class_token": normal(1, 1, 8)},
        **{"positions": normal(1, 5, 8), "query": normal(8, 8), "attention_scale": np.float32([0.35])},
        **{"mask": -100 * np.eye(5, dtype=np.float32), "three": np.float32(3), "gain": normal(8)},
        **{"head": normal(8, 1), "head_bias": np.float32([0])},
    )


def test_trains_layers_and_embeddings_but_not_normalisation_scales_or_masks(transformer):
    expected = {"kernel", "class_token", "positions", "query", "gain", "head", "head_bias"}
    assert load_network(transformer).weights.keys() == expected


def test_shape_arithmetic_follows_each_batch_size(transformer):
    network = load_network(transformer)
    for count in (2, 5, 2):
        x = normal(count, 3, 2, 2)
        found = network_output(network, x=x)
        np.testing.assert_allclose(found, runtime_output(transformer, x), rtol=1e-3, atol=1e-3)


def test_constants_follow_the_weights_to_another_device(transformer):
    # The meta device has no values and refuses tensors from the CPU, so a misplaced tensor fails as it would on a GPU.
    network = load_network(transformer, device=torch.device("meta"))
    assert network.logits({"x": torch.empty(2, 3, 2, 2, device="meta")}).shape == (2, 1)


def test_batch_norm_statistics_are_not_weights(cnn):
    assert list(load_network(cnn).weights) == ["kernel", "scale", "shift", "matrix", "bias"]


def test_a_deduplicated_tensor_trains_unless_it_is_also_a_statistic(tmp_path):
    path = save_model(
        tmp_path / "model.onnx",
        """(float[N,2] x) => (float[N,2] y) {
            held = Constant<value=float[2,2]{1,2,3,4}>()
            again = Identity(held)
            variance = Identity(scale)
            a = MatMul(x, held)
            b = BatchNormalization(a, scale, shift, mean, variance)
            y = MatMul(b, again)
        }""",
        **{"scale": np.float32([1, 1]), "shift": np.float32([0, 0]), "mean": np.float32([0, 0])},
    )
    network = load_network(path)
    assert network.weights.keys() == {"held", "shift"}
    model_file.write_model(network.graph, {"held": torch.eye(2)}, tmp_path / "new.onnx")
    np.testing.assert_allclose(runtime_output(tmp_path / "new.onnx", np.float32([[3, 5]])), [[3, 5]], rtol=1e-4)


def test_an_embedding_table_trains_and_other_outputs_do_not_count(tmp_path):
    text = """(int64[N,3] x) => (float[N,4] y, int64[N,1] label) {
        words = Gather(table, x)
        y = ReduceMean<axes=[1], keepdims=0>(words)
        label = ArgMax<axis=1>(y)
    }"""
    assert list(load_network(save_model(tmp_path / "model.onnx", text, table=normal(9, 4))).weights) == ["table"]


def test_local_functions_are_run_and_kept(tmp_path):
    model = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["": 17, "local": 1]>
        graph (float[N,2] x) => (float[N,2] y) <float[2,2] w = {1,2,3,4}> { y = local.Dense(x, w) }
        <domain: "local", opset_import: ["": 17]>
        Dense (a, b) => (c) { c = MatMul(a, b) }""")
    onnx.save(model, tmp_path / "model.onnx")
    network = load_network(tmp_path / "model.onnx")
    assert network_output(network, x=np.ones((1, 2))).tolist() == [[4, 6]]
    model_file.write_model(network.graph, {"w": network.weights["w"] * 2}, tmp_path / "new.onnx")
    assert runtime_output(tmp_path / "new.onnx", np.float32([[1, 1]])).tolist() == [[8, 12]]


@pytest.mark.parametrize(("limit", "files"), [(2**31, ["new.onnx"]), (100, ["new.onnx", "new.onnx.data"])])
def test_weights_are_external_only_past_the_size_limit(cnn, tmp_path, monkeypatch, limit, files):
    monkeypatch.setattr(model_file, "MAX_INLINE_BYTES", limit)
    before = stored_arrays(cnn)["matrix"]
    onnx.save(onnx.load(cnn), cnn, save_as_external_data=True, location="weights.bin", size_threshold=0)
    network = load_network(cnn)
    model_file.write_model(network.graph, {"matrix": network.weights["matrix"] + 1}, tmp_path / "out/new.onnx")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == files
    np.testing.assert_array_equal(stored_arrays(tmp_path / "out/new.onnx")["matrix"], before + 1)
