"""The Transformer that reads a group's embeddings and writes its summary."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from imgsum.models.gpu import takes_gpu
from imgsum.schemas.vision import Vector
from imgsum.summarizer.aggregation import aggregations
from imgsum.summarizer.projection import Projection
from imgsum.summarizer.settings import ModelSettings
from imgsum.summarizer.vocabulary import END, PAD, START

_BERT_INITIAL_DEVIATION = 0.02


class Encoded(NamedTuple):
    states: Tensor
    """(group, input, width)"""
    padding: Tensor
    """(group, input): true where there is no photo."""


class Network(nn.Module):
    def __init__(self, settings: ModelSettings, embedding_size: int, tokens: int) -> None:
        super().__init__()
        features, size = settings.features, settings.network
        self.settings = settings
        self.projection = Projection(embedding_size, features.dimensions)
        dimensions = self.projection.dimensions
        self.aggregations = nn.ModuleList(aggregations(features, dimensions))
        self.aggregate_inputs = nn.ModuleList(
            nn.Linear(dimensions, size.width) for _ in self.aggregations
        )
        if features.individual:
            self.photo_input = nn.Linear(dimensions, size.width)
            self.photo_positions = _table(features.max_photos, size.width)
        self.tokens = _table(tokens, size.width)
        self.token_positions = _table(settings.text.max_tokens + 1, size.width)

        layer: dict[str, Any] = {
            "d_model": size.width,
            "nhead": size.heads,
            "dim_feedforward": size.feedforward,
            "dropout": size.dropout,
            "activation": "gelu",
            "batch_first": True,
            "norm_first": True,  # trains without a warm-up, of which the paper has none
        }
        self.encoder = nn.TransformerEncoder(
            nn.TransformerEncoderLayer(**layer),
            size.layers,
            nn.LayerNorm(size.width),
            enable_nested_tensor=False,
        )
        self.decoder = nn.TransformerDecoder(
            nn.TransformerDecoderLayer(**layer), size.layers, nn.LayerNorm(size.width)
        )
        # A stack starts as copies of one layer.
        for weight in (*self.encoder.parameters(), *self.decoder.parameters()):
            if weight.dim() > 1:
                nn.init.normal_(weight, std=_BERT_INITIAL_DEVIATION)
        self.output = nn.Linear(size.width, tokens)

    @property
    def device(self) -> torch.device:
        return self.tokens.weight.device

    def encode(self, groups: Sequence[Vector]) -> Encoded:
        photos, present = self._reduced(groups)
        states = [
            layer(aggregate(photos, present))[:, None]
            for aggregate, layer in zip(self.aggregations, self.aggregate_inputs, strict=True)
        ]
        padding = present.new_zeros(len(groups), len(states))
        if self.settings.features.individual:
            positions = self.photo_positions.weight[: photos.shape[1]]
            states.append(self.photo_input(photos) + positions)
            padding = torch.cat([padding, ~present], dim=1)
        encoded = self.encoder(torch.cat(states, dim=1), src_key_padding_mask=padding)
        return Encoded(encoded, padding)

    def decode(self, encoded: Encoded, tokens: Tensor) -> Tensor:
        """The state after each token, which `output` turns into scores for the next."""
        length = tokens.shape[1]
        states: Tensor = self.decoder(
            self.tokens(tokens) + self.token_positions.weight[:length],
            encoded.states,
            tgt_mask=nn.Transformer.generate_square_subsequent_mask(length, self.device),
            tgt_is_causal=True,
            memory_key_padding_mask=encoded.padding,
        )
        return states

    def loss(self, groups: Sequence[Vector], texts: Sequence[Sequence[int]]) -> Tensor:
        """The negative log likelihood of the texts, summed over their tokens and their ends."""
        longest = max(map(len, texts))
        rows = [[START, *text, END] + [PAD] * (longest - len(text)) for text in texts]
        tokens = torch.tensor(rows, device=self.device)
        states, targets = self.decode(self.encode(groups), tokens[:, :-1]), tokens[:, 1:]
        real = targets != PAD
        return nn.functional.cross_entropy(
            self.output(states[real]), targets[real], reduction="sum"
        )

    def _reduced(self, groups: Sequence[Vector]) -> tuple[Tensor, Tensor]:
        """Reduced embeddings padded with zeros, and which of them are real."""
        groups = [group[: self.settings.features.max_photos] for group in groups]
        stored = torch.from_numpy(np.concatenate(groups, dtype=np.float32)).to(self.device)
        reduced = self.projection(stored)
        sizes = torch.tensor([len(group) for group in groups])
        present = (torch.arange(int(sizes.max())) < sizes[:, None]).to(self.device)
        photos = reduced.new_zeros(*present.shape, reduced.shape[1])
        photos[present] = reduced
        return photos, present


def best_device() -> torch.device:
    found = torch.accelerator.current_accelerator(check_available=True)
    return found if found and (found.type != "cuda" or takes_gpu()) else torch.device("cpu")


def _table(rows: int, width: int) -> nn.Embedding:
    table = nn.Embedding(rows, width)
    nn.init.normal_(table.weight, std=_BERT_INITIAL_DEVIATION)
    return table
