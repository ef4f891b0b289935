import numpy as np
import pytest
import torch

from aeb_trainer.channel import Frame
from aeb_trainer.frames import read_probe
from aeb_trainer.padding import unpadded_groups
from aeb_trainer.probe import ignores_padding
from support import DEVICE, load_network, network_output, normal, open_session, prefixed, save_model

LENGTHS = np.random.default_rng(0).permutation([200, 190, *range(5, 35)])
MASK = (np.arange(200) < LENGTHS[:, None]).astype(np.int64)
TOKENS = {"ids": MASK * np.random.default_rng(0).integers(1, 9, MASK.shape), "attention_mask": MASK}


def summed_embeddings(path, summed, length="T"):
    text = f"""(int64[N,{length}] ids, int64[N,{length}] attention_mask) => (float[N,3] y) {{
        words = Gather(table, ids)
        kept = Cast<to=1>(attention_mask)
        column = Unsqueeze(kept, two)
        masked = Mul(words, column)
        y = ReduceSum<keepdims=0>({summed}, one)
    }}"""
    return save_model(path, text, table=normal(9, 3), one=[1], two=[2])


def test_groups_leave_out_most_padding_and_give_each_row_its_own_output(tmp_path):
    groups, _ = unpadded_groups({name: torch.from_numpy(array) for name, array in TOKENS.items()})
    assert sum(group["ids"].numel() for group in groups) < 1.5 * MASK.sum() < 0.25 * MASK.size
    model = summed_embeddings(tmp_path / "model.onnx", "masked")
    network = load_network(model)
    network.drops_padding = True
    np.testing.assert_allclose(network_output(network, **TOKENS), open_session(model).run(None, TOKENS)[0], atol=1e-3)


@pytest.mark.parametrize(
    ("summed", "length", "drops"), [("masked", "T", True), ("words", "T", False), ("masked", 200, False)]
)
def test_padding_stays_for_a_model_that_reads_it_or_has_one_length(tmp_path, summed, length, drops):
    model = summed_embeddings(tmp_path / "model.onnx", summed, length)
    arrays = prefixed("clean", TOKENS) | {"expected": open_session(model).run(None, TOKENS)[0]}
    assert ignores_padding(load_network(model), read_probe(Frame(-1, arrays), DEVICE)) == drops
