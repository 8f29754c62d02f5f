"""Matches goods with labels and product names. Plurals and main nouns follow English grammar."""

import re
import unicodedata
from collections.abc import Container, Iterator, Sequence
from functools import lru_cache

from imgsum.filters.text.splitting import keys_of

_QUALIFIER = re.compile(r" (?:of|for|with) ")
_CONJUNCTION = re.compile(r" and |[&,/]")
_PURPOSE = re.compile(r" for .*")
_ACCENT = re.compile(r"[\u0300-\u036f]")
_LONGEST_NAME = 3
_SHORTEST_STEM = 3
# In the plural these are kinds of goods. In the singular they mostly describe other goods.
_QUALITIES = re.compile(
    "antique|aquarium|baseball|basketball|canvas|cd|crystal|diamond|dvd|football|gear|key|lace|"
    "nail|olive|orange|painting|peach|pearl|rose|short|ski|spring|volleyball"
)

_IRREGULAR = {"mice": "mouse", "feet": "foot", "teeth": "tooth", "cacti": "cactus"}
_PLURAL_RULES = [
    (re.compile(pattern), singular)
    for pattern, singular in (
        (r"(kni|wi)ves$", r"\1fe"),
        (r"(shel|scar|lea|loa|hal|cal|wol|hoo)ves$", r"\1f"),
        (r"(canvas|lens|atlas|thermos|cactus|^gas|^bus)(?:es)?$", r"\1"),
        (r"(tomato|potato|mango|hero|domino|mosquito|tuxedo)es$", r"\1"),
        (r"(^axe|quiche|tache|brioche|cloche|mousse)s$", r"\1"),
        (r"(ss|sh|ch|x|zz)es$", r"\1"),
        # "Hoodies" and "bodies" cannot be told apart, so "hoodie" ends in "y" too.
        (r"(?<=\w\w)ies?$", "y"),
        (r"(?<=\w[^su])s$|(?<=menu)s$|(?<=tutu)s$|(?<=[cg]pu)s$|(?<=eau)s$", ""),
    )
]


@lru_cache(maxsize=65_536)
def form(phrase: str) -> str:
    """A key that is the same for the singular and the plural, with or without hyphens, spaces and
    accents. It is not always a word."""
    *first, last = keys_of(_ACCENT.sub("", unicodedata.normalize("NFKD", phrase))) or [phrase]
    return "".join(first) + _singular(last)


def _singular(word: str) -> str:
    for pattern, singular in _PLURAL_RULES:
        if pattern.search(word):
            return pattern.sub(singular, word)
    return _IRREGULAR.get(word, word)


def subject(text: str) -> str:
    """What a text is about: "mice and keyboards", in "mice and keyboards for gamers"."""
    return _QUALIFIER.split(text.lower())[0]


@lru_cache(maxsize=16_384)
def heads(text: str) -> frozenset[str]:
    """The `form` of each main noun in a text: "coffee tables" gives "table", and not "coffee"."""
    lasts = [part.split()[-1] for part in _CONJUNCTION.split(subject(text)) if part.strip()]
    return frozenset(form(word) for last in lasts for word in (last, last.rpartition("-")[2]))


def matches_label(goods: str, labels: Sequence[str], by_head: int) -> bool:
    """Whether a label is the goods or their main noun. The first `by_head` labels may also end in
    the goods: a sneaker's fourth label may be "hiking boots", which does not make it a boot."""
    wanted = form(goods)
    return any(
        form(label) in (wanted, *heads(goods)) or (place < by_head and wanted in heads(label))
        for place, label in enumerate(labels)
    )


def is_named_in(goods: str, name: str, is_english: bool) -> bool:
    """Whether a product's name holds the goods. In other languages a word's end may differ."""
    if is_english:
        return not heads(goods).isdisjoint(map(form, keys_of(name)))
    stems = (word[: max(_SHORTEST_STEM, len(word) - 2)] for word in keys_of(goods))
    pattern = r"\b" + r"\S* ".join(map(re.escape, stems))
    return re.search(pattern, " ".join(keys_of(name))) is not None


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
        if phrase and not _QUALITIES.fullmatch(" ".join(phrase)):
            yield form(" ".join(phrase))
        del words[-len(phrase or words[-1:]) :]
