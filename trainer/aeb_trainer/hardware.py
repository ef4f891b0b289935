"""Chooses the device and says what it can do. Capabilities decide, never a timer, so the same job repeats."""

import ctypes
import platform

import torch

from .errors import UserError

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def choose_device(wanted: str) -> torch.device:
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if wanted == "auto":
        return torch.device(next(name for name in available if available[name]))
    if not available[wanted]:
        raise UserError(
            f'The device "{wanted}" is not available to PyTorch {torch.__version__}. '
            'Point AEB_PYTHON at a Python whose PyTorch supports it, or use the device "auto".'
        )
    return torch.device(wanted)


def has_fast_bf16(device: torch.device) -> bool:
    """Where bf16 is only emulated it is many times slower than fp32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    # Every CPU with AMX has the AVX-512 bf16 instructions too. On Apple's GPUs bf16 is hardly faster than fp32.
    return device.type == "cpu" and torch._C._has_mkldnn and torch.cpu._is_avx512_bf16_supported()


def memory_format(device: torch.device, bf16: bool) -> torch.memory_format:
    """Channels-last suits x86 convolutions at either precision, and a GPU's tensor cores."""
    faster = torch.cpu._is_avx2_supported() if device.type == "cpu" else device.type == "cuda" and bf16
    return torch.channels_last if faster else torch.contiguous_format


def _keep_freed_memory() -> None:
    """By default glibc hands each step's activations back to the system, and the next step pays the page faults."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(M_TRIM_THRESHOLD, 1 << 30)


def configure(threads: int, seed: int) -> None:
    _keep_freed_memory()
    # Dead channels hold denormal numbers, which slow a CPU down. Threads inherit this, so it comes before them.
    torch.set_flush_denormal(True)
    if threads:
        torch.set_num_threads(threads)
    torch.manual_seed(seed % 2**63)
    torch.backends.cudnn.benchmark = True
    # Else "fp32" convolutions on NVIDIA GPUs have a 10-bit mantissa, too coarse for the check against ONNX Runtime.
    torch.backends.cudnn.allow_tf32 = False
