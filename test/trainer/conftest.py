import signal

import pytest
import torch

from support import small_cnn

torch.set_num_threads(1)


@pytest.fixture
def cnn(tmp_path):
    return small_cnn(tmp_path / "model.onnx")


@pytest.fixture(autouse=True)
def _keep_signal_handlers():
    """A job that runs in this process takes over Ctrl-C."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    yield
    for number, handler in handlers.items():
        signal.signal(number, handler)
