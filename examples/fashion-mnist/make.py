"""Makes the demo's files: a slice of Fashion-MNIST, its class names and a small CNN trained on the slice.

Usage: python make.py [FOLDER], where FOLDER holds the four original Fashion-MNIST files. Needs torch, onnx and numpy.
"""

import gzip
import struct
import sys
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

HERE = Path(__file__).parent
DEBIAN_FOLDER = "/usr/share/datasets/fashion-mnist"
CLASSES = ["T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"]
EPOCHS = 14
BATCH = 50


def copy_records(source: Path, target: Path, count: int) -> NDArray[np.uint8]:
    """Writes the first `count` records of a gzipped IDX file of bytes, and returns them."""
    data = gzip.decompress(source.read_bytes())
    rank = data[3]
    shape = struct.unpack_from(f">{rank}I", data, 4)
    records = np.frombuffer(data, np.uint8, offset=4 + 4 * rank).reshape(shape)[:count].copy()
    header = data[:4] + struct.pack(f">{rank}I", *records.shape)
    target.write_bytes(gzip.compress(header + records.tobytes(), mtime=0))
    return records


def copy_split(folder: Path, source: str, target: str, count: int) -> tuple[Tensor, Tensor]:
    images, labels = (
        copy_records(folder / f"{source}-{kind}-ubyte.gz", HERE / f"{target}-{kind}-ubyte.gz", count)
        for kind in ("images-idx3", "labels-idx1")
    )
    return torch.from_numpy(images)[:, None] / 255, torch.from_numpy(labels).long()


def network() -> nn.Module:
    def block(inputs: int, outputs: int, stride: int) -> list[nn.Module]:
        return [nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()]

    return nn.Sequential(
        *block(1, 16, 1),
        nn.MaxPool2d(2),
        *block(16, 32, 1),
        nn.MaxPool2d(2),
        *block(32, 32, 1),
        nn.Flatten(),
        nn.Dropout(0.3),
        nn.Linear(32 * 7 * 7, len(CLASSES)),
    )


def train(images: Tensor, labels: Tensor) -> nn.Module:
    model = network()
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.005, total_steps=EPOCHS * len(images) // BATCH)
    for _ in range(EPOCHS):
        for batch in torch.split(torch.randperm(len(images)), BATCH):
            optimiser.zero_grad()
            torch.autograd.backward(nn.functional.cross_entropy(model(images[batch]), labels[batch]))
            optimiser.step()
            schedule.step()
    return model.eval()


def main() -> None:
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else DEBIAN_FOLDER)
    if not (folder / "t10k-images-idx3-ubyte.gz").exists():
        sys.exit(f"No Fashion-MNIST in {folder}. Install Debian's dataset-fashion-mnist, or name the files' folder.")
    torch.manual_seed(0)
    torch.set_num_threads(1)
    test_images, test_labels = copy_split(folder, "t10k", "test", 2000)
    model = train(*copy_split(folder, "train", "train", 6000))
    (HERE / "labels.txt").write_text("\n".join(CLASSES) + "\n")
    torch.onnx.export(
        model,
        (test_images[:2],),
        HERE / "model.onnx",
        input_names=["input"],
        output_names=["logits"],
        dynamic_axes={"input": {0: "batch"}, "logits": {0: "batch"}},
        opset_version=17,
        dynamo=False,
    )
    with torch.no_grad():
        print(f"Accuracy on the test slice: {(model(test_images).argmax(1) == test_labels).float().mean():.2%}")


if __name__ == "__main__":
    main()
