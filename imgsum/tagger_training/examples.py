"""A labelled text, ready to train on."""

from dataclasses import dataclass

from imgsum.filters.text.splitting import words_of
from imgsum.schemas.settings.text import MAX_TEXT_CHARS
from imgsum.schemas.text import Mark, ShopText


@dataclass(frozen=True, slots=True)
class Example:
    text: ShopText
    marks: str
    """A `Mark` for each word."""
    language: str = ""

    @property
    def names_goods(self) -> bool:
        return Mark.GOODS in self.marks


def check_length(text: str) -> None:
    if len(text) > MAX_TEXT_CHARS:
        raise ValueError(f"the text is longer than {MAX_TEXT_CHARS:,} characters")
    if not words_of(text):
        raise ValueError("the text has no words")
