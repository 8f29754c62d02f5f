"""Finds well-known makers, names and goods in a text, since the tagger's encoder knows few of them.
The tagger takes a find only as a hint, because "polo" is a maker, a car and a shirt."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

from imgsum.filters.text.splitting import is_unspaced
from imgsum.filters.text.wordlists import word_list

_GOODS = ("english_goods", "other_goods")
LISTS = ("makers", "people_and_places", "traits", *_GOODS)
_MOST_WORDS = 4
_MOST_UNSPACED_CHARACTERS = 10
# The commonest plurals of the listed languages, and the vowels that a plural replaces.
_ENDING = re.compile(r"(?<=...)(?:ies|e?s|e?n|l[ae]r|uri|ים|ות|[aeioyаеиіоыья])$")
_ACCENT = re.compile("[\u0300-\u036f]")
# Shops often leave accents out, but short words, as in Vietnamese, differ by nothing else.
_SHORTEST_WITHOUT_ACCENTS = 5


def listings_of(keys: Sequence[str]) -> list[list[bool]]:
    """For each word and each of `LISTS`, whether the word is listed, and whether it is part of a
    listed phrase."""
    found = [[False] * 2 * len(LISTS) for _ in keys]
    for start, key in enumerate(keys):
        most = _MOST_UNSPACED_CHARACTERS if is_unspaced(key) else _MOST_WORDS
        for end in range(start + 1, min(start + most, len(keys)) + 1):
            phrase = _plain("".join(keys[start:end]))
            forms = _forms(phrase)
            for number, name in enumerate(LISTS):
                if not _entries(name).isdisjoint(forms if name in _GOODS else [phrase]):
                    for word in found[start:end]:
                        word[2 * number + (end > start + 1)] = True
    return found


@cache
def _entries(name: str) -> frozenset[str]:
    phrases = (_plain(entry.replace(" ", "")) for entry in word_list(f"tagger/{name}"))
    if name in _GOODS:
        return frozenset(form for phrase in phrases for form in _forms(phrase))
    return frozenset(phrases)


def _forms(phrase: str) -> tuple[str, str]:
    return phrase, _ENDING.sub("", phrase)


def _plain(phrase: str) -> str:
    if phrase.isascii() or len(phrase) < _SHORTEST_WITHOUT_ACCENTS:
        return phrase
    return _ACCENT.sub("", unicodedata.normalize("NFKD", phrase))
