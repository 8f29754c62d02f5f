"""Where the model runs, and in what arithmetic."""

from dataclasses import dataclass

import torch

from imgsum.models.gpu import takes_gpu, why_unsupported
from imgsum.models.linear import has_int8
from imgsum.models.siglip.precision import with_precision
from imgsum.schemas.errors import UsageError
from imgsum.schemas.settings.vision import VisionSettings


@dataclass(frozen=True, slots=True)
class Hardware:
    device: torch.device
    precision: str


def choose_hardware(settings: VisionSettings) -> Hardware:
    precision = with_precision(settings).precision
    device = _device(settings.device, precision)
    if precision == "int8" and not has_int8(device):
        raise UsageError(
            "vision.precision 'int8' needs vision.device 'cpu' on an x86-64 machine: "
            "set it to 'bf16' or 'fp32'"
        )
    return Hardware(device, precision)


def use_one_thread() -> None:
    """Callers run a thread per core, and torch's own threads would fight with those."""
    if torch.get_num_threads() != 1:
        torch.set_num_threads(1)


def _device(name: str, precision: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if precision != "int8" and takes_gpu() else "cpu")
    kind, _, index = name.partition(":")
    if kind == "cuda":
        # torch counts the devices of a driver that is too old for it, but cannot use them.
        count = torch.cuda.device_count() if torch.cuda.is_available() else 0
        if int(index or 0) >= count:
            raise UsageError(
                f"vision.device is {name!r}, but torch {torch.__version__} can use {count} CUDA "
                "devices: check that there is a GPU, and a driver new enough for this torch"
            )
        if why := why_unsupported(int(index or 0)):
            raise UsageError(f"vision.device is {name!r}, but {why}: set it to 'auto' or 'cpu'")
    return torch.device(kind, int(index)) if index else torch.device(kind)
