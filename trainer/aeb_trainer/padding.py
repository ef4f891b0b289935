"""Cuts a batch of padded texts into groups of like length. Half of a batch's tokens are often padding."""

from collections.abc import Mapping

import torch
from torch import Tensor

# One more pass costs about as much as this many tokens do.
CPU_PASS_TOKENS, GPU_PASS_TOKENS = 64, 256


def _lengths(inputs: Mapping[str, Tensor]) -> list[int] | None:
    masks = [value for name, value in inputs.items() if "mask" in name.lower()]
    if len(masks) != 1 or masks[0].ndim != 2 or any(value.shape != masks[0].shape for value in inputs.values()):
        return None
    places = torch.arange(1, masks[0].shape[1] + 1, device=masks[0].device)
    return ((masks[0] != 0) * places).amax(1).clamp_min(1).tolist()


def unpadded_groups(inputs: Mapping[str, Tensor]) -> tuple[list[dict[str, Tensor]], Tensor] | None:
    """The groups, and where each row is among theirs. None for inputs that are not tokens with a mask."""
    lengths = _lengths(inputs)
    if lengths is None:
        return None
    pass_tokens = CPU_PASS_TOKENS if next(iter(inputs.values())).is_cpu else GPU_PASS_TOKENS
    longest_first = sorted(range(len(lengths)), key=lambda row: -lengths[row])
    groups: list[list[int]] = []
    for done, row in enumerate(longest_first):
        if not groups or (lengths[groups[-1][0]] - lengths[row]) * (len(lengths) - done) > pass_tokens:
            groups.append([])
        groups[-1].append(row)
    cut = [{name: value[rows, : lengths[rows[0]]] for name, value in inputs.items()} for rows in groups]
    return cut, torch.tensor(longest_first).argsort()
