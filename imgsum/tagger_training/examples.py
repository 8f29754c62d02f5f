"""A labelled text, ready to train on."""

from dataclasses import dataclass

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
