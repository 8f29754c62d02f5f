"""What `vision.precision = "auto"` means on this machine. Imports torch only beside a GPU."""

import platform
from pathlib import Path

from imgsum.models.gpu import has_gpu, takes_gpu
from imgsum.schemas.settings.vision import VisionSettings

_CPU_INFO = Path("/proc/cpuinfo")


def with_precision(settings: VisionSettings) -> VisionSettings:
    """The launcher settles `auto` for all workers, so that a dataset holds one precision."""
    if settings.precision != "auto":
        return settings
    return settings.model_copy(update={"precision": _fastest(settings.device)})


def _fastest(device: str) -> str:
    if takes_gpu() if device == "auto" else device != "cpu" and has_gpu():
        import torch

        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp32"
    if device.startswith("cuda"):  # The GPUs are on the workers, and not on this machine.
        return "bf16"
    if platform.machine().lower() in ("x86_64", "amd64"):
        return "int8"  # faster than bf16, even on a CPU that has it
    # Apple's CPUs have bf16 too, but torch runs it slowly there.
    on_linux = platform.system() == "Linux"
    return "bf16" if on_linux and "bf16" in _CPU_INFO.read_text().split() else "fp32"
