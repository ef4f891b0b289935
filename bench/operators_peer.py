"""The peer of bench/operators.ts: its chains in albumentations, and SSIM in OpenCV, on one thread.

The job is the first argument, as JSON, and the RGB images come on standard input.
"""

import json
import math
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import albumentations as A
import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
Parameters = dict[str, float]

GEOMETRY = ("zoom", "rotate", "shift")
WINDOW = (7, 7)
C1 = (0.01 * 255) ** 2
C2 = (0.03 * 255) ** 2 * 48 / 49  # for sample variances


def ssim(a: Image, b: Image) -> float:
    """Scikit-image's default, with four box filters in single precision and as few new arrays as will do."""
    x, y = a.astype(np.float32), b.astype(np.float32)
    products = cv2.blur(x * y, WINDOW)
    x *= x
    x += np.square(y, out=y)
    squares = cv2.blur(x, WINDOW)
    mean_x = cv2.boxFilter(a, cv2.CV_32F, WINDOW, dst=x)
    mean_y = cv2.boxFilter(b, cv2.CV_32F, WINDOW, dst=y)
    cross = mean_x * mean_y
    own = np.square(mean_x, out=mean_x)
    own += np.square(mean_y, out=mean_y)
    products -= cross
    products += C2 / 2
    cross += C1 / 2
    products *= cross
    squares -= own
    squares += C2
    own += C1
    squares *= own
    products /= squares
    return 4 * float(sum(cv2.mean(products[3:-3, 3:-3]))) / 3


def fixed(value: float) -> tuple[float, float]:
    return (value, value)


def affine(steps: dict[str, Parameters]) -> Any:
    """One bicubic resampling for all the geometry, as in aeb."""
    zoom = steps.get("zoom", {"width": 0, "height": 0})
    shift = steps.get("shift", {"right": 0, "down": 0})
    return A.Affine(
        scale={"x": fixed(1 + zoom["width"] / 100), "y": fixed(1 + zoom["height"] / 100)},
        translate_percent={"x": fixed(shift["right"] / 100), "y": fixed(shift["down"] / 100)},
        rotate=fixed(-steps.get("rotate", {"angle": 0})["angle"]),
        interpolation=cv2.INTER_CUBIC,
        border_mode=cv2.BORDER_REFLECT,
        p=1,
    )


