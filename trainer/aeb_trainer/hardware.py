"""Chooses the device and says what it can do. Capabilities decide, never a timer, so the same job repeats."""

import torch

from .errors import UserError


def choose_device(wanted: str) -> torch.device:
    available = {"cuda": torch.cuda.is_available, "mps": torch.backends.mps.is_available, "cpu": lambda: True}
    if wanted == "auto":
        return torch.device(next(name for name, is_available in available.items() if is_available()))
    if not available[wanted]():
        raise UserError(
            f'The device "{wanted}" is not available to PyTorch {torch.__version__}. '
            'Point AEB_PYTHON at a Python whose PyTorch supports it, or use the device "auto".'
        )
    return torch.device(wanted)


def has_fast_bf16(device: torch.device) -> bool:
    """Where bf16 is only emulated it is many times slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # Every CPU with AMX has the AVX-512 bf16 instructions too. On Apple's GPUs bf16 is hardly faster than fp32.
    return device.type == "cpu" and torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported()


def configure(threads: int, seed: int) -> None:
    # Dead channels hold denormal numbers, which slow a CPU down. Threads inherit this, so it comes before them.
    torch.set_flush_denormal(True)
    if threads:
        torch.set_num_threads(threads)
    torch.manual_seed(seed % 2**63)
    torch.backends.cudnn.benchmark = True
    # Else "fp32" convolutions on NVIDIA GPUs have a 10-bit mantissa, too coarse for the check against ONNX Runtime.
    torch.backends.cudnn.allow_tf32 = False
