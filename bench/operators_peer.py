"""The peer of bench/operators.ts: its chains in albumentations, and SSIM in OpenCV, on one thread.

Its arguments are a file of RGB pixels, the images' side and the batch size. It answers each line of JSON on standard
input with one on standard output, so that the two sides can take turns.
"""

import json
import math
import sys
import time
from collections.abc import Callable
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
        "spatter": lambda: A.Spatter(mode="mud", p=1),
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


def chain_of(steps: dict[str, Parameters], side: int) -> Callable[[Image], tuple[Image, Image]]:
    """Gives an image's reference and its changed version. Calling transforms one by one is quicker than Compose."""
    move = affine(steps) if any(name in steps for name in GEOMETRY) else None
    changes = [transform(name, parameters, side) for name, parameters in steps.items() if name not in GEOMETRY]

    def apply(image: Image) -> tuple[Image, Image]:
        reference = changed = move(image=image)["image"] if move else image
        for change in changes:
            changed = change(image=changed)["image"]
        return reference, changed

    return apply


def take_turn(request: dict[str, Any], images: list[Image], size: int) -> dict[str, list[float]]:
    """Times batches for the requested seconds, after one image that warms the caches."""
    apply = chain_of({step["operator"]: step["parameters"] for step in request["steps"]}, len(images[0]))
    tasks: dict[str, Callable[[Image], Any]] = {
        "operators": apply,
        "withFidelity": lambda image: ssim(*apply(image)),
        "ssim": lambda image: ssim(image, images[0]),
    }
    work = tasks[request["task"]]
    work(images[0])
    times: list[float] = []
    results = []
    end = time.perf_counter() + request["seconds"]
    while not times or time.perf_counter() < end:
        first = len(times) * size % len(images)
        started = time.perf_counter()
        for image in images[first : first + size]:
            result = work(image)
            if len(times) == 0 and isinstance(result, float):
                results.append(result)
        times.append(1e6 * (time.perf_counter() - started) / size)
    return {"times": times, "fidelities": results}


def main() -> None:
    cv2.setNumThreads(1)
    side, size = int(sys.argv[2]), int(sys.argv[3])
    images = list(np.fromfile(sys.argv[1], np.uint8).reshape(-1, side, side, 3))
    for line in sys.stdin:
        print(json.dumps(take_turn(json.loads(line), images, size)), flush=True)


if __name__ == "__main__":
    main()
