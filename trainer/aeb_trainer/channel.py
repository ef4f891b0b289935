"""The line to the worker: frames come in, events go out."""

import json
import math
import os
import queue
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from .errors import StoppedError, UserError

PROBE_STEP = -1
FRAMES_AHEAD = 2
MAX_HEADER_BYTES = 1 << 24
MAX_FRAME_BYTES = 1 << 33
POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Frame:
    step: int
    arrays: dict[str, NDArray[Any]]


Layout = dict[str, tuple[np.dtype[Any], list[int]]]


def _parse_header(line: bytes) -> tuple[int, Layout, dict[str, NDArray[Any]]]:
    """The step, the arrays whose bytes follow, and the arrays of texts, which the header holds itself."""
    try:
        header = json.loads(line)
        texts = {
            entry["name"]: np.array(list(map(str, entry["values"])), object).reshape(entry["shape"])
            for entry in header["arrays"]
            if entry["dtype"] == "str"
        }
        layout = {
            entry["name"]: (np.dtype(entry["dtype"]).newbyteorder("<"), [int(size) for size in entry["shape"]])
            for entry in header["arrays"]
            if entry["name"] not in texts
        }
        if any(dtype.kind not in "biuf" or min(shape, default=0) < 0 for dtype, shape in layout.values()):
            raise ValueError("arrays hold numbers and have no negative size")
        return int(header["step"]), layout, texts
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(
            f"The frame header {line[:80]!r} is malformed ({error}). Send one JSON line with step and arrays."
        ) from error


def read_frame(stream: BinaryIO, step: int) -> Frame:
    """Reads the frame of `step`. Raises StoppedError if the stream ends first."""
    line = stream.readline(MAX_HEADER_BYTES)
    if not line.endswith(b"\n") and len(line) < MAX_HEADER_BYTES:
        raise StoppedError
    found, layout, arrays = _parse_header(line)
    if found != step:
        raise UserError(f"Got the frame of step {found} in place of {step}. Send the probe, then the steps from ready.")
    sizes = {name: math.prod(shape) * dtype.itemsize for name, (dtype, shape) in layout.items()}
    if sum(sizes.values()) > MAX_FRAME_BYTES:
        raise UserError(f"A batch is larger than {MAX_FRAME_BYTES >> 30} GiB. Lower the batch size or the views.")
    for name, (dtype, shape) in layout.items():
        data = stream.read(sizes[name])
        if len(data) < sizes[name]:
            raise StoppedError
        arrays[name] = np.frombuffer(data, dtype).reshape(shape).copy()
    return Frame(step, arrays)


class Channel:
    def __init__(self, frames: BinaryIO, events: int) -> None:
        self._frames = frames
        self._events = events
        self._stopped = False

    def stop(self) -> None:
        """Ends `batches` before its next frame. Safe in a signal handler."""
        self._stopped = True

    def emit(self, event: str, **fields: object) -> None:
        data = (json.dumps({"event": event, **fields}) + "\n").encode()
        try:
            while data:
                data = data[os.write(self._events, data) :]
        except ConnectionError:
            self.stop()

    def probe(self) -> Frame:
        return read_frame(self._frames, PROBE_STEP)

    def batches(self, steps: range) -> Iterator[Frame]:
        """Yields the frames of `steps`, read ahead so that the worker prepares one while another trains."""
        ahead: queue.Queue[Frame | Exception] = queue.Queue(FRAMES_AHEAD)

        def read_all() -> None:
            try:
                for step in steps:
                    ahead.put(read_frame(self._frames, step))
            except (StoppedError, ConnectionError):
                self.stop()
            except Exception as error:
                ahead.put(error)

        threading.Thread(target=read_all, daemon=True).start()
        for _ in steps:
            yield self._next(ahead)

    def _next(self, ahead: queue.Queue[Frame | Exception]) -> Frame:
        while not self._stopped:
            try:
                item = ahead.get(timeout=POLL_SECONDS)
            except queue.Empty:
                continue
            if isinstance(item, Exception):
                raise item
            return item
        raise StoppedError
