"""Linear layers, where nearly all of a model's time goes."""

import platform
from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

Layer = Callable[[Tensor], Tensor]

# Weights are quantized a few rows at a time, which stay in the CPU's cache.
_ROWS_AT_ONCE = 64


def linear(matrices: Sequence[Tensor], biases: Sequence[Tensor], precision: str) -> Layer:
    """Several layers with one input become one, with their outputs side by side. It keeps no
    given tensor, so that their file can be unmapped."""
    bias = torch.cat(list(biases))
    if precision == "int8":
        return Int8Linear(matrices, bias)
    return partial(functional.linear, weight=torch.cat(list(matrices)), bias=bias)


def has_int8(device: torch.device) -> bool:
    on_x86 = device.type == "cpu" and platform.machine().lower() in ("x86_64", "amd64")
    return on_x86 and "onednn" in torch.backends.quantized.supported_engines


class Int8Linear:
    """Weights have a scale per output, inputs a scale per token. The rows of `matrices` are the
    outputs, in order. A call overwrites its input.

    torch's own dynamic quantization scales a whole batch at once, which would make one item's
    result depend on the others.
    """

    def __init__(self, matrices: Sequence[Tensor], bias: Tensor) -> None:
        parts = [_quantized(rows) for m in matrices for rows in torch.split(m, _ROWS_AT_ONCE)]
        steps, self._scale, self._row_sums = map(torch.cat, zip(*parts, strict=True))
        self._packed = torch.ops.onednn.qlinear_prepack(steps, None)
        self._zero_points = torch.zeros(len(steps), dtype=torch.long)
        self._bias = bias

    def __call__(self, x: Tensor) -> Tensor:
        rows = x.reshape(-1, x.shape[-1])
        # An input of zero stays exact, which halves a model's error. Most of GELU's outputs are
        # near zero, and would otherwise all be rounded the same way.
        low = rows.amin(1, keepdim=True).clamp_max_(0)
        step = (rows.amax(1, keepdim=True) - low).clamp_min_(1e-12) / 254
        lowest_level = (low / step).floor_()
        # By way of int16, which torch vectorizes.
        levels = rows.mul_(1 / step).add_(0.5 - lowest_level).to(torch.int16).to(torch.uint8)
        y: Tensor = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 0, self._packed, self._scale, self._zero_points,
            None, 1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        torch.addcmul(self._bias, y, step, out=y).addcmul_(lowest_level * step, self._row_sums)
        return y.view(*x.shape[:-1], -1)


def _quantized(weight: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """For each row: its weights in whole steps, the size of a step, and the rounded row's sum."""
    # AVX2 adds neighbouring products in 16 bits, so a pair of weights must fit in 8.
    pairs = weight[:, :-1:2] + weight[:, 1::2]
    scale = torch.maximum(weight.abs().amax(1), pairs.abs_().amax(1)).clamp_min_(1e-12) / 127
    steps = (weight / scale[:, None]).round_()
    return steps.to(torch.int8), scale, steps.sum(1) * scale
