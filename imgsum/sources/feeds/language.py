"""The language that a row states, or else that of its shop. One product's name is too short to
tell it."""

import gettext
import re
from collections.abc import Sequence
from functools import cache

from imgsum.extract.html.language import english_share, language_of
from imgsum.schemas.feeds import FeedProduct
from imgsum.schemas.languages import ALL, ENGLISH, code_of
from imgsum.schemas.settings import Settings
from imgsum.sources.feeds.texts import plain_text

SAMPLE_PRODUCTS = 100
_DESCRIPTION_CHARS = 200
_ENOUGH_CHARS = 200
_MOSTLY = 0.5


def stated_language(cell: str) -> str | None:
    """The code for a cell such as "de-AT", "deu", "German" or "Deutsch (Schweiz)", or None."""
    name = cell.partition("(")[0].strip().casefold()
    return code_of(name) or _codes_by_name().get(re.split("[-_]", name)[0])


@cache
def _codes_by_name() -> dict[str, str | None]:
    """Each language's three-letter codes, and its names in English and in itself."""
    import pycountry  # It is slow to import, and most feeds do not need it.

    codes = {}
    for entry in (entry for entry in pycountry.languages if hasattr(entry, "alpha_2")):
        own = gettext.translation("iso639-3", pycountry.LOCALES_DIR, [entry.alpha_2], fallback=True)
        long_codes = entry.alpha_3, getattr(entry, "bibliographic", entry.alpha_3)
        for name in (*long_codes, entry.name, *own.gettext(entry.name).split(";")):
            codes[name.partition("(")[0].strip().casefold()] = code_of(entry.alpha_2)
    return codes


def language_in(products: Sequence[FeedProduct], settings: Settings) -> str:
    """With too little text to tell, it is the first language that the user asked for."""
    descriptions = (plain_text(p.description)[:_DESCRIPTION_CHARS] for p in products)
    text = " ".join(dict.fromkeys([*(product.name for product in products), *descriptions]))
    asked = settings.languages[0]
    if len(text) < _ENOUGH_CHARS and text.isascii():
        return ENGLISH if asked == ALL or ENGLISH in settings.languages else asked
    english = english_share(text, "")
    return ENGLISH if english >= _MOSTLY else language_of(text, None, english) or ENGLISH
