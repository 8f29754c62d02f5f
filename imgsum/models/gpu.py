"""Whether this PyTorch can run on the machine's GPU. Imports torch only beside a GPU driver."""

import ctypes
import re
import warnings
from functools import cache
from pathlib import Path

from imgsum.engine.progress import note

_GPU_DRIVERS = ("libcuda.so.1", "nvcuda.dll")
_AMD_GPU = Path("/dev/kfd")


def has_gpu() -> bool:
    return _is_present() and not why_unsupported(0)


@cache
def takes_gpu() -> bool:
    """Whether `auto` chooses the GPU. Prints a note, once, if there is one that torch cannot
    use."""
    if _is_present() and (why := why_unsupported(0)):
        note(f"Using the CPU: {why}.")
    return has_gpu()


def why_unsupported(index: int) -> str | None:
    """Why torch cannot use a GPU, or None. It reports one as available even without kernels."""
    import torch

    with warnings.catch_warnings(action="ignore"):  # torch's own warning fills a screen
        major, minor = torch.cuda.get_device_capability(index)
    architectures = torch.cuda.get_arch_list()
    # A build for AMD's GPUs lists no such names.
    built = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(architectures))
    # A binary ("sm") runs on later GPUs of its major version, and PTX ("compute") on any later one.
    if not built or any(
        (int(first), int(last)) <= (major, minor) and (kind == "compute" or int(first) == major)
        for kind, first, last in built
    ):
        return None
    return (
        f"the GPU {torch.cuda.get_device_name(index)} is sm_{major}{minor}, and torch "
        f"{torch.__version__} is built only for {', '.join(architectures)}"
    )


@cache
def _is_present() -> bool:
    if not (_AMD_GPU.exists() or any(map(_loads, _GPU_DRIVERS))):
        return False
    import torch

    return torch.cuda.is_available()


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
