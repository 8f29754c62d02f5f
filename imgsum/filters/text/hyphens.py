"""Finds the hyphens that act as separators though they have no spaces: "Green Tea-50g-New"."""

import re

from imgsum.filters.text.draft import squash
from imgsum.filters.text.lexicon import Sense, senses
from imgsum.filters.text.site import site_names
from imgsum.schemas.text import Evidence

_TIGHT = re.compile(r"(?<![^\W_])([^\W_]{2,30})-(?=([A-Z\d][\w.]{0,30}))")
_AMOUNT = re.compile(r"^[\d.]{1,9}(?:[mk]?g|gm|m?l|oz|lbs?|pcs?|pk|[cm]m)\.?", re.IGNORECASE)
_PAGE_WORDS = frozenset({"archives", "buy", "collection", "online", "order", "sale", "shop"})
_SHORT_NAME = 8
_LONGEST_SITE_NAME = 60


def parting_hyphens(text: str, evidence: Evidence) -> list[int]:
    return [match.end() - 1 for match in _TIGHT.finditer(text) if _parts(match, evidence)]


def _parts(match: re.Match[str], evidence: Evidence) -> bool:
    left, right = match.groups()
    after = squash(match.string[match.end() : match.end() + _LONGEST_SITE_NAME])
    names = site_names(evidence)
    if after in names or any(len(name) > _SHORT_NAME and after.startswith(name) for name in names):
        return True
    if senses([f"{left}-{right}"], "boilerplate") == [Sense.BOILERPLATE] or left.lower() == "pre":
        return False
    if _AMOUNT.fullmatch(right):
        return left.isalpha() and len(left) > 2
    is_page_word = left.istitle() and not _PAGE_WORDS.isdisjoint((left.lower(), right.lower()))
    return is_page_word or right == "New" or bool(_AMOUNT.fullmatch(left) and right.istitle())
