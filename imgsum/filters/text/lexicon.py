"""What kind of word each word is, by the word lists and then by an English dictionary."""

import re
import threading
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise
from typing import Any

from imgsum.filters.text.tokens import key_of, stem
from imgsum.filters.text.wordlists import word_list


class Sense(Enum):
    GOODS = auto()
    TOPIC = auto()
    ATTRIBUTE = auto()
    NOUN = auto()
    """Listed as an ordinary word, which may or may not name goods."""
    BOILERPLATE = auto()
    NAME = auto()
    """Listed as a name, or in the dictionary only with a capital."""
    PLAIN = auto()
    """In the dictionary, and in no list."""
    UNKNOWN = auto()
    NUMBER = auto()
    """A number, with or without a unit."""
    CODE = auto()
    LINK = auto()
    """A conjunction, a preposition or an article."""
    PROSE = auto()
    """A word that only a sentence has, such as "your"."""
    MARK = auto()


CONJUNCTIONS = frozenset({"and", "or"})
ARTICLES = frozenset({"a", "an", "the"})
PREPOSITIONS = frozenset(
    {"at", "by", "for", "from", "in", "of", "on", "to", "w/", "with", "without", "under", "near"}
)
# These name goods only after another word: "camping gear".
VAGUE_HEADS = frozenset(
    {"products", "supplies", "gear", "essentials", "sets", "bundles", "systems", "care", "wear"}
)
_PROSE = frozenset(
    """any anywhere are be every everyone everything how is it its just my our that their these
    this we were what when where which who why will you youll your yours yourself""".split()  # noqa: SIM905
)

_NUMBER = re.compile(
    r"[\d.,/x-]*\d(?:[.-]?(?:[a-z]{1,2}|cttw|gsm|mah|lbs|pcs|[a-z]{4,}|ply|row|way|day|cup|pin))?"
    r"|\d+-in-\d|[\d.,/]+[a-z]{0,4}(?:-[a-z]+)+"
)
_KIND_OF_GOODS = re.compile(r"(.{3,})(?:wear|wares?|care)")
_PREFIXES = ("anti", "micro", "mini", "multi", "non", "pre", "semi", "un")
_DERIVED = re.compile(rf"(?:{'|'.join(_PREFIXES)})(.{{4,}})|(.{{3,}})(?:less|able|proof)")
_BRITISH = (("our", "or"), ("is", "iz"), ("tre", "ter"), ("ll", "l"), ("ae", "e"))
_loading = threading.Lock()


def senses(words: list[str], noise: str) -> list[Sense]:
    """The longest listed phrase wins. `noise` names the list of boilerplate."""
    keys = [key_of(word) for word in words]
    found = [_sense(key, noise) for key in keys]
    # "St. Patrick's Day" and "Dr. Martens" match with or without their stop.
    places = [place for place, key in enumerate(keys) if key != "."]
    for start, end, sense in _listed_phrases([keys[place] for place in places], noise):
        first, last = places[start], places[end - 1]
        found[first : last + 1] = [sense] * (last + 1 - first)
    for place in range(1, len(keys)):
        if found[place - 1] is Sense.NUMBER and stem(keys[place]) in _stems("units"):
            found[place] = found[place] if found[place] is Sense.GOODS else Sense.NUMBER
    return found


def names_goods(key: str) -> bool:
    return stem(key) in _stems("goods")


def is_noun(key: str) -> bool:
    """Whether the dictionary gives the word a possessive, and neither "-ly" nor "-est"."""
    flags = {flag for entry in _dictionary().dic.homonyms(key) for flag in entry.flags}
    return "M" in flags and flags.isdisjoint("YT")


def is_also_a_name(key: str) -> bool:
    """Whether the dictionary holds the word with a capital too, as it does "Smith"."""
    return bool(_dictionary().dic.homonyms(key.capitalize()))


@lru_cache(maxsize=65_536)
def _sense(key: str, noise: str) -> Sense:
    if key in CONJUNCTIONS | ARTICLES | PREPOSITIONS:
        return Sense.LINK
    if not any(map(str.isalnum, key)):
        return Sense.MARK
    if key in _PROSE:
        return Sense.PROSE
    if listed := _listed(noise).get(key):
        return listed
    if names_goods(key):
        return Sense.GOODS
    if stem(key) in _stems("nouns"):
        return Sense.NOUN
    if any(map(str.isdigit, key)):
        return Sense.NUMBER if _NUMBER.fullmatch(key) else Sense.CODE
    if "-" in key:
        parts = key.split("-")
        return _hyphenated([Sense.ATTRIBUTE if p in _PREFIXES else _sense(p, noise) for p in parts])
    return _unlisted(key)


