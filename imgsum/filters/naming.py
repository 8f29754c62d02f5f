"""The words of a text that could name goods, and the labels and names that they match."""

import re
from collections.abc import Container, Iterator, Sequence
from functools import cache, lru_cache

from imgsum.filters.text.tokens import content_words, key_of, stem
from imgsum.filters.text.wordlists import word_list

_QUALIFIER = re.compile(r" (?:of|for|with) ")
_CONJUNCTION = re.compile(r" and |[&,/]")
_PURPOSE = re.compile(r" for .*")
_LONGEST_NAME = 3


def naming_words(text: str) -> list[str]:
    """The words that may name the goods, likeliest first. Words like "black" or "leather" are left
    out, since they fit photos of any goods."""
    words = content_words(text)
    plain = [word for word in words if not _describes(key_of(word))]
    if goods := [word for word in plain if names_goods(key_of(word))]:
        return goods + [word for word in plain if word not in goods]
    # With no other goods in the text, "camping" or "sparkling water" is what is on sale.
    likely = [word for word in reversed(words) if word in plain or is_listed(word)]
    if len(words) > 1 and likely[:1] == [words[-2]]:
        return [" ".join(words[-2:]), *likely]
    return likely


def is_listed(word: str) -> bool:
    """Whether the word lists know it as goods, or as a use such as "camping"."""
    key = key_of(word)
    return names_goods(key) or key in _keys("topics")


def ends_in_goods(text: str) -> bool:
    """Whether the text's main word is listed as goods: "fan favourites" are not fans."""
    return any(is_listed(word) and form(word) in heads(text) for word in naming_words(text))


def subject(text: str) -> str:
    """What a text is about: "mice and keyboards", in "mice and keyboards for gamers"."""
    return _QUALIFIER.split(text.lower())[0]


def conjuncts(text: str) -> list[str]:
    """The parts between "and", "&" and commas, without what follows "for": no photo shows that."""
    return _CONJUNCTION.split(_PURPOSE.sub("", text.lower()))


def names_in(text: str, known: Container[str]) -> Iterator[str]:
    """The `known` words and phrases in a text, last first. The longest match wins, so "coffee
    tables" does not also give "coffee"."""
    words = text.split()
    while words:
        phrases = (words[-size:] for size in range(_LONGEST_NAME, 0, -1))
        phrase = next((some for some in phrases if form(" ".join(some)) in known), None)
        if phrase and not _describes(key_of(" ".join(phrase))):
            yield form(" ".join(phrase))
        del words[-len(phrase or words[-1:]) :]


@lru_cache(maxsize=16_384)
def heads(text: str) -> frozenset[str]:
    """The `form` of each main noun in a text: "coffee tables" gives "table", and not "coffee"."""
    lasts = [part.split()[-1] for part in _CONJUNCTION.split(subject(text)) if part.strip()]
    return frozenset(form(word) for last in lasts for word in (last, last.rpartition("-")[2]))


def matching_label(word: str, labels: Sequence[str], by_head: int) -> int | None:
    """The index of the first label that equals the word. Among the first `by_head` labels, one that
    ends in the word matches too.

    A sneaker's fourth label may be "hiking boots", which does not make it a boot.
    """
    wanted = form(word)
    for place, label in enumerate(labels):
        if wanted == form(label) or (place < by_head and wanted in heads(label)):
            return place
    return None


@lru_cache(maxsize=16_384)
def form(word: str) -> str:
    """A key that is the same for a word's singular and plural, with or without hyphens."""
    return stem(key_of(word)).replace("-", "")


def names_goods(key: str) -> bool:
    return stem(key) in _stems("goods") or stem(key) in _stems("plants")


@cache
def _stems(name: str) -> frozenset[str]:
    return frozenset(stem(key_of(entry)) for entry in word_list(name))


def _describes(key: str) -> bool:
    return key in _keys("attributes") or key in _keys("topics")


@cache
def _keys(name: str) -> frozenset[str]:
    return frozenset(key_of(entry).replace(" ", "-") for entry in word_list(name))
