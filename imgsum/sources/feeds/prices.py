"""The prices of a feed's products."""

import re
from collections.abc import Iterable

from imgsum.extract.html.amounts import price_in
from imgsum.extract.html.currencies import Price, codes_of
from imgsum.schemas.feeds import FeedProduct

_BARE = re.compile(r"[\d.,' \xa0\u202f]{1,20}")
_EXPONENT = re.compile(r"\d+(?:[.,]\d+)?[eE][+-]?\d\d?")
_DECIMAL_MARK = re.compile(r"\d([.,])(?:\d\d?|\d{4,})(?![\d.,])")
# "1.299" and "1,299" are a little over one in some countries, and over a thousand in others.
_EITHER = re.compile(r"(?<![\d.,])[1-9]\d{0,2}([.,])\d{3}(?![\d.,])")


class Prices:
    """Reads each price in the notation that the other products' prices show."""

    def __init__(self, products: Iterable[FeedProduct]) -> None:
        self._marks = {m for product in products for m in _DECIMAL_MARK.findall(product.price)}

    def of(self, product: FeedProduct) -> tuple[float | None, str | None]:
        """The amount and its currency's ISO 4217 code. Either is None if it is in doubt."""
        stated = product.currency.upper()
        codes = [stated] if re.fullmatch("[A-Z]{3}", stated) else codes_of(product.currency)
        price = self._price(product.price, codes)
        if price is None:
            return None, None
        codes = price.codes if len(price.codes) == 1 else codes
        return price.amount, codes[0] if len(codes) == 1 else None

    def _price(self, text: str, codes: list[str]) -> Price | None:
        if text.startswith("-"):
            return None
        if _EXPONENT.fullmatch(text):
            text = f"{float(text.replace(',', '.')):.2f}"
        if either := _EITHER.search(text):
            figure, mark = either[0], either[1]
            if len(self._marks) == 1:
                clear = f"{figure}0" if mark in self._marks else figure.replace(mark, "")
                text = text.replace(figure, clear)
            elif _BARE.fullmatch(text) and len(codes) != 1:
                return None
        return price_in(f"{text} {codes[0]}" if _BARE.fullmatch(text) and len(codes) == 1 else text)
