"""Converts a BERT cross-encoder to ONNX with PyTorch alone: convert_bert.py SOURCE_FOLDER OUT.onnx."""

import functools
import json
import sys
from pathlib import Path

import torch
from torch import Tensor

sys.path.append(str(Path(__file__).parents[1] / "text"))
from convert_distilbert import DistilBert, export, read_safetensors

# BERT's layers are DistilBERT's under other names.
RENAMED = {
    **{f"self.{part}": f"{part[0]}_lin" for part in ("query", "key", "value")},
    "attention.output.dense": "attention.out_lin",
    "bert.pooler.dense": "pre_classifier",
}
INPUTS = ["input_ids", "attention_mask", "token_type_ids"]


class Bert(torch.nn.Module):
    def __init__(self, parts: DistilBert) -> None:
        super().__init__()
        self.parts = parts

    def forward(self, ids: Tensor, mask: Tensor, types: Tensor) -> Tensor:
        parts = self.parts
        words, kinds, positions = (
            parts.weights[f"bert/embeddings/{name}_embeddings/weight"] for name in ("word", "token_type", "position")
        )
        x = parts.norm("bert/embeddings/LayerNorm", words[ids] + kinds[types] + positions[: ids.shape[1]])
        padding = (mask[:, None, None, :].float() - 1) * 1e9
        for layer in (f"bert/encoder/layer/{index}" for index in range(parts.layers)):
            x = parts.norm(f"{layer}/attention/output/LayerNorm", x + parts.attend(f"{layer}/attention", x, padding))
            hidden = torch.nn.functional.gelu(parts.linear(f"{layer}/intermediate/dense", x))
            x = parts.norm(f"{layer}/output/LayerNorm", x + parts.linear(f"{layer}/output/dense", hidden))
        return parts.linear("classifier", parts.linear("pre_classifier", x[:, 0]).tanh())


def main(source: Path, out: Path) -> None:
    config = json.loads((source / "config.json").read_text())
    weights = {
        functools.reduce(lambda name, old: name.replace(old, RENAMED[old]), RENAMED, name): value
        for name, value in read_safetensors(source / "model.safetensors").items()
    }
    export(Bert(DistilBert(weights, config["num_hidden_layers"], config["num_attention_heads"])), INPUTS, out)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
