"""Trains a small conditional VAE and a referee on the Fashion-MNIST demo's training images.

Usage: python train_vae.py FOLDER. Writes encoder.onnx, generator.onnx and referee.onnx there.
"""

import gzip
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

DEMO = Path(__file__).parent.parent / "fashion-mnist"
SIDE = 28
CLASSES = 10
LATENT = 12
HIDDEN = 320
BATCH = 100
# Below 1, the code keeps more of each picture than the plain evidence bound would let it.
KL_WEIGHT = 0.5


def read_idx(name: str, header: int) -> Tensor:
    return torch.from_numpy(np.frombuffer(gzip.decompress((DEMO / name).read_bytes()), np.uint8, offset=header).copy())


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.pixels = nn.Linear(SIDE * SIDE, HIDDEN)
        self.classes = nn.Embedding(CLASSES, HIDDEN)
        self.rest = nn.Sequential(nn.ReLU(), nn.Linear(HIDDEN, HIDDEN // 2), nn.ReLU())
        self.mean = nn.Linear(HIDDEN // 2, LATENT)
        self.log_variance = nn.Linear(HIDDEN // 2, LATENT)

    def forward(self, image: Tensor, label: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.rest(self.pixels(image.flatten(1)) + self.classes(label))
        return self.mean(hidden), self.log_variance(hidden)


class Generator(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.latent = nn.Linear(LATENT, HIDDEN // 2)
        self.classes = nn.Embedding(CLASSES, HIDDEN // 2)
        self.rest = nn.Sequential(nn.ReLU(), nn.Linear(HIDDEN // 2, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, SIDE * SIDE))

    def logits(self, latent: Tensor, label: Tensor) -> Tensor:
        pixels: Tensor = self.rest(self.latent(latent) + self.classes(label))
        return pixels.reshape(-1, 1, SIDE, SIDE)

    def forward(self, latent: Tensor, label: Tensor) -> Tensor:
        return self.logits(latent, label).sigmoid()


def referee_network() -> nn.Module:
    """Of another shape than the demo's classifier, so that the two share fewer mistakes."""
    return nn.Sequential(
        nn.Conv2d(1, 16, 5, 2, 2),
        nn.BatchNorm2d(16),
        nn.ReLU(),
        nn.Conv2d(16, 32, 3, 2, 1),
        nn.BatchNorm2d(32),
        nn.ReLU(),
        nn.Flatten(),
        nn.Dropout(0.2),
        nn.Linear(32 * 7 * 7, 96),
        nn.ReLU(),
        nn.Linear(96, CLASSES),
    )


def fit(model: nn.Module, loss_of: Callable[[Tensor], Tensor], samples: int, epochs: int) -> None:
    optimiser = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.004, total_steps=epochs * samples // BATCH)
    for _ in range(epochs):
        for batch in torch.split(torch.randperm(samples), BATCH):
            optimiser.zero_grad()
            torch.autograd.backward(loss_of(batch))
            optimiser.step()
            schedule.step()
    model.eval()


def relit(images: Tensor) -> Tensor:
    """The referee learns under uneven light, so that it goes by shape where the demo's classifier goes by shade."""
    light = F.interpolate(0.3 + 1.1 * torch.rand(len(images), 1, 3, 3), SIDE, mode="bilinear")
    return (images * light * (0.5 + 0.7 * torch.rand(len(images), 1, 1, 1))).clamp(max=1)


def export(model: nn.Module, inputs: dict[str, Tensor], outputs: list[str], path: Path) -> None:
    part = path.with_suffix(".part")
    axes = {name: {0: "batch"} for name in [*inputs, *outputs]}
    torch.onnx.export(
        model,
        tuple(inputs.values()),
        part,
        input_names=list(inputs),
        output_names=outputs,
        dynamic_axes=axes,
        opset_version=17,
        dynamo=False,
    )
    part.replace(path)


def main(folder: Path) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    images = read_idx("train-images-idx3-ubyte.gz", 16).reshape(-1, 1, SIDE, SIDE) / 255
    labels = read_idx("train-labels-idx1-ubyte.gz", 8).long()
    encoder, generator, referee = Encoder(), Generator(), referee_network()

    def evidence_loss(batch: Tensor) -> Tensor:
        mean, log_variance = encoder(images[batch], labels[batch])
        logits = generator.logits(mean + torch.randn_like(mean) * (log_variance / 2).exp(), labels[batch])
        divergence: Tensor = (mean**2 + log_variance.exp() - 1 - log_variance).sum() / 2
        return (
            F.binary_cross_entropy_with_logits(logits, images[batch], reduction="sum") + KL_WEIGHT * divergence
        ) / BATCH

    fit(nn.ModuleList([encoder, generator]), evidence_loss, len(images), epochs=40)
    fit(referee, lambda batch: F.cross_entropy(referee(relit(images[batch])), labels[batch]), len(images), epochs=24)

    export(encoder, {"image": images[:2], "label": labels[:2]}, ["mean", "log_variance"], folder / "encoder.onnx")
    export(generator, {"latent": torch.zeros(2, LATENT), "label": labels[:2]}, ["image"], folder / "generator.onnx")
    export(referee, {"image": images[:2]}, ["logits"], folder / "referee.onnx")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
