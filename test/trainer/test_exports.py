"""Transformers, graph networks and a scikit-learn pipeline, as their own exporters write them."""

import gzip
from pathlib import Path

import numpy as np
import pytest

from aeb_trainer.model_file import read_graph
from aeb_trainer.weights import find_weights
from support import frame, frames, normal, open_session, prefixed, run_here, save_model, write_job

EXPORTS = Path(__file__).with_name("exports")
TRANSFORMERS = sorted(path.name.removesuffix(".onnx.gz") for path in EXPORTS.glob("*bert*.gz"))
STEPS = 40


def unpack(name, folder):
    (folder / "model.onnx").write_bytes(gzip.decompress((EXPORTS / f"{name}.onnx.gz").read_bytes()))
    return folder / "model.onnx"


def scores_of(model, inputs):
    session = open_session(model)
    scores = session.run(None, {each.name: inputs[each.name] for each in session.get_inputs()})[-1]
    return np.float32([list(row.values()) for row in scores]) if isinstance(scores, list) else scores


def train(model, inputs, make, probe_extras=(), **settings):
    """The probe holds the trainer's outputs to ONNX Runtime's."""
    output = open_session(model).get_outputs()[-1].name
    job = write_job(model.parent, model, steps=STEPS, outputName=output, **settings)
    probe = frame(-1, prefixed("clean", inputs) | {"expected": scores_of(model, inputs)} | dict(probe_extras))
    run_here(job, probe + frames(range(STEPS), make))
    return model.parent / "trained.onnx"


def texts(seed, marked, longest):
    """Padded token ids. A marked text starts with the tokens 2 and 3, any other with 2 and 4."""
    random = np.random.default_rng(seed)
    mask = (np.arange(longest) < random.integers(3, longest + 1, (len(marked), 1))).astype(np.int64)
    ids = random.integers(5, 24, mask.shape)
    ids[:, 0], ids[:, 1] = 2, np.where(marked, 3, 4)
    return {"input_ids": np.where(mask, ids, 1), "attention_mask": mask, "token_type_ids": mask * (ids % 2)}


def test_every_family_and_exporter_is_there():
    exporters = ("optimum", "torchscript", "dynamo")
    assert {f"{family}-{by}" for family in ("bert", "distilbert", "roberta") for by in exporters} <= set(TRANSFORMERS)


@pytest.mark.parametrize("name", TRANSFORMERS)
def test_a_transformer_learns_from_texts_of_varying_length(tmp_path, name):
    model, labels = unpack(name, tmp_path), np.arange(16) % 2

    def make(step):
        views = {name: array[None].astype(np.int32) for name, array in texts(step, labels[:8], 4 + step % 3).items()}
        return {"labels": labels} | prefixed("clean", texts(step, labels, 4 + step % 2)) | prefixed("changed", views)

    truth = np.arange(200) % 2
    test = texts(999, truth, 6)
    precision = "bf16" if name == "bert-optimum" else "fp32"
    trained = train(model, test, make, precision=precision)
    before, after = ((scores_of(path, test).argmax(1) == truth).mean() for path in (model, trained))
    assert before < 0.8 < 0.9 < after


@pytest.mark.parametrize("name", TRANSFORMERS)
def test_all_of_a_transformers_parameters_train_and_none_of_its_constants(tmp_path, name):
    model = unpack(name, tmp_path)
    graph = read_graph(model, open_session(model).get_outputs()[0].name)
    parameters = {"bert": 1006, "distilbert": 990, "roberta": 1006}[name.split("-")[0]]
    assert sum(np.prod(graph.stored[weight].dims) for weight in find_weights(graph)) == parameters


