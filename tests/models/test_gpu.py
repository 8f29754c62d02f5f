"""The choice of device, on a machine where torch reports a made-up GPU."""

import pytest
import torch

from imgsum import UsageError
from imgsum.models import gpu
from imgsum.models.siglip.hardware import choose_hardware
from imgsum.schemas.settings.vision import VisionSettings

PYPI = "sm_75 sm_80 sm_86 sm_90 sm_100 sm_120 compute_120"


@pytest.fixture
def install(monkeypatch):
    def install_gpu(capability, architectures=PYPI):
        monkeypatch.setattr(gpu, "_is_present", lambda: True)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
        monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: capability >= (8, 0))
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: "Tesla")
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
        monkeypatch.setattr(torch.cuda, "get_arch_list", architectures.split)

    gpu.takes_gpu.cache_clear()
    yield install_gpu
    gpu.takes_gpu.cache_clear()


@pytest.mark.parametrize(
    ("capability", "architectures", "device"),
    [
        ((6, 0), PYPI, "cpu"),
        ((7, 0), PYPI, "cpu"),
        ((7, 5), PYPI, "cuda"),
        ((8, 9), PYPI, "cuda"),
        ((13, 0), PYPI, "cuda"),
        ((7, 0), "sm_50 sm_70 sm_90a", "cuda"),
        ((12, 0), "sm_50 sm_70 sm_90a", "cpu"),
        ((9, 0), "gfx90a gfx942", "cuda"),
    ],
)
@pytest.mark.parametrize("precision", ["auto", "fp32"])
def test_auto_takes_only_a_gpu_that_torch_was_built_for_and_says_so_once(
    install, capsys, capability, architectures, device, precision
):
    install(capability, architectures)
    for _ in range(2):
        assert choose_hardware(VisionSettings(precision=precision)).device.type == device
    assert capsys.readouterr().err.count("Using the CPU: the GPU Tesla is sm_") == (device == "cpu")


def test_cuda_on_an_unsupported_gpu_gets_one_line(install, capsys):
    install((7, 0))
    with pytest.raises(UsageError, match=r"'cuda', but the GPU Tesla is sm_70, .* only for sm_75"):
        choose_hardware(VisionSettings(device="cuda"))
    assert not capsys.readouterr().err
