"""Training of the token embeddings that changes bring in."""

import numpy as np
import pytest

from aeb_trainer.errors import StoppedError
from aeb_trainer.model_file import read_graph
from aeb_trainer.network import Network
from aeb_trainer.tokens import token_table
from support import DEVICE, frame, frames, open_session, prefixed, run_here, save_model, stored_arrays, write_job
from test_exports import TRANSFORMERS, unpack

FILLER, BLAME, PRAISE, MISSPELT_PRAISE, UNUSED = range(5)
TABLE = np.float32([[0.1, 0.1], [1, 0], [0, 1], [0.5, 0], [0.3, 0.3]])
CLEAN = np.int64([[FILLER, PRAISE], [FILLER, BLAME]])
CHANGED = np.int64([[FILLER, MISSPELT_PRAISE], [FILLER, BLAME]])
STEPS = 12


def bag_of_words(path, batch="N"):
    text = f"""(int64[{batch},T] ids) => (float[{batch},2] y) {{
        words = Gather(table, ids)
        summed = ReduceSum<keepdims=0>(words, one)
        y = MatMul(summed, matrix)
    }}"""
    return save_model(path, text, table=TABLE, matrix=np.float32([[2, -2], [-2, 2]]), one=[1])


def train(folder, model, steps=range(STEPS), **settings):
    job = write_job(folder, model, steps=STEPS, tokenRate=0.3, **settings)
    probe = frame(-1, {"clean/ids": CLEAN, "expected": open_session(model).run(None, {"ids": CLEAN})[0]})
    arrays = {"labels": np.int64([1, 0])} | prefixed("clean", {"ids": CLEAN}) | {"changed/ids": CHANGED[None]}
    run_here(job, probe + frames(steps, lambda _: arrays))
    return folder / "trained.onnx"


@pytest.mark.parametrize("batch", ["N", 2])
def test_only_the_token_that_a_change_brings_in_moves_and_it_learns_its_meaning(tmp_path, batch):
    model = bag_of_words(tmp_path / "model.onnx", batch)
    trained = train(tmp_path, model, trains="tokens")
    before, after = stored_arrays(model), stored_arrays(trained)
    assert np.flatnonzero((before["table"] != after["table"]).any(1)).tolist() == [MISSPELT_PRAISE]
    assert (before["matrix"] == after["matrix"]).all()
    answers = [open_session(path).run(None, {"ids": CHANGED})[0].argmax(1).tolist() for path in (model, trained)]
    assert answers == [[0, 0], [1, 0]]


def test_the_layers_train_beside_the_tokens_and_a_stopped_job_resumes_exactly(tmp_path):
    model = bag_of_words(tmp_path / "model.onnx")
    whole = train(tmp_path / "whole", model, trains="all")
    assert (stored_arrays(whole)["matrix"] != stored_arrays(model)["matrix"]).all()
    with pytest.raises(StoppedError):
        train(tmp_path / "parts", model, range(9), trains="all")
    [saved] = (tmp_path / "parts" / "checkpoints").iterdir()
    resumed = train(tmp_path / "parts", model, range(int(saved.stem.split("-")[1]), STEPS), trains="all")
    assert resumed.read_bytes() == whole.read_bytes()


@pytest.mark.parametrize("name", TRANSFORMERS)
def test_every_exporters_token_table_is_found(tmp_path, name):
    model = unpack(name, tmp_path)
    network = Network(read_graph(model, open_session(model).get_outputs()[0].name), "logits", DEVICE)
    assert len(token_table(network, 0.1).weight) == 24
