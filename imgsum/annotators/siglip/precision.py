"""What `vision.precision = "auto"` means on this machine. Imports torch only beside a GPU."""

import ctypes
import platform
from functools import cache
from pathlib import Path

from imgsum.schemas.settings.vision import VisionSettings

_GPU_DRIVERS = ("libcuda.so.1", "nvcuda.dll")
_AMD_GPU = Path("/dev/kfd")
_CPU_INFO = Path("/proc/cpuinfo")


def with_precision(settings: VisionSettings) -> VisionSettings:
    """The launcher settles `auto` for all workers, so that a dataset holds one precision."""
    if settings.precision != "auto":
        return settings
    return settings.model_copy(update={"precision": _fastest(settings.device)})


@cache
def has_gpu() -> bool:
    if not (_AMD_GPU.exists() or any(map(_loads, _GPU_DRIVERS))):
        return False
    import torch

    return torch.cuda.is_available()


def _fastest(device: str) -> str:
    if device != "cpu" and has_gpu():
        import torch

        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp32"
    if device.startswith("cuda"):  # the GPUs are the workers'
        return "bf16"
    if platform.machine().lower() in ("x86_64", "amd64"):
        return "int8"  # faster than bf16, even on a CPU that has it
    # Apple's CPUs have bf16 too, but torch runs it slowly there.
    on_linux = platform.system() == "Linux"
    return "bf16" if on_linux and "bf16" in _CPU_INFO.read_text().split() else "fp32"


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
