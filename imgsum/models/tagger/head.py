"""The layers that the tagger adds before and after the encoder."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from imgsum.filters.text.hints import HINTS
from imgsum.models.tagger.pieces import Pieces
from imgsum.schemas.text import Mark

_HIDDEN = 256


class Batch(NamedTuple):
    """`Pieces` of several texts, padded with zeros."""

    hints: Tensor
    pooling: Tensor

    @classmethod
    def of(cls, texts: Sequence[Pieces]) -> Self:
        hints = pad_sequence([torch.from_numpy(text.hints) for text in texts], batch_first=True)
        pooling = torch.zeros(*hints.shape[:2], max(len(text.ids) for text in texts))
        for row, text in zip(pooling, texts, strict=True):
            row[: len(text.hints), : len(text.ids)] = torch.from_numpy(text.pooling)
        return cls(hints, pooling)


class Head(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.hint_in = nn.Linear(HINTS, width, bias=False)
        nn.init.normal_(self.hint_in.weight, std=0.005)
        self.marks = nn.Sequential(
            nn.Linear(width + HINTS, _HIDDEN), nn.GELU(), nn.Linear(_HIDDEN, len(Mark))
        )
        self.has_goods = nn.Linear(width, 1)

    def hints_of_pieces(self, batch: Batch) -> Tensor:
        """What to add to the embedding of each piece."""
        added: Tensor = self.hint_in(batch.pooling.sign().transpose(1, 2) @ batch.hints)
        return added

    def forward(self, encoded: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        """The logits of each word's marks, and of each text's naming goods."""
        words = torch.cat([batch.pooling @ encoded, batch.hints], 2)
        return self.marks(words), self.has_goods(encoded[:, 0])[:, 0]
