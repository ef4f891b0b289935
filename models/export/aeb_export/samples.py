"""The pictures and sentences on which an export is traced and checked."""

import numpy as np
from PIL import Image, ImageDraw

SENTENCES = [
    "The film is slow at first, but the last hour is worth the wait.",
    "Terrible.",
    "Zoë paid $1,250.99 for a naïve café's espresso machine; it DIDN'T work!",
    "How many people live in Berlin?",
    "Berlin has about 3.7 million inhabitants, and is the largest city in Germany. " * 9,
    "The parcel came two days late and the box was torn.",
]


def picture(seed: int, width: int, height: int) -> Image.Image:
    """Has a photo's smooth areas, edges and grain, so that a network works in its usual range."""
    random = np.random.default_rng(seed)
    colours = Image.fromarray(random.integers(0, 256, (4, 5, 3), dtype=np.uint8))
    image = colours.resize((width, height), Image.Resampling.BICUBIC)
    draw = ImageDraw.Draw(image)
    for shape in [draw.ellipse, draw.rectangle] * 4:
        left, top = random.uniform(0, 0.8, 2) * (width, height)
        across, down = random.uniform(0.1, 0.4, 2) * (width, height)
        shape((left, top, left + across, top + down), fill=tuple(random.integers(0, 256, 3).tolist()))
    grainy = np.asarray(image) + random.normal(0, 6, (height, width, 3))
    return Image.fromarray(grainy.clip(0, 255).astype(np.uint8))


def picture_batches() -> list[list[Image.Image]]:
    """Each has its own number of pictures and its own size."""
    shapes = [(2, 320, 256), (1, 640, 427), (3, 224, 288)]
    return [[picture(10 * count + i, width, height) for i in range(count)] for count, width, height in shapes]
