"""Made-up scenes: Fashion-MNIST items in any colour on a cluttered background, with their boxes."""

import gzip
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

DEMO = Path(__file__).parent.parent / "fashion-mnist"
WIDTH, HEIGHT = 96, 72
# By their labels in Fashion-MNIST.
CLASSES = {"shirt": 0, "trousers": 1, "shoe": 7, "bag": 8}


@dataclass
class Scene:
    pixels: Tensor  # uint8 [3, HEIGHT, WIDTH]
    objects: list[tuple[int, int, int, int, int]]  # class, left, top, right, bottom


def between(least: int, most: int) -> int:
    return int(torch.randint(least, most + 1, ()))


def items_of(split: str) -> list[Tensor]:
    """For each class, its pictures [n, 28, 28] from 0 to 1."""

    def read(name: str, header: int) -> Tensor:
        return torch.from_numpy(np.frombuffer(gzip.decompress((DEMO / name).read_bytes()), np.uint8)[header:].copy())

    images = read(f"{split}-images-idx3-ubyte.gz", 16).reshape(-1, 28, 28) / 255
    labels = read(f"{split}-labels-idx1-ubyte.gz", 8)
    return [images[labels == label] for label in CLASSES.values()]


def background() -> Tensor:
    pixels = F.interpolate(0.05 + 0.35 * torch.rand(1, 3, 3, 4), (HEIGHT, WIDTH), mode="bicubic")[0]
    for _ in range(between(2, 6)):
        left, top = between(0, WIDTH - 4), between(0, HEIGHT - 4)
        pixels[:, top : top + between(2, 14), left : left + between(2, 14)] = 0.6 * torch.rand(3, 1, 1)
    return pixels + 0.015 * torch.randn(3, HEIGHT, WIDTH)


def scene_of(items: list[Tensor]) -> Scene:
    """One in ten has no object."""
    pixels = background()
    objects: list[tuple[int, int, int, int, int]] = []
    for _ in range(between(2, 5) if between(0, 9) else 0):
        label, side = between(0, len(items) - 1), between(20, 38)
        item = items[label][between(0, len(items[label]) - 1)]
        shade = F.interpolate(item[None, None], (side, side), mode="bilinear")[0]
        x, y = between(0, WIDTH - side), between(0, HEIGHT - side)
        rows, columns = torch.where(shade[0] > 0.15)
        left, top = x + int(columns.min()), y + int(rows.min())
        right, bottom = x + int(columns.max()) + 1, y + int(rows.max()) + 1
        if any(left < r and x0 < right and top < b and y0 < bottom for _, x0, y0, r, b in objects):
            continue
        colour = (0.55 + 0.45 * torch.rand(3, 1, 1)) * (0.55 + 0.45 * shade)
        pixels[:, y : y + side, x : x + side].lerp_(colour, (4 * shade).clamp(max=1))
        objects.append((label, left, top, right, bottom))
    return Scene((255 * pixels.clamp(0, 1)).round().byte(), objects)


def make_scenes(split: str, count: int) -> list[Scene]:
    items = items_of(split)
    return [scene_of(items) for _ in range(count)]


def write_yolo(folder: Path, splits: dict[str, list[Scene]]) -> None:
    for split, scenes in splits.items():
        images, labels = folder / "images" / split, folder / "labels" / split
        images.mkdir(parents=True, exist_ok=True)
        labels.mkdir(parents=True, exist_ok=True)
        for number, scene in enumerate(scenes):
            header = f"P6 {WIDTH} {HEIGHT} 255\n".encode()
            (images / f"{number:04}.ppm").write_bytes(header + scene.pixels.permute(1, 2, 0).numpy().tobytes())
            rows = [
                f"{label} {(left + right) / 2 / WIDTH:.6f} {(top + bottom) / 2 / HEIGHT:.6f} "
                f"{(right - left) / WIDTH:.6f} {(bottom - top) / HEIGHT:.6f}\n"
                for label, left, top, right, bottom in scene.objects
            ]
            (labels / f"{number:04}.txt").write_text("".join(rows))
    paths = "".join(f"{split}: images/{split}\n" for split in splits)
    (folder / "data.yaml").write_text(f"{paths}names: [{', '.join(CLASSES)}]\n")