def transform(name: str, p: Parameters, side: int) -> Any:
    """The nearest transform of albumentations, at the same strength where it has such a setting."""

    def pixels(key: str) -> float:
        return p[key] * side / 100

    def odd(size: float) -> int:
        return max(3, int(size) // 2 * 2 + 1)

    def downscale(down: int, up: int) -> Any:
        return A.Downscale(fixed(p["resolution"] / 100), {"downscale": down, "upscale": up}, p=1)

    def box() -> tuple[float, float]:
        return fixed(math.sqrt(p["area"] / 100))

    none = fixed(0)
    makers: dict[str, Callable[[], Any]] = {
        "brightness": lambda: A.RandomBrightnessContrast(fixed(p["change"] / 255), none, p=1),
        "contrast": lambda: A.RandomBrightnessContrast(none, fixed(p["change"] / 100), p=1),
        "gamma": lambda: A.RandomGamma(fixed(100 * p["gamma"]), p=1),
        "hue": lambda: A.HueSaturationValue(fixed(p["turn"] / 2), none, none, p=1),
        "saturation": lambda: A.HueSaturationValue(none, fixed(p["change"]), none, p=1),
        "colour_cast": lambda: A.RGBShift(fixed(p["warmth"]), fixed(p["tint"]), fixed(-p["warmth"]), p=1),
        "colour_fringes": lambda: A.ChromaticAberration(fixed(p["shift"] / 12), fixed(p["shift"] / 12), p=1),
        "gaussian_blur": lambda: A.GaussianBlur(sigma_limit=fixed(pixels("sigma")), p=1),
        "defocus_blur": lambda: A.Defocus(fixed(round(pixels("radius"))), fixed(0.1), p=1),
        "motion_blur": lambda: A.MotionBlur(fixed(odd(pixels("length"))), False, fixed(p["angle"]), none, p=1),
        "zoom_blur": lambda: A.ZoomBlur(fixed(1 + p["zoom"] / 100), fixed(0.03), p=1),
        "gaussian_noise": lambda: A.GaussNoise(fixed(p["sigma"] / 255), p=1),
        "impulse_noise": lambda: A.SaltAndPepper(fixed(p["share"] / 100), p=1),
        "fog": lambda: A.RandomFog(fog_coef_range=fixed(p["density"] / 100), p=1),
        "rain": lambda: A.RandomRain(
            fixed(90 - p["angle"]), round(pixels("length")), blur_value=1, brightness_coefficient=1, p=1
        ),
        "cutout": lambda: A.CoarseDropout((1, 1), box(), box(), fill=p["shade"], p=1),
        "jpeg": lambda: A.ImageCompression("jpeg", fixed(p["quality"]), p=1),
        "quantise": lambda: A.Posterize(round(math.log2(256 / p["step"])), p=1),
        "pixelate": lambda: downscale(cv2.INTER_AREA, cv2.INTER_NEAREST),
        "resample": lambda: downscale(cv2.INTER_LINEAR, cv2.INTER_CUBIC),
        "sharpen": lambda: A.UnsharpMask(
            fixed(odd(6 * pixels("radius"))), fixed(math.hypot(0.5, pixels("radius"))), fixed(p["amount"] / 100), p=1
        ),
        # Its quicker variant, which smooths the field with a kernel of 17 pixels.
        "elastic": lambda: A.ElasticTransform(17 * pixels("shift"), pixels("size") / 2, approximate=True, p=1),
    }
    return makers[name]()


def microseconds(batches: Sequence[Sequence[Image]], seconds: float, work: Callable[[Image], object]) -> float:
    times: list[float] = []
    end = time.perf_counter() + seconds
    while len(times) < 3 or time.perf_counter() < end:
        started = time.perf_counter()
        for image in batches[len(times) % len(batches)]:
            work(image)
        times.append(time.perf_counter() - started)
    return 1e6 * statistics.median(times) / len(batches[0])


def measure_chain(steps: dict[str, Parameters], batches: Sequence[Sequence[Image]], seconds: float) -> dict[str, float]:
    side = len(batches[0][0])
    # Called one by one, which is quicker than through Compose.
    move = affine(steps) if any(name in steps for name in GEOMETRY) else None
    changes = [transform(name, parameters, side) for name, parameters in steps.items() if name not in GEOMETRY]

    def apply(image: Image) -> tuple[Image, Image]:
        reference = changed = move(image=image)["image"] if move else image
        for change in changes:
            changed = change(image=changed)["image"]
        return reference, changed

    return {
        "operators": microseconds(batches, seconds, apply),
        "withFidelity": microseconds(batches, seconds, lambda image: ssim(*apply(image))),
        "meanFidelity": statistics.mean(ssim(*apply(image)) for batch in batches for image in batch),
    }


def main() -> None:
    cv2.setNumThreads(1)
    job = json.loads(sys.argv[1])
    side, size, seconds = job["side"], job["batch"], job["seconds"]
    images = list(np.frombuffer(bytearray(sys.stdin.buffer.read()), np.uint8).reshape(-1, side, side, 3))
    batches = [images[start : start + size] for start in range(0, len(images), size)]
    chains = [{step["operator"]: step["parameters"] for step in chain} for chain in job["chains"]]
    figures = {
        "chains": [measure_chain(steps, batches, seconds) for steps in chains],
        "ssim": microseconds(batches, seconds, lambda image: ssim(image, images[0])),
        "ssimValue": ssim(images[0], images[1]),
    }
    json.dump(figures, sys.stdout)


if __name__ == "__main__":
    main()
