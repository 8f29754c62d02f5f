"""A tagger's file. It names an encoder on the hub, and holds the head and, for each of the
encoder's matrices, two thin ones whose product is added to it (LoRA), and the mean and the spread
of its inputs."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files as package_files
from typing import Self

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor

from imgsum.schemas.errors import UsageError
from imgsum.storage import files

TAGGER_FORMAT = 1


def tagger_bytes(path: str | None) -> bytes:
    """The file at `path`, or the built-in tagger's."""
    if path is None:
        return (package_files(__package__) / "tagger.safetensors").read_bytes()
    try:
        return files.read(path)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UsageError(f"cannot read the tagger {path}: {cause}") from None


@dataclass(frozen=True)
class StoredTagger:
    encoder: str
    layers: int
    """How many of the encoder's layers are used."""
    tensors: Mapping[str, Tensor]

    @classmethod
    def read(cls, path: str | None) -> Self:
        data = tagger_bytes(path)
        try:
            tensors = safetensors.torch.load(data)
            about = json.loads(tensors.pop("about").numpy().tobytes())
            version = about["format"]
        except (SafetensorError, KeyError, ValueError, TypeError):
            raise UsageError(f"{path} is damaged, or is not from imgsum train-tagger") from None
        if version != TAGGER_FORMAT:
            raise UsageError(f"the tagger {path} is of format {version}: upgrade imgsum")
        return cls(about["encoder"], about["layers"], tensors)

    def write(self, path: str) -> None:
        about = {"format": TAGGER_FORMAT, "encoder": self.encoder, "layers": self.layers}
        tensors = {name: tensor.detach().cpu().half() for name, tensor in self.tensors.items()}
        tensors["about"] = torch.tensor(list(json.dumps(about).encode()), dtype=torch.uint8)
        files.write(path, safetensors.torch.save(tensors))

    @property
    def head(self) -> dict[str, Tensor]:
        named = self.tensors.items()
        return {name.removeprefix("head."): t for name, t in named if name.startswith("head.")}

    def change(self, name: str) -> Tensor | None:
        """What to add to one of the encoder's tensors."""
        up, down = (self.tensors.get(f"{name.removesuffix('.weight')}.{p}") for p in ("up", "down"))
        return None if up is None or down is None else up.float() @ down.float()

    def inputs(self, layer: str) -> tuple[Tensor, Tensor]:
        """The mean and the standard deviation of each input of a linear layer."""
        mean, spread = (self.tensors[f"{layer}.input_{part}"] for part in ("mean", "spread"))
        return mean.float(), spread.float()
