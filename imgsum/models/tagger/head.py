"""The layers that the tagger adds before and after the encoder."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional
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
        self.hidden = nn.Linear(width + HINTS, _HIDDEN)
        self.marks = nn.Linear(_HIDDEN, len(Mark))
        self.has_goods = nn.Linear(_HIDDEN, 1)

    def hints_of_pieces(self, batch: Batch) -> Tensor:
        """What to add to the embedding of each piece."""
        added: Tensor = self.hint_in(batch.pooling.sign().transpose(1, 2) @ batch.hints)
        return added

    def forward(self, encoded: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        """The logits of each word's marks, and of each text's naming goods."""
        words = functional.gelu(self.hidden(torch.cat([batch.pooling @ encoded, batch.hints], 2)))
        # One word for goods is enough, so a text scores about as high as its best word.
        is_padding = batch.pooling.sum(2) == 0
        has_goods = self.has_goods(words)[:, :, 0].masked_fill(is_padding, -100).logsumexp(1)
        return self.marks(words), has_goods
