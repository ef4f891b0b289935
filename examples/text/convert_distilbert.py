"""Converts a DistilBERT classifier to ONNX with PyTorch alone: convert_distilbert.py SOURCE_FOLDER OUT.onnx."""

import json
import sys
import warnings
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

NORM_EPSILON = 1e-12


def read_safetensors(path: Path) -> dict[str, Tensor]:
    content = bytearray(path.read_bytes())
    start = 8 + int.from_bytes(content[:8], "little")
    data = torch.frombuffer(content, dtype=torch.uint8)[start:]
    return {
        name: data[slice(*entry["data_offsets"])].clone().view(torch.float32).reshape(entry["shape"])
        for name, entry in json.loads(content[8:start]).items()
        if entry.get("dtype") == "F32"
    }


class DistilBert(nn.Module):
    def __init__(self, weights: dict[str, Tensor], layers: int, heads: int) -> None:
        super().__init__()
        self.weights = nn.ParameterDict({name.replace(".", "/"): value for name, value in weights.items()})
        self.layers, self.heads = layers, heads
        self.width = len(weights["pre_classifier.bias"])

    def linear(self, name: str, x: Tensor) -> Tensor:
        return functional.linear(x, self.weights[f"{name}/weight"], self.weights[f"{name}/bias"])

    def norm(self, name: str, x: Tensor) -> Tensor:
        scale, shift = self.weights[f"{name}/weight"], self.weights[f"{name}/bias"]
        return functional.layer_norm(x, [self.width], scale, shift, NORM_EPSILON)

    def attend(self, name: str, x: Tensor, padding: Tensor) -> Tensor:
        batch, size = x.shape[0], self.width // self.heads
        query, key, value = (
            self.linear(f"{name}/{part}_lin", x).reshape(batch, -1, self.heads, size).transpose(1, 2) for part in "qkv"
        )
        shares = (query @ key.transpose(2, 3) / size**0.5 + padding).softmax(-1)
        return self.linear(f"{name}/out_lin", (shares @ value).transpose(1, 2).reshape(batch, -1, self.width))

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        words = functional.embedding(input_ids, self.weights["distilbert/embeddings/word_embeddings/weight"])
        positions = self.weights["distilbert/embeddings/position_embeddings/weight"][: input_ids.shape[1]]
        x = self.norm("distilbert/embeddings/LayerNorm", words + positions)
        padding = (attention_mask[:, None, None, :].float() - 1) * 1e9
        for layer in (f"distilbert/transformer/layer/{index}" for index in range(self.layers)):
            x = self.norm(f"{layer}/sa_layer_norm", x + self.attend(f"{layer}/attention", x, padding))
            hidden = functional.gelu(self.linear(f"{layer}/ffn/lin1", x))
            x = self.norm(f"{layer}/output_layer_norm", x + self.linear(f"{layer}/ffn/lin2", hidden))
        return self.linear("classifier", self.linear("pre_classifier", x[:, 0]).relu())


def export(model: nn.Module, inputs: list[str], out: Path) -> None:
    """Writes a model of token tensors, with a free batch and length, wholly or not at all."""
    example = tuple(torch.ones(2, 8, dtype=torch.int64) for _ in inputs)
    free = {name: {0: "batch", 1: "tokens"} for name in inputs} | {"logits": {0: "batch"}}
    part = out.with_suffix(".part")
    warnings.simplefilter("ignore", DeprecationWarning)
    torch.onnx.export(
        model.eval(),
        example,
        part,
        input_names=inputs,
        output_names=["logits"],
        dynamic_axes=free,
        opset_version=17,
        dynamo=False,
    )
    part.rename(out)


def main(source: Path, out: Path) -> None:
    config = json.loads((source / "config.json").read_text())
    model = DistilBert(read_safetensors(source / "model.safetensors"), config["n_layers"], config["n_heads"])
    export(model, ["input_ids", "attention_mask"], out)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
