"""The language of a shop's feed. One product's name is too short to tell it."""

from collections.abc import Sequence

from imgsum.extract.html.language import english_share, language_of
from imgsum.schemas.feeds import FeedProduct
from imgsum.schemas.languages import ALL, ENGLISH
from imgsum.schemas.settings import Settings
from imgsum.sources.feeds.texts import plain_text

SAMPLE_PRODUCTS = 100
_DESCRIPTION_CHARS = 200
_ENOUGH_CHARS = 200
_MOSTLY = 0.5


def language_in(products: Sequence[FeedProduct], settings: Settings) -> str:
    """With too little text to tell, it is the first language that the user asked for."""
    descriptions = (plain_text(p.description)[:_DESCRIPTION_CHARS] for p in products)
    text = " ".join(dict.fromkeys([*(product.name for product in products), *descriptions]))
    asked = settings.languages[0]
    if len(text) < _ENOUGH_CHARS and text.isascii():
        return ENGLISH if asked == ALL or ENGLISH in settings.languages else asked
    english = english_share(text, "")
    return ENGLISH if english >= _MOSTLY else language_of(text, None, english) or ENGLISH
