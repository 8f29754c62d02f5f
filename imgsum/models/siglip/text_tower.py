"""Texts to embeddings.

A short text costs as much as a long one, since the model also computes on its padding. Sampling the
padding gives a cosine of only 0.7 to the true embedding, and merging similar tokens 0.96.
"""

import json
from collections.abc import Sequence
from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch.nn import functional

from imgsum.models.siglip.block import blocks
from imgsum.models.siglip.config import TowerConfig
from imgsum.models.weights import Weights
from imgsum.schemas.errors import UsageError
from imgsum.schemas.vision import Vector


class TextTower:
    def __init__(self, model: Weights, config: TowerConfig, folder: Path) -> None:
        weights = model / "text_model"
        self._words = weights["embeddings.token_embedding.weight"]
        self._positions = weights["embeddings.position_embedding.weight"]
        self._tokenizer = _tokenizer(folder, len(self._positions))
        self._blocks = blocks(weights, config)
        self._norm = weights.norm("final_layer_norm", config.layer_norm_eps)
        self._head = weights.pair("head")

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str]) -> Vector:
        ids = [self._tokenizer.encode(text).ids for text in texts]
        x = self._words[torch.tensor(ids, device=self._words.device)] + self._positions
        for block in self._blocks:
            # Only the last token of the last layer is read.
            first = len(self._positions) - 1 if block is self._blocks[-1] else 0
            x = block.feed_forward(block.attention(x, first))
        pooled = functional.linear(self._norm(x[:, -1]), *self._head)
        return functional.normalize(pooled.float()).cpu().numpy()


def _tokenizer(folder: Path, length: int) -> Tokenizer:
    """SigLIP was trained on padded texts with no attention mask, and needs that padding."""
    try:
        tokenizer = Tokenizer.from_buffer((folder / "tokenizer.json").read_bytes())
        pad = json.loads((folder / "tokenizer_config.json").read_bytes())["pad_token"]
    except (OSError, ValueError, KeyError) as error:
        raise UsageError(f"vision.model: cannot read the tokenizer in {folder}: {error}") from None
    tokenizer.enable_truncation(length)
    tokenizer.enable_padding(length=length, pad_id=tokenizer.token_to_id(pad), pad_token=pad)
    return tokenizer
