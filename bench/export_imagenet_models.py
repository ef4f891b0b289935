"""Exports two ImageNet classifiers from Hugging Face to ONNX, in the forms that users bring.

Usage: python bench/export_imagenet_models.py OUT_FOLDER. Needs torch, onnx, timm and transformers.
"""

import argparse
import shutil
from pathlib import Path

import timm
import torch
from huggingface_hub import hf_hub_download
from transformers import AutoModelForImageClassification

RESNET = "hf_hub:timm/resnet18.a1_in1k"
VIT = "google/vit-base-patch16-224"


def export(model: torch.nn.Module, folder: Path, input_name: str, free_axes: dict[int, str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    torch.onnx.export(
        model.eval(),
        (torch.zeros(2, 3, 224, 224),),
        folder / "model.onnx",
        input_names=[input_name],
        output_names=["logits"],
        dynamic_axes={input_name: free_axes, "logits": {0: free_axes[0]}},
        opset_version=17,
        dynamo=False,
    )
    print(folder / "model.onnx")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out_folder", type=Path)
    out = parser.parse_args().out_folder

    # A bare file: aeb has to find its preprocessing.
    export(timm.create_model(RESNET, pretrained=True), out / "resnet18", "input", {0: "batch"})

    # As Optimum writes it: every axis is free, so the image size is known only from the side files.
    vit = AutoModelForImageClassification.from_pretrained(VIT)
    export(vit, out / "vit", "pixel_values", {0: "batch_size", 1: "num_channels", 2: "height", 3: "width"})
    for name in ("config.json", "preprocessor_config.json"):
        shutil.copyfile(hf_hub_download(VIT, name), out / "vit" / name)


if __name__ == "__main__":
    main()
