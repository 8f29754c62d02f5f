"""Cheap tests that an alt text is no caption, so that its photo need not be fetched."""

import re
from functools import cache

from imgsum.filters.text.damage import is_damaged
from imgsum.filters.text.splitting import is_unspaced, keys_of
from imgsum.filters.text.wordlists import word_list
from imgsum.schemas.drops import Drop
from imgsum.schemas.settings.text import AltTextSettings

_FILE_NAME = re.compile(
    r"""\.(?:jpe?g|png|gif|webp|avif|svg|bmp|tiff?|heic)\b | https?:// | ^(?:www\.|/)
    | ^(?:img|dsc[fn]?|pxl|screen\ ?shot|whatsapp\ image)[\ _-]*\d
    | \{\{ | \$\{ | <[a-z/][^<>]*>""",
    re.IGNORECASE | re.VERBOSE,
)
_WORD = re.compile(r"\D{2,}")
_SYMBOL = re.compile(r"\b(?:logos?|icons?)\W*$|^(?:an? )?(?:logo|icon) of\b", re.IGNORECASE)
_MOST_WORDS_OF_A_SYMBOL = 5
_FEWEST_HYPHENS_OF_A_SLUG = 3


def screen_alt(alt: str, settings: AltTextSettings) -> Drop | None:
    """Why the alt text is no caption, or None if it may be one."""
    if len(alt.strip()) > settings.max_chars:
        return Drop.CAPTION_TOO_LONG
    if is_damaged(alt):
        return Drop.TEXT_DAMAGED
    alt = alt.strip()
    words = [key for key in keys_of(alt) if is_unspaced(key) or _WORD.fullmatch(key)]
    has_digits = any(map(str.isdigit, alt))
    is_slug = has_digits or "_" in alt or alt.count("-") >= _FEWEST_HYPHENS_OF_A_SLUG
    is_one_word = len(alt.split()) == 1 and not any(map(is_unspaced, words))
    if _FILE_NAME.search(alt) or (is_slug and is_one_word) or (has_digits and not words):
        return Drop.CAPTION_FILE_NAME
    if _SYMBOL.search(alt) and len(words) <= _MOST_WORDS_OF_A_SYMBOL and " with " not in alt:
        return Drop.CAPTION_BOILERPLATE
    return Drop.CAPTION_BOILERPLATE if _empty_words().issuperset(words) else None


@cache
def _empty_words() -> frozenset[str]:
    return frozenset(word_list("controls"))
