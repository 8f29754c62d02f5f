"""The category of a feed's row, as a path of names."""

import html
import re
from collections.abc import Iterable
from functools import lru_cache

from imgsum.filters.text.category_path import levels_of
from imgsum.sources.feeds.columns import plain
from imgsum.sources.feeds.texts import plain_text

_MAX_CHARS = 1000
_LEADING_ID = re.compile(r"^\d+ - (?=\D)")
_BETWEEN_CATEGORIES = re.compile(r"(?<!\\)[,;|]")
# The roots of shops' trees, and WooCommerce's values of "Type". Model-written.
_NO_CATEGORY = re.compile(
    r"home|root|shop|all|(?:all )?products|default category|uncategori[sz]ed|n/?a|none|null|nan|-"
    r"|(?:simple|variable|variation|grouped|external)(?:, \w+)*",
    re.IGNORECASE,
)


def category_in(cells: Iterable[tuple[str, list[str]]]) -> tuple[str, ...]:
    """The deepest path of the first column that has words. A number, such as an id in Google's
    taxonomy, serves only if none has: it can decide a split, but gives no summary."""
    numbered: tuple[str, ...] = ()
    for column, texts in cells:
        if "categories" in plain(column):
            # A list of single names may be one path, which ends with the narrowest.
            names = _BETWEEN_CATEGORIES.split(html.unescape(",".join(texts)))
            texts = [name.replace("\\,", ",") for name in reversed(names)]
        path = max((_path(text[:_MAX_CHARS]) for text in texts), key=len, default=())
        if any(map(str.isalpha, "".join(path))):
            return path
        numbered = numbered or path
    return numbered


@lru_cache(maxsize=4096)
def _path(text: str) -> tuple[str, ...]:
    names = levels_of(_LEADING_ID.sub("", plain_text(text)))
    while names and _NO_CATEGORY.fullmatch(names[0]):
        del names[0]
    return tuple(names)
