"""Finds the phrases that a summary can lose and still name its goods."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from imgsum.filters.text.linking import listed
from imgsum.filters.text.splitting import Word, keys_of, words_of

_LISTING_SIGN = re.compile(r"[,&+/、・]")


class Qualifier(NamedTuple):
    """A phrase before or after the goods, such as "red leather" or "for teachers"."""

    start: int
    end: int
    """Offsets into the text. They include the space that joins the phrase to the goods."""
    words: list[str]
    """Its words, without links such as "for"."""
    is_purpose: bool = False


def qualifiers(text: str, goods: Iterable[str], language: str) -> list[Qualifier]:
    """A phrase stays or goes whole, since half of "gluten free" means something else. Words that
    are listed beside the goods may be more goods, and are no qualifier."""
    words = words_of(text)
    places = [place for phrase in goods for place in _places_of(keys_of(phrase), words)]
    if not places:
        return []
    first, last = min(places), max(places)
    links, conjunctions = listed("links", language), listed("conjunctions", language)
    openers = links - conjunctions
    found = []
    before, end = [word.key for word in words[:first]], words[first].start
    is_bound = not links.isdisjoint(before) or _LISTING_SIGN.search(text, 0, end)
    # Without its first word, "faux fur" would be false.
    if before and not is_bound and before[-1] not in listed("deny_next", language):
        found.append(Qualifier(0, end, before))
    starts = [
        place
        for place in range(last + 1, len(words))
        if place == last + 1 or (words[place].key in openers and words[place - 1].key not in links)
    ]
    for start, stop in pairwise([*starts, len(words)]):
        keys = [word.key for word in words[start:stop]]
        span = words[start - 1].end, words[stop - 1].end if stop < len(words) else len(text)
        is_listed = not conjunctions.isdisjoint(keys) or _LISTING_SIGN.search(text, *span)
        if keys[0] in openers or not is_listed:
            is_purpose = keys[0] in listed("purposes", language)
            found.append(Qualifier(*span, [key for key in keys if key not in links], is_purpose))
    return found


def without(text: str, unwanted: Iterable[Qualifier]) -> str:
    for qualifier in sorted(unwanted, reverse=True):
        text = text[: qualifier.start] + text[qualifier.end :]
    return text


def _places_of(phrase: list[str], words: Sequence[Word]) -> list[int]:
    keys, size = [word.key for word in words], len(phrase)
    starts = (start for start in range(len(keys)) if keys[start : start + size] == phrase)
    return [place for start in starts for place in range(start, start + size)]
