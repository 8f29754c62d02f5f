"""Where the model runs, and in what arithmetic."""

from dataclasses import dataclass

import torch

from imgsum.annotators.linear import has_int8
from imgsum.schemas.errors import UsageError
from imgsum.schemas.settings.vision import VisionSettings


@dataclass(frozen=True, slots=True)
class Hardware:
    device: torch.device
    precision: str

    @property
    def dtype(self) -> torch.dtype:
        """Of all but the int8 matrix products."""
        return torch.bfloat16 if self.precision == "bf16" else torch.float32


def choose_hardware(settings: VisionSettings) -> Hardware:
    device = _device(settings.device)
    if settings.precision == "int8" and not has_int8(device):
        raise UsageError("vision.precision 'int8' needs vision.device 'cpu' on an x86-64 machine")
    return Hardware(
        device, _fastest(device) if settings.precision == "auto" else settings.precision
    )


def use_one_thread() -> None:
    """Callers run a thread per core, and torch's own threads would fight with those."""
    if torch.get_num_threads() != 1:
        torch.set_num_threads(1)


def _device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    kind, _, index = name.partition(":")
    if kind == "cuda" and int(index or 0) >= (count := torch.cuda.device_count()):
        raise UsageError(f"vision.device is {name!r}, but torch sees {count} CUDA devices")
    return torch.device(kind, int(index)) if index else torch.device(kind)


def _fastest(device: torch.device) -> str:
    if device.type == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp32"
    if has_int8(device):  # faster than bf16, even on an x86 CPU that has it
        return "int8"
    return "bf16" if torch.cpu.get_capabilities().get("bf16") else "fp32"
