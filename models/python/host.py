"""Runs a user's function for aeb, in the user's own Python (3.8 or later, with NumPy).

Messages cross descriptor 3, as messages.ts describes, so the function may print what it likes.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import hashlib
import importlib
import importlib.util
import json
import os
import signal
import struct
import sys
import threading
import time
import traceback
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, BinaryIO

PIPE = 3
PR_SET_PDEATHSIG = 1
TRACEBACK_CHARACTERS = 3000
DETECTION_KEYS = ("boxes", "labels", "scores")
LIBRARIES = ("numpy", "torch", "tensorflow", "jax", "sklearn", "transformers", "onnxruntime")
RETURN_FIX = "Return an array with a row for each sample, a dict of such arrays, or a list with a dict for each sample."


class MistakeError(Exception):
    """Its text follows the function's name in a sentence."""


class ChangedError(Exception):
    """Its text is the file that is not the one that the run began with."""


def end_with(parent: int) -> None:
    """A function that hangs never reads the pipe again, and so would not see it close."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError, AttributeError):
            ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, int(signal.SIGKILL))
            return

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def import_file(path: Path, sha256: str) -> ModuleType:
    """Runs the very bytes that were hashed, and never a stale .pyc."""
    source = path.read_bytes()
    if hashlib.sha256(source).hexdigest() != sha256:
        raise ChangedError(str(path))
    sys.path.insert(0, str(path.parent))
    sys.argv = [str(path)]
    module = ModuleType(path.stem if path.stem not in sys.modules else f"aeb_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    exec(compile(source, str(path), "exec", dont_inherit=True), module.__dict__)
    return module


def class_names_of(module: ModuleType) -> list[str] | None:
    names = getattr(module, "class_names", None)
    if names is None:
        return None
    if isinstance(names, Mapping):
        by_number = {str(number): name for number, name in names.items()}
        names = [by_number.get(str(number)) for number in range(len(names))]
    if isinstance(names, (str, set)) or not hasattr(names, "__iter__") or any(name is None for name in names):
        raise MistakeError('has "class_names" in no known order. Make it a list, or a dict by the numbers from 0.')
    return [str(name) for name in names]


def table_of(columns: list[dict[str, Any]]) -> Any:
    import numpy as np

    types = {"text": object, "number": np.float64, "whole": np.int64}
    arrays = {
        column["name"]: np.array([np.nan if cell is None else cell for cell in column["cells"]], types[column["type"]])
        for column in columns
    }
    return importlib.import_module("pandas").DataFrame(arrays) if has_pandas() else arrays


@functools.lru_cache
def has_pandas() -> bool:
    return importlib.util.find_spec("pandas") is not None


def batch_of(header: dict[str, Any], body: bytearray) -> tuple[Any, int]:
    """What the function is given, and how many samples that is."""
    import numpy as np

    if "columns" in header:
        return table_of(header["columns"]), len(header["columns"][0]["cells"])
    if "texts" in header:
        return [texts[0] if len(texts) == 1 else tuple(texts) for texts in header["texts"]], len(header["texts"])
    pictures, at = [], 0
    for height, width in header["pictures"]:
        pictures.append(np.frombuffer(body, np.uint8, height * width * 3, at).reshape(height, width, 3))
        at += height * width * 3
    return pictures, len(pictures)


def array_of(value: Any) -> Any:
    """From any framework's tensor, on any device."""
    import numpy as np

    if hasattr(value, "detach"):
        value = value.detach().cpu()
        return (value.float() if "float16" in str(value.dtype) else value).numpy()
    if hasattr(value, "toarray"):
        return value.toarray()
    if isinstance(value, (list, tuple)) and value and hasattr(value[0], "detach"):
        value = [array_of(each) for each in value]
    try:
        return np.asarray(value)
    except ValueError:
        return np.asarray(None)


def numbers_of(array: Any, what: str) -> Any:
    """In one of the types that cross the pipe."""
    kind, size = array.dtype.kind, array.dtype.itemsize
    if kind == "f" or "float" in array.dtype.name:
        return array.astype("float64" if size >= 8 else "float32", copy=False)
    if kind in "bui":
        return array.astype("uint8" if kind != "i" and size == 1 else "int64", copy=False)
    raise MistakeError(f"returned {what} that is no array of numbers. {RETURN_FIX}")


