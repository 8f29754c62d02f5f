"""Linear layers, where nearly all of a model's time goes."""

import platform
from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

Layer = Callable[[Tensor], Tensor]


def linear(stored: Callable[[str], Tensor], names: Sequence[str], precision: str) -> Layer:
    """Several layers with one input become one, with their outputs side by side. It keeps no
    stored tensor, so that their file can be unmapped."""
    matrices = [stored(f"{name}.weight") for name in names]
    bias = torch.cat([stored(f"{name}.bias") for name in names])
    if precision == "int8":
        return Int8Linear(matrices[0] if len(names) == 1 else torch.cat(matrices), bias)
    return partial(functional.linear, weight=torch.cat(matrices), bias=bias)


def has_int8(device: torch.device) -> bool:
    on_x86 = device.type == "cpu" and platform.machine().lower() in ("x86_64", "amd64")
    return on_x86 and "onednn" in torch.backends.quantized.supported_engines


class Int8Linear:
    """Weights have a scale per output, inputs a scale per token. A call overwrites its input.

    torch's own dynamic quantization scales a whole batch at once, which would make one item's
    result depend on the others.
    """

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        # AVX2 adds neighbouring products in 16 bits, so a pair of weights must fit in 8.
        pairs = weight[:, :-1:2] + weight[:, 1::2]
        peak = torch.stack([weight.amax(1), -weight.amin(1), pairs.abs_().amax(1)]).amax(0)
        self._scale = peak.clamp_min(1e-12) / 127
        steps = (weight / self._scale[:, None]).round_()
        self._packed = torch.ops.onednn.qlinear_prepack(steps.to(torch.int8), None)
        self._zero_points = torch.zeros(len(weight), dtype=torch.long)
        self._row_sums = steps.sum(1) * self._scale
        self._bias = bias

    def __call__(self, x: Tensor) -> Tensor:
        rows = x.reshape(-1, x.shape[-1])
        low = rows.amin(1, keepdim=True)
        step = (rows.amax(1, keepdim=True) - low).clamp_min_(1e-12) / 255
        # By way of int16, which torch vectorizes.
        levels = rows.mul_(1 / step).add_(0.5 - low / step).to(torch.int16).to(torch.uint8)
        y: Tensor = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 0, self._packed, self._scale, self._zero_points,
            None, 1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        y.mul_(step).addcmul_(low, self._row_sums).add_(self._bias)
        return y.view(*x.shape[:-1], -1)
