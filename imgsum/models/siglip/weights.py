"""A model's tensors, read one at a time."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import torch
from safetensors import SafetensorError, safe_open

from imgsum.models.linear import Layer, linear
from imgsum.models.siglip.hardware import Hardware
from imgsum.schemas.errors import UsageError


@dataclass(frozen=True, slots=True)
class Weights:
    """The tensors whose names start with `prefix`. `weights / "head"` narrows them."""

    files: dict[str, Any]
    hardware: Hardware
    prefix: str = ""

    @classmethod
    def open(cls, folder: Path, hardware: Hardware) -> Self:
        files: list[Any]
        try:
            files = [safe_open(path, "pt") for path in sorted(folder.glob("*.safetensors"))]
        except SafetensorError as error:
            raise UsageError(
                f"vision.model: the weights in {folder} are damaged: {error}"
            ) from None
        return cls({name: file for file in files for name in file.keys()}, hardware)  # noqa: SIM118

    def __truediv__(self, part: str) -> Self:
        return replace(self, prefix=f"{self.prefix}{part}.")

    def __getitem__(self, name: str) -> torch.Tensor:
        """A copy, so that the file is unmapped once a tower is built."""
        return self.mapped(name, copy=True)

    def mapped(self, name: str, copy: bool = False) -> torch.Tensor:
        name = self.prefix + name
        if name not in self.files:
            raise UsageError(f"vision.model: the weights lack {name}")
        tensor: torch.Tensor = self.files[name].get_tensor(name)
        return tensor.to(self.hardware.device, self.hardware.dtype, copy=copy)

    def pair(self, name: str) -> tuple[torch.Tensor, torch.Tensor]:
        return self[f"{name}.weight"], self[f"{name}.bias"]

    def linear(self, precision: str, *names: str) -> Layer:
        return linear(self.mapped, names, precision)

    def fingerprint(self) -> str:
        """From a sample of every tensor: quick, and the same for a hub model and a copy of it."""
        digest = hashlib.sha256()
        for name in sorted(name for name in self.files if name.startswith(self.prefix)):
            values = self.files[name].get_tensor(name).flatten()
            digest.update(values[:: len(values) // 16 + 1].float().contiguous().numpy().tobytes())
        return digest.hexdigest()