class Function:
    def __init__(self, request: dict[str, Any]) -> None:
        __import__("numpy")  # Here its absence is reported as any other failure is.
        if "file" in request:
            module = import_file(Path(request["file"]), request["sha256"])
        else:
            sys.path.insert(0, str(Path.cwd()))
            module = importlib.import_module(request["module"])
        call: Any = module
        for name in request["attribute"].split("."):
            call = getattr(call, name, None)
        if not callable(call):
            raise MistakeError(f'is no function. Define "{request["attribute"]}", or name another after the colon.')
        self.call = call
        self.class_names = class_names_of(module)

    def describe(self) -> dict[str, Any]:
        loaded = [name for name in LIBRARIES if name in sys.modules]
        versions = {name: str(getattr(sys.modules[name], "__version__", "")) for name in loaded}
        names = {"classNames": self.class_names} if self.class_names else {}
        return {"versions": {"python": sys.version.split()[0], **versions}, **names}

    def class_number(self, name: Any) -> int:
        if str(name) in (self.class_names or []):
            return (self.class_names or []).index(str(name))
        raise MistakeError(f'returned the class "{name}". Return scores, or list it in the module\'s "class_names".')

    def detections_of(self, found: Mapping[str, Any]) -> dict[str, Any]:
        boxes, labels, scores = (array_of(found[key]) for key in DETECTION_KEYS)
        if labels.dtype.kind in "UO":
            labels = array_of([self.class_number(label) for label in labels.ravel()])
        if not boxes.size == 4 * labels.size == 4 * scores.size or (boxes.size and boxes.shape[-1] != 4):
            raise MistakeError(
                f"returned boxes of the shape {list(boxes.shape)} with {labels.size} labels and {scores.size} scores. "
                "Give each box as left, top, right and bottom, with one label and one score."
            )
        return {
            "boxes": numbers_of(boxes, '"boxes"').astype("float64").reshape(-1, 4),
            "labels": numbers_of(labels, '"labels"').astype("int64").ravel(),
            "scores": numbers_of(scores, '"scores"').astype("float64").ravel(),
        }

    def plain_output(self, answer: Any) -> Any:
        """A class in place of scores gets all of the probability. Whole numbers in a row are scores too."""
        array = array_of(answer)
        if array.ndim == 0 and (array.dtype.kind == "U" or (array.dtype.kind in "bui" and self.class_names)):
            names, given = self.class_names or [], array.item()
            is_number = not isinstance(given, str) and str(given) not in names and 0 <= given < len(names)
            number = int(given) if is_number else self.class_number(given)
            return array_of([float(each == number) for each in range(len(names))])
        array = numbers_of(array, f"a {type(answer).__name__} for a sample")
        return array.astype("float64") if array.ndim < 2 and array.dtype.kind != "f" else array

    def outputs_of(self, answer: Any) -> dict[str, Any]:
        """One sample's arrays by name."""
        if not isinstance(answer, Mapping):
            return {"output": self.plain_output(answer)}
        if all(key in answer for key in DETECTION_KEYS):
            return self.detections_of(answer)
        if set(answer) == {"label", "score"}:
            raise MistakeError("returned only the best label and its score. Return the scores of all the classes.")
        arrays = {str(name): array_of(value) for name, value in answer.items()}
        outputs = {name: numbers_of(each, name) for name, each in arrays.items() if each.dtype.kind not in "OSU"}
        if not outputs:
            raise MistakeError(f"returned a dict without any array of numbers. {RETURN_FIX}")
        return outputs

    def answer(self, batch: Any, count: int) -> list[dict[str, Any]]:
        result = self.call(batch)
        if not isinstance(result, Mapping):
            return [self.outputs_of(answer) for answer in by_sample(result, count, "")]
        # Transformers' outputs also hold a loss, and tuples with an array for each layer.
        named = {
            name: by_sample(value, count, f' as "{name}"')
            for name, value in result.items()
            if isinstance(value, list) or len(getattr(value, "shape", ())) > 0
        }
        return [self.outputs_of({name: each[i] for name, each in named.items()}) for i in range(count)]


def by_sample(result: Any, count: int, where: str) -> Any:
    if isinstance(result, tuple):
        raise MistakeError(f"returned a tuple, whose parts have no names. {RETURN_FIX}")
    answers = result if isinstance(result, list) else array_of(result)
    if not isinstance(answers, list) and answers.ndim == 0:
        raise MistakeError(f"returned {'None' if result is None else 'a ' + type(result).__name__}. {RETURN_FIX}")
    if len(answers) != count:
        raise MistakeError(f"returned {len(answers)} answers{where} for a batch of {count}. {RETURN_FIX}")
    return answers


def failure_of(error: BaseException) -> dict[str, str]:
    if isinstance(error, (MistakeError, ChangedError)):
        return {"failure": "mistake" if isinstance(error, MistakeError) else "changed", "text": str(error)}
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename == __file__:
        frames = frames.tb_next
    text = "".join(traceback.format_exception(type(error), error, frames)).strip().replace("\0", "")
    if len(text) > TRACEBACK_CHARACTERS:
        text = f"{text[: TRACEBACK_CHARACTERS // 2]}\n...\n{text[-TRACEBACK_CHARACTERS // 2 :]}"
    text = text.encode(errors="replace").decode()
    if isinstance(error, MemoryError) or "out of memory" in str(error):
        return {"failure": "memory", "text": text}
    return {"failure": "import" if isinstance(error, ModuleNotFoundError) else "exception", "text": text}


def receive(pipe: BinaryIO) -> tuple[dict[str, Any], bytearray]:
    prefix = pipe.read(8)
    if len(prefix) < 8:
        os._exit(0)
    header_bytes, body_bytes = struct.unpack("<II", prefix)
    return json.loads(pipe.read(header_bytes)), bytearray(pipe.read(body_bytes))


def send(pipe: BinaryIO, header: dict[str, Any], arrays: list[bytes]) -> None:
    text = json.dumps(header).encode()
    pipe.writelines([struct.pack("<II", len(text), sum(map(len, arrays))), text, *arrays])
    pipe.flush()


def main() -> None:
    end_with(int(sys.argv.pop()))
    # This folder is no part of the user's imports, and the pipe none of the programs that their code starts.
    sys.path = [each for each in sys.path if each != str(Path(__file__).resolve().parent)]
    os.set_inheritable(PIPE, False)
    requests, replies = os.fdopen(PIPE, "rb"), os.fdopen(os.dup(PIPE), "wb")
    function = None
    while True:
        header, body = receive(requests)
        try:
            if function is None:
                function = Function(header)
                send(replies, function.describe(), [])
                continue
            answers = function.answer(*batch_of(header, body))
            listed = [[(name, each.dtype.name, each.shape) for name, each in answer.items()] for answer in answers]
            send(replies, {"answers": listed}, [each.tobytes() for answer in answers for each in answer.values()])
        except BaseException as error:
            send(replies, failure_of(error), [])


if __name__ == "__main__":
    main()