def _hyphenated(parts: list[Sense]) -> Sense:
    if parts[-1] is Sense.GOODS:
        return Sense.GOODS
    if Sense.NAME in parts or Sense.UNKNOWN in parts:
        return Sense.UNKNOWN
    return Sense.PLAIN if set(parts) == {Sense.PLAIN} else Sense.ATTRIBUTE


def _unlisted(key: str) -> Sense:
    if len(key) > 30 or "." in key:
        return Sense.UNKNOWN
    if (kind := _KIND_OF_GOODS.fullmatch(key)) and _in_dictionary(kind[1]):
        return Sense.GOODS
    spellings = {
        key,
        stem(key),
        key.removesuffix("s"),
        *(key.replace(*change) for change in _BRITISH if len(key) > 5),
    }
    if any(map(_in_dictionary, spellings)):
        return Sense.PLAIN
    if is_also_a_name(key):
        return Sense.NAME
    if derived := _DERIVED.fullmatch(key):
        root = derived[1] or derived[2]
        if any(map(_in_dictionary, (root, root + "e", re.sub(r"(.)\1$", r"\1", root)))):
            return Sense.ATTRIBUTE
    return Sense.GOODS if _is_compound_of_goods(key) else Sense.UNKNOWN


def _is_compound_of_goods(key: str) -> bool:
    """As "earcuffs" is."""
    known = _listed("boilerplate")
    return any(
        key[cut:] in _goods_as_listed()
        and (known.get(key[:cut]) is Sense.ATTRIBUTE or names_goods(key[:cut]))
        for cut in range(3, len(key) - 3)
    )


def _in_dictionary(key: str) -> bool:
    return any(_dictionary().lookuper.good_forms(key, capitalization=False, compound_forms=False))


def _entries(noise: str) -> Iterator[tuple[str, Sense]]:
    """A later entry overrides an earlier one."""
    for entry in word_list("goods"):
        yield entry, Sense.GOODS
        if " " in entry:
            yield stem(entry), Sense.GOODS
    for name, sense in (
        ("attributes", Sense.ATTRIBUTE),
        ("topics", Sense.TOPIC),
        ("names", Sense.NAME),
        (noise, Sense.BOILERPLATE),
    ):
        for entry in word_list(name):
            also_goods = sense is Sense.ATTRIBUTE and entry in _goods_as_listed()
            yield key_of(entry), Sense.GOODS if also_goods else sense


@cache
def _listed(noise: str) -> dict[str, Sense]:
    return {entry.replace(" ", "-"): sense for entry, sense in _entries(noise)}


@cache
def _goods_as_listed() -> frozenset[str]:
    return frozenset(word_list("goods"))


@cache
def _stems(name: str) -> frozenset[str]:
    return frozenset(stem(entry.replace(" ", "-")) for entry in word_list(name))


def _listed_phrases(keys: list[str], noise: str) -> Iterator[tuple[int, int, Sense]]:
    """Of two that overlap, the longer, and then the earlier."""
    found = [
        (start, start + len(phrase), sense)
        for start, pair in enumerate(pairwise(keys))
        for phrase, sense in _phrases(noise).get(pair, ())
        if keys[start : start + len(phrase)] == phrase
    ]
    taken: set[int] = set()
    for start, end, sense in sorted(found, key=lambda match: match[0] - match[1]):
        if taken.isdisjoint(range(start, end)):
            taken.update(range(start, end))
            yield start, end, sense


@cache
def _phrases(noise: str) -> dict[tuple[str, ...], list[tuple[list[str], Sense]]]:
    """By their first two words."""
    phrases = defaultdict(list)
    for entry, sense in dict(_entries(noise)).items():
        if len(words := entry.split()) > 1:
            phrases[tuple(words[:2])].append((words, sense))
    return dict(phrases)


def _dictionary() -> Any:
    with _loading:
        return _read_dictionary()


@cache
def _read_dictionary() -> Any:
    """SCOWL's American English. It keeps letter case, so "nike" is no word and "Nike" is."""
    from spylls.hunspell import Dictionary

    return Dictionary.from_files(str(files("spylls.hunspell") / "data" / "en" / "en_US"))
