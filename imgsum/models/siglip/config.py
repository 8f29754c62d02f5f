"""The shape of a SigLIP model, read from its folder without torch."""

import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from imgsum.schemas.errors import UsageError


@dataclass(frozen=True, slots=True)
class TowerConfig:
    """A config.json leaves out what equals these defaults."""

    num_hidden_layers: int = 12
    num_attention_heads: int = 12
    layer_norm_eps: float = 1e-6
    hidden_act: str = "gelu_pytorch_tanh"
    patch_size: int = 16
    image_size: int = 224
    vocab_size: int = 32_000

    @property
    def is_multilingual(self) -> bool:
        """The multilingual SigLIP models have about eight times the English ones' tokens."""
        return self.vocab_size >= 100_000

    def side(self, input_size: int) -> int:
        """Rounded down to whole patches."""
        return max(1, input_size // self.patch_size) * self.patch_size


@dataclass(frozen=True, slots=True)
class Config:
    vision: TowerConfig
    text: TowerConfig


def read_config(folder: Path) -> Config:
    try:
        config = json.loads((folder / "config.json").read_bytes())
    except (OSError, ValueError) as error:
        raise UsageError(f"vision.model: cannot read config.json in {folder}: {error}") from None
    if (kind := config.get("model_type")) != "siglip":
        raise UsageError(f"vision.model must be of type 'siglip', and {folder} holds a {kind!r}")
    return Config(_tower(config.get("vision_config", {})), _tower(config.get("text_config", {})))


def _tower(given: dict[str, Any]) -> TowerConfig:
    tower = TowerConfig(**{f.name: given[f.name] for f in fields(TowerConfig) if f.name in given})
    if tower.hidden_act != TowerConfig().hidden_act:
        raise UsageError(f"vision.model: the activation {tower.hidden_act!r} is not supported")
    return tower
