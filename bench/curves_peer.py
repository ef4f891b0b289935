"""The flip rate at each point of a result's curves, by Pillow and ONNX Runtime alone.

Usage: python bench/curves_peer.py RESULT.json MODEL.onnx PHOTOS NAMES.txt
NAMES.txt lists the pictures to score, relative to PHOTOS. It prints JSON: a rate for each point of each curve, and
the rates of the two corners of the conditions.
"""

import io
import json
import sys
from pathlib import Path

import numpy as np
import onnxruntime
from PIL import Image, ImageEnhance, ImageFilter

MEAN = np.array([0.485, 0.456, 0.406], np.float32)
STD = np.array([0.229, 0.224, 0.225], np.float32)
REST_OF_CORNER = [("exposure", -1.5), ("gaussian_blur", 0.45), ("jpeg", 40.0)]


def rotate(image: Image.Image, degrees: float) -> Image.Image:
    margin = max(image.size) // 4
    padded = Image.fromarray(np.pad(np.asarray(image), ((margin, margin), (margin, margin), (0, 0)), "symmetric"))
    turned = padded.rotate(-degrees, Image.Resampling.BICUBIC)
    return turned.crop((margin, margin, margin + image.width, margin + image.height))


def expose(image: Image.Image, stops: float) -> Image.Image:
    return ImageEnhance.Brightness(image).enhance(2 ** (stops / 2.2))


def blur(image: Image.Image, percent_of_side: float) -> Image.Image:
    return image.filter(ImageFilter.GaussianBlur(percent_of_side / 100 * min(image.size)))


def jpeg(image: Image.Image, quality: float) -> Image.Image:
    saved = io.BytesIO()
    image.save(saved, "JPEG", quality=int(quality), subsampling="4:2:0")
    return Image.open(saved).convert("RGB")


CHANGES = {"rotate": rotate, "exposure": expose, "gaussian_blur": blur, "jpeg": jpeg}


def predict(session: onnxruntime.InferenceSession, image: Image.Image) -> int:
    scale = 256 / min(image.size)
    resized = image.resize((int(image.width * scale), int(image.height * scale)), Image.Resampling.BILINEAR)
    left, top = round((resized.width - 224) / 2), round((resized.height - 224) / 2)
    pixels = np.asarray(resized.crop((left, top, left + 224, top + 224)), np.float32) / 255
    batch = ((pixels - MEAN) / STD).transpose(2, 0, 1)[None]
    return int(session.run(None, {session.get_inputs()[0].name: batch})[0].argmax())


def main() -> None:
    result, model, photos, names = map(Path, sys.argv[1:])
    session = onnxruntime.InferenceSession(model)
    classes = [line.split()[0] for line in (photos / "labels.txt").read_text().splitlines()]
    paths = [photos / name for name in names.read_text().splitlines()]
    samples = [(Image.open(path).convert("RGB"), classes.index(path.parent.name)) for path in paths]
    right = [(image, label) for image, label in samples if predict(session, image) == label]

    def flip_rate(steps: list[tuple[str, float]]) -> float:
        flips = 0
        for image, label in right:
            changed = image
            for operator, value in steps:
                changed = CHANGES[operator](changed, value)
            flips += predict(session, changed) != label
        return flips / len(right)

    curves = json.loads(result.read_text())["curves"]
    rates = [[flip_rate([(curve["operator"], point["value"])]) for point in curve["points"]] for curve in curves]
    corners = [flip_rate([("rotate", angle), *REST_OF_CORNER]) for angle in (-5, 5)]
    print(json.dumps({"curves": rates, "corners": corners}))


if __name__ == "__main__":
    main()
