"""Turns a text into the encoder's pieces of words, and says which pieces make up each word."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

from imgsum.filters.text.hints import HINTS, hints_of
from imgsum.filters.text.splitting import words_of
from imgsum.schemas.text import ShopText

# XLM-RoBERTa's vocabulary is SentencePiece's, moved up by one to make room for these.
_START, _END, _UNKNOWN = 0, 2, 3
_MOST_PIECES = 255


class Pieces(NamedTuple):
    text: str
    ids: list[int]
    hints: NDArray[np.float32]
    """A row for each word."""
    pooling: NDArray[np.float32]
    """A row for each word and a column for each piece. A row adds up to 1 over the word's pieces,
    or to 0 if the text was cut before the word."""


class Splitter:
    def __init__(self, encoder: Path) -> None:
        self._model = SentencePieceProcessor(model_file=str(encoder / "sentencepiece.bpe.model"))

    def __call__(self, text: ShopText) -> Pieces:
        words = words_of(text.text)
        split = self._model.encode_as_offset_mapping(_lower_case(text.text))
        ids = [number + 1 if number else _UNKNOWN for number in split["ids"][:_MOST_PIECES]]
        pieces = np.array([(0, 0), *split["offsets"][:_MOST_PIECES], (0, 0)])
        spans = np.array([word[:2] for word in words]).reshape(-1, 2)
        overlaps = (pieces[:, 0] < spans[:, 1:]) & (spans[:, :1] < pieces[:, 1])
        pooling = overlaps / np.maximum(overlaps.sum(1, keepdims=True), 1)
        hints = np.array(hints_of(text, words), np.float32).reshape(-1, HINTS)
        return Pieces(text.text, [_START, *ids, _END], hints, pooling.astype(np.float32))


def _lower_case(text: str) -> str:
    """The encoder knows few words in capitals, so case reaches it as a hint. Offsets are kept."""
    return "".join(char.lower()[0] for char in text.encode(errors="replace").decode())
