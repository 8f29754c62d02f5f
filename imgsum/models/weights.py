"""Reads a model's tensors from its .safetensors files, one at a time."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import torch
from safetensors import SafetensorError, safe_open

from imgsum.models.linear import Layer, linear
from imgsum.schemas.errors import UsageError


@dataclass(frozen=True, slots=True)
class Weights:
    """The tensors whose names start with `prefix`. `weights / "head"` adds to the prefix."""

    folder: Path
    task: str
    """What the model is for, to explain a missing tensor: "encode texts"."""
    stored: dict[str, Any]
    """For each tensor, the open file that holds it."""
    device: torch.device
    precision: str
    prefix: str = ""
    change: Callable[[str], torch.Tensor | None] = lambda _: None
    """What fine-tuning has added to the tensor of each name."""

    @classmethod
    def open(cls, folder: Path, task: str, device: torch.device, precision: str) -> Self:
        files: list[Any]
        try:
            files = [safe_open(path, "pt") for path in sorted(folder.glob("*.safetensors"))]
        except SafetensorError as error:
            raise UsageError(f"the weights in {folder} are damaged: {error}") from None
        stored = {name: file for file in files for name in file.keys()}  # noqa: SIM118
        return cls(folder, task, stored, device, precision)

    def __truediv__(self, part: str) -> Self:
        return replace(self, prefix=f"{self.prefix}{part}.")

    def __getitem__(self, name: str) -> torch.Tensor:
        """A copy of the tensor, so that the file can be unmapped once the model is built."""
        return self._tensor(name, copy=True)

    def pair(self, name: str) -> tuple[torch.Tensor, torch.Tensor]:
        return self[f"{name}.weight"], self[f"{name}.bias"]

    def linear(self, precision: str, *names: str) -> Layer:
        matrices = [self._tensor(f"{name}.weight") for name in names]
        return linear(matrices, [self._tensor(f"{name}.bias") for name in names], precision)

    def norm(self, name: str, eps: float) -> Layer:
        gain, bias = self.pair(name)
        return lambda x: torch.nn.functional.layer_norm(x, gain.shape, gain, bias, eps)

    def fingerprint(self) -> str:
        """Hashes a sample of every tensor, which is quick and does not depend on the folder."""
        digest = hashlib.sha256()
        for name in sorted(name for name in self.stored if name.startswith(self.prefix)):
            values = self.mapped(name).flatten()
            digest.update(values[:: len(values) // 16 + 1].float().contiguous().numpy().tobytes())
        return digest.hexdigest()

    def _tensor(self, name: str, copy: bool = False) -> torch.Tensor:
        # An int8 layer quantizes its own float32 weights.
        dtype = torch.bfloat16 if self.precision == "bf16" else torch.float32
        stored, change = self.mapped(self.prefix + name), self.change(self.prefix + name)
        return (stored if change is None else stored + change).to(self.device, dtype, copy=copy)

    def mapped(self, name: str) -> torch.Tensor:
        """The tensor of this whole name, in its file."""
        if name not in self.stored:
            raise UsageError(
                f"the model in {self.folder} was not trained to {self.task}: it lacks {name}"
            )
        tensor: torch.Tensor = self.stored[name].get_tensor(name)
        return tensor
