"""Tiny models with random weights. Run these with the Python that exports, after a change of its versions."""

import json
import os
from pathlib import Path
from typing import Any

import onnx
import pytest
import torch

from aeb_export.graph import Refusal, export_checked
from aeb_trainer.model_file import read_graph
from aeb_trainer.network import Network

transformers = pytest.importorskip("transformers", reason="only the Python that exports has Transformers")
pytestmark = pytest.mark.filterwarnings("ignore")

ENCODER = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
RESNET = {"embedding_size": 8, "hidden_sizes": [8, 16, 32, 32], "depths": [1] * 4}
QUERIES = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 1, "num_queries": 10}
DETR = QUERIES | {"backbone_config": RESNET | {"model_type": "resnet", "out_indices": [4]}}
RT_DETR = QUERIES | {
    "backbone_config": RESNET | {"model_type": "rt_detr_resnet", "out_indices": [2, 3, 4]},
    "encoder_in_channels": [16, 32, 32],
    "encoder_hidden_dim": 32,
    "decoder_in_channels": [32] * 3,
}
SEGFORMER = {"hidden_sizes": [8] * 4, "num_attention_heads": [1] * 4, "depths": [1] * 4, "decoder_hidden_size": 8}
SQUARE = {"height": 128, "width": 128}
FREE = {"size": {"shortest_edge": 128, "longest_edge": 200}}
PADDED = {"size": {"max_height": 128, "max_width": 128}, "pad_size": SQUARE}
FIXED_SIZE, FREE_SIZE, TOKENS = ["batch", 3, 128, 128], ["batch", 3, "height", "width"], ["batch", "tokens"]

# The class, its config, its image processor's keys, and the shapes of the export's inputs.
CASES: list[tuple[str, dict[str, Any], dict[str, Any] | None, list[Any]]] = [
    ("ViTForImageClassification", ENCODER | {"image_size": 128}, {"size": SQUARE}, [FIXED_SIZE]),
    ("ResNetForImageClassification", RESNET, None, [FREE_SIZE]),
    ("SegformerForSemanticSegmentation", SEGFORMER, {"size": SQUARE}, [FIXED_SIZE]),
    ("DetrForObjectDetection", DETR, FREE, [FREE_SIZE]),
    ("DetrForObjectDetection", DETR, PADDED, [FIXED_SIZE, ["batch", 128, 128]]),
    ("YolosForObjectDetection", ENCODER | {"image_size": [96, 128]}, FREE, [FREE_SIZE]),
    ("RTDetrForObjectDetection", RT_DETR, {"size": SQUARE}, [[1, 3, 128, 128]]),
    ("BertForSequenceClassification", ENCODER | {"num_labels": 1}, None, [TOKENS] * 3),
    ("ModernBertForSequenceClassification", ENCODER | {"pad_token_id": 0}, None, [TOKENS] * 2),
]


def save(architecture: str, config: dict[str, Any], folder: Path) -> None:
    torch.manual_seed(0)
    model_class = getattr(transformers, architecture)
    model = model_class(model_class.config_class(**config))
    # At their usual start, all of a detector's queries answer alike.
    for layer in model.modules():
        if isinstance(layer, torch.nn.Linear | torch.nn.Conv2d):
            torch.nn.init.kaiming_normal_(layer.weight)
    model.save_pretrained(folder)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "the", "is", "in", "."]
    transformers.BertTokenizer(vocab={word: i for i, word in enumerate(words)}).save_pretrained(folder)


def export(kind: str, source: Path) -> tuple[Path, Any]:
    from aeb_export.loaders import load

    out = source / "out"
    out.mkdir()
    original = load(kind, source, out)
    export_checked(original, out / "model.onnx", print)
    return out / "model.onnx", original


@pytest.mark.parametrize(("architecture", "config", "processor", "shapes"), CASES, ids=[case[0] for case in CASES])
def test_is_exported_and_can_be_trained(
    architecture: str, config: dict[str, Any], processor: dict[str, Any] | None, shapes: list[Any], tmp_path: Path
) -> None:
    save(architecture, config, tmp_path)
    if processor:
        (tmp_path / "preprocessor_config.json").write_text(json.dumps(processor))
    kind = "text" if "Sequence" in architecture else "detection" if "Detection" in architecture else "image"
    path, original = export(kind, tmp_path)
    dimensions = [each.type.tensor_type.shape.dim for each in onnx.load(path).graph.input]
    assert [[size.dim_param or size.dim_value for size in each] for each in dimensions] == shapes
    if kind != "detection":
        batch = original.batches[2]
        trained = Network(read_graph(path, "logits"), "logits", torch.device("cpu")).output(batch)
        expected = original.network(*batch.values())[0]
        assert trained.requires_grad
        assert (trained.flatten() - expected.flatten()).abs().max() < 1e-3 * expected.abs().max()


def test_a_head_that_was_not_saved_is_not_made_up(tmp_path: Path) -> None:
    save("BertModel", ENCODER, tmp_path)
    config = tmp_path / "config.json"
    config.write_text(config.read_text().replace("BertModel", "BertForSequenceClassification"))
    with pytest.raises(Refusal, match=r"lack 2 of the weights.*classifier"):
        export("text", tmp_path)


@pytest.mark.parametrize("kind", ["image", "timm"])
def test_a_pickle_runs_no_code(kind: str, tmp_path: Path) -> None:
    class MakesFolder:
        def __reduce__(self) -> tuple[Any, ...]:
            return os.mkdir, (str(tmp_path / "ran"),)

    save("ResNetForImageClassification", RESNET, tmp_path)
    if kind == "timm":
        (tmp_path / "config.json").write_text(json.dumps({"architecture": "resnet10t", "pretrained_cfg": {}}))
    (tmp_path / "model.safetensors").unlink()
    torch.save({"weight": MakesFolder()}, tmp_path / "pytorch_model.bin")
    with pytest.raises(Refusal, match="pickle that holds more than tensors"):
        export(kind, tmp_path)
    assert not (tmp_path / "ran").exists()