@pytest.mark.parametrize("loss", ["cross-entropy", "piat-kl", "piat-listnet", "piat-listmle"])
def test_a_ranker_learns_to_put_the_relevant_row_first(tmp_path, loss):
    model, relevant = unpack("bert-optimum", tmp_path), np.int64([0, 1, 0, 1, 0, 0, 0, 0, 1])

    def make(step):
        attacked = texts(step, [0, 0, 0], 6) | {"replaces": np.int64([0, 4, 5])}
        lists = {"lists": np.int64([3, 2, 4]), "labels": np.int64([1, 0, 3])}
        return lists | prefixed("clean", texts(step, relevant, 5)) | prefixed("view/0", attacked)

    test = texts(999, np.arange(200) % 2, 6)

    def pairs_in_order(path):
        scores = np.diff(scores_of(path, test))
        return (scores[1::2] > scores[::2]).mean()

    assert pairs_in_order(model) < 0.8 < 0.9 < pairs_in_order(train(model, test, make, loss=loss))


def two_communities(seed):
    """A node's own features say little of its class; its neighbours' say a lot. The size varies with the seed."""
    random, nodes = np.random.default_rng(seed), 60 + 2 * (seed % 3)
    labels, sources = np.arange(nodes) % 2, random.integers(nodes, size=400 + seed % 2)
    targets = (sources + 2 * random.integers(nodes, size=len(sources))) % nodes
    edges, adjacency = np.stack([sources, targets]), np.zeros((nodes, nodes), np.float32)
    adjacency[sources, targets] = adjacency[targets, sources] = 1
    x = normal(nodes, 4, seed=seed) + np.float32(labels[:, None] - 0.5) * np.float32([1, -1, 0, 0])
    return {"x": x, "edge_index": edges, "adjacency": adjacency}, labels


def dense_gcn(path):
    text = """(float[N,4] x, float[N,N] adjacency) => (float[N,2] y) {
        eye = EyeLike(adjacency)
        looped = Add(adjacency, eye)
        degrees = ReduceSum(looped, last)
        mean = Div(looped, degrees)
        own = MatMul(x, w)
        mixed = MatMul(mean, own)
        y = Add(mixed, bias)
    }"""
    return save_model(path, text, w=-normal(4, 2), bias=normal(2), last=[1])


@pytest.mark.parametrize("name", ["geometric-gcn", "geometric-gat", "geometric-graphsage", "dense"])
def test_a_graph_network_learns_from_some_of_its_nodes(tmp_path, name):
    model = dense_gcn(tmp_path / "model.onnx") if name == "dense" else unpack(name, tmp_path)
    rows = np.arange(10, 30)

    def make(step):
        graph, labels = two_communities(step)
        fewer_edges = {"edge_index": graph["edge_index"][:, 50:], "rows": rows[:12]}
        return {"labels": labels[rows], "rows": rows} | prefixed("clean", graph) | prefixed("view/0", fewer_edges)

    test, truth = two_communities(999)
    trained = train(model, test, make, {"rows": rows})
    before, after = ((scores_of(path, test).argmax(1) == truth).mean() for path in (model, trained))
    assert after > max(0.9, before + 0.05)


def test_a_pipeline_with_an_input_for_each_column_learns_from_texts_and_gaps(tmp_path):
    def table(seed, count):
        random = np.random.default_rng(seed)
        height = np.where(random.random((count, 1)) < 0.2, np.nan, random.normal(170, 9, (count, 1)))
        colour = random.choice(["red", "grün", "blue", "unknown"], (count, 1)).astype(object)
        columns = {"height": np.float32(height), "floor": random.integers(3, size=(count, 1)), "colour": colour}
        return columns, np.int64(colour[:, 0] == "grün")

    def make(step):
        columns, labels = table(step, 32)
        return {"labels": labels} | prefixed("clean", columns)

    model, (test, truth) = unpack("sklearn-mlp", tmp_path), table(999, 200)
    trained = train(model, test, make, scores="probabilities", learningRate=0.3)
    before, after = ((scores_of(path, test).argmax(1) == truth).mean() for path in (model, trained))
    assert before < 0.85 < 0.95 < after
