"""Trains a tiny anchor-free detector on made-up scenes, and exports it with the output of YOLOv8.

Usage: python train_detector.py FOLDER. Writes detector.onnx there, and the scenes as a YOLO data set.
"""

import sys
from pathlib import Path

import onnx
import torch
from scenes import CLASSES, HEIGHT, WIDTH, Scene, between, make_scenes, write_yolo
from torch import Tensor, nn
from torch.nn import functional as F

SIDE = WIDTH
STRIDE = 8
CELLS = SIDE // STRIDE
BATCH = 24
EPOCHS = 12


def block(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


def cell_centres() -> Tensor:
    """[2, cells]: x and y in pixels, row by row."""
    along = (torch.arange(CELLS) + 0.5) * STRIDE
    return torch.stack([along.repeat(CELLS), along.repeat_interleave(CELLS)])


class Detector(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.backbone = nn.Sequential(
            block(3, 8, 2), block(8, 16, 2), block(16, 32, 2), block(32, 32), block(32, 32, dilation=2)
        )
        self.distances = nn.Conv2d(32, 4, 1)
        self.classes = nn.Conv2d(32, len(CLASSES), 1)
        self.centres = cell_centres()
        for head, start in [(self.distances, 1.5), (self.classes, -4.0)]:
            assert head.bias is not None
            nn.init.constant_(head.bias, start)

    def head(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """For each cell, its distances in strides to the left, top, right and bottom of its box, and its logits."""
        features = self.backbone(images)
        return self.distances(features).flatten(2), self.classes(features).flatten(2)

    def forward(self, images: Tensor) -> Tensor:
        """[batch, 4 + classes, cells]: a box's centre and size in pixels, and the classes' scores."""
        distances, logits = self.head(images)
        near, far = self.centres - STRIDE * distances[:, :2], self.centres + STRIDE * distances[:, 2:]
        return torch.cat([(near + far) / 2, far - near, logits.sigmoid()], 1)


def padded(scene: Scene) -> Scene:
    """The scene anywhere on a square of any grey, so that the edge of a letterbox is not taken for an object."""
    x, y = between(-6, 6), between(0, SIDE - HEIGHT)
    pixels = F.pad(scene.pixels, (x, -x, y, SIDE - HEIGHT - y), value=between(0, 160))
    return Scene(pixels, [(label, x0 + x, y0 + y, x1 + x, y1 + y) for label, x0, y0, x1, y1 in scene.objects])


def targets_of(scene: Scene) -> Tensor:
    """[4 + classes, cells]. The cells within a stride of an object's middle answer for it."""
    targets, centres = torch.zeros(4 + len(CLASSES), CELLS**2), cell_centres()
    for label, left, top, right, bottom in scene.objects:
        near, far = torch.tensor([[left], [top]]), torch.tensor([[right], [bottom]])
        own = ((centres - (near + far) / 2).abs() <= STRIDE).all(0)
        targets[:, own] = 0
        targets[:4, own] = torch.cat([centres - near, far - centres])[:, own] / STRIDE
        targets[4 + label, own] = 1
    return targets


def fit(model: Detector, scenes: list[Scene]) -> None:
    images = torch.stack([scene.pixels for scene in scenes]).contiguous(memory_format=torch.channels_last)
    targets = torch.stack([targets_of(scene) for scene in scenes])
    optimiser = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.02, total_steps=EPOCHS * len(scenes) // BATCH)
    for _ in range(EPOCHS):
        for batch in torch.split(torch.randperm(len(scenes)), BATCH):
            distances, logits = model.head(images[batch] / 255 * (0.7 + 0.6 * torch.rand(len(batch), 1, 1, 1)))
            wanted, classes = targets[batch, :4], targets[batch, 4:]
            answering = classes.sum(1, keepdim=True)
            class_loss = F.binary_cross_entropy_with_logits(logits, classes, reduction="sum")
            box_loss = (answering * (distances - wanted).abs()).sum()
            optimiser.zero_grad()
            torch.autograd.backward((class_loss + box_loss) / answering.sum())
            optimiser.step()
            schedule.step()
    model.eval()


def export(model: Detector, path: Path) -> None:
    part = path.with_suffix(".part")
    torch.onnx.export(
        model,
        (torch.zeros(2, 3, SIDE, SIDE),),
        part,
        input_names=["images"],
        output_names=["output0"],
        dynamic_axes={"images": {0: "batch"}, "output0": {0: "batch"}},
        opset_version=17,
        dynamo=False,
    )
    exported = onnx.load(part, format="protobuf")
    onnx.helper.set_model_props(exported, {"task": "detect", "names": str(dict(enumerate(CLASSES)))})
    part.write_bytes(exported.SerializeToString())
    part.replace(path)


def main(folder: Path) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    splits = {"train": make_scenes("train", 60 * BATCH), "val": make_scenes("test", 400)}
    write_yolo(folder, splits)
    model = Detector()
    fit(model, [padded(scene) for scene in splits["train"]])
    export(model, folder / "detector.onnx")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
