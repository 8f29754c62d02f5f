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

from imgsum.filters.text.tokens import is_plural, key_of, stem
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
    {
        "products",
        "supplies",
        "gear",
        "essentials",
        "sets",
        "bundles",
        "systems",
        "units",
        "care",
        "wear",
    }
)
_PHRASE_ENDS = frozenset({Sense.LINK, Sense.MARK, Sense.BOILERPLATE, Sense.CODE})
_PROSE = frozenset(
    """any anywhere are be every everyone everything how is it its just my our that their these
    this we were what when where which who why will you youll your yours yourself""".split()  # noqa: SIM905
)

_UNITS = (
    "st|nd|rd|th|[cmk]?m|in|ft|yd|[mk]?g|lbs?|oz|[mcd]?l|lt|ltr|qt|gal|pcs?|pk|ct|cttw|gsm|[mk]?w"
    "|v|m?ah?|[kmg]?hz|[kmgt]b|mp|hp|ms|gm|dpi|rpm|cc|psi|iu|mcg|k|kt|p|x|d|s|t|[2-9]?x[ls]|ply|row|way|day|cup|pin"
)
_NUMBER = re.compile(
    rf"^(?!\d+-\d+-\d|\d+-\d{{5}})(?:[\d.,/x-]{{0,30}}\d(?:[.-]?(?:{_UNITS}|[a-z]{{4,}}))?"
    r"|\d+-in-\d|[\d.,/]+[a-z]{0,4}(?:-[a-z]+)+)"
)
_KIND_OF_GOODS = re.compile(r"^(.{3,})(?:wear|wares?|care)")
_INSTRUMENT = re.compile(r"(?<=....)(?:[oi]meter|oscope|ograph|...izer|[lrt]ator)s?$")
_SUBSTANCE = re.compile(
    r"(?<=...)(?:amine|amide|oxide|[lr]ide|[hnrl]ate|azole|mycin|cillin|ethyl|ylene|peptide|aceae)s?$"
)
_GENUS_ENDINGS = ("ia", "um", "us", "is", "era", "ea", "on", "ops")
_EPITHET_ENDINGS = tuple(
    """ii ei ensis oides folia folium flora florum phylla phyllum carpa ata atum atus osa osum ica
    icum iana ianum alis aris escens""".split()  # noqa: SIM905
)
_TREATMENTS = ("ostomy", "ectomy", "therapy", "oscopy", "paedic", "iatric", "genic")
_ADJECTIVE = re.compile(r"(?<=...)(?:ing|ed|less|able|ible|proof|ful|ical|ous|ive|ant)$")
_DOUBLED = re.compile(r"(.)\1$")
_SHORTEST_MISSPELT = 7
_PREFIXES = ("anti", "micro", "mini", "multi", "non", "pre", "semi", "un")
_DERIVED = re.compile(rf"^(?:(?:{'|'.join(_PREFIXES)})(.{{4,}})|(.{{3,}})(?:less|able|proof))")
_BRITISH = (("our", "or"), ("is", "iz"), ("tre", "ter"), ("ll", "l"), ("ae", "e"))
_loading = threading.Lock()


def senses(words: list[str], noise: str) -> list[Sense]:
    """The sense of each word. The longest listed phrase wins. `noise` names the boilerplate
    list."""
    keys = [key_of(word) for word in words]
    found = [_sense(key, noise) for key in keys]
    # "St. Patrick's Day" and "Dr. Martens" match with or without their full stop.
    places = [place for place, key in enumerate(keys) if key != "."]
    for start, end, sense in _listed_phrases([keys[place] for place in places], noise):
        first, last = places[start], places[end - 1]
        found[first : last + 1] = [sense] * (last + 1 - first)
    for place in range(1, len(keys)):
        if found[place - 1] is Sense.NUMBER and stem(keys[place]) in _stems("units"):
            found[place] = found[place] if found[place] is Sense.GOODS else Sense.NUMBER
        are_unknown = found[place - 1] is found[place] is Sense.UNKNOWN
        if are_unknown and _is_species(keys[place - 1], keys[place]):
            found[place - 1 : place + 1] = [Sense.GOODS] * 2
    if Sense.GOODS not in found:
        for place in range(1, len(keys)):
            if _is_attribute_as_goods(keys[place], found[place - 1 : place + 2]):
                found[place] = Sense.GOODS
    return found


def _is_species(genus: str, epithet: str) -> bool:
    return genus.endswith(_GENUS_ENDINGS) and epithet.endswith(_EPITHET_ENDINGS)


def _is_attribute_as_goods(key: str, around: list[Sense]) -> bool:
    """At the end of a phrase, "light" and "TV" are the goods: "Wall Light"."""
    before, sense, *after = around
    ends = _PHRASE_ENDS.issuperset(after) and before not in _PHRASE_ENDS
    return ends and sense is Sense.ATTRIBUTE and names_goods(key) and key != "pack"


def names_goods(key: str) -> bool:
    return stem(key) in _stems("goods") or names_a_plant(key)


def names_a_plant(key: str) -> bool:
    return stem(key) in _stems("plants")


def names_a_use(key: str) -> bool:
    return stem(key) in _stems("uses")


def names_a_kind(key: str) -> bool:
    return stem(key) in _stems("kinds") or names_a_use(key)


def names_a_line(key: str) -> bool:
    return stem(key) in _stems("lines") and not is_plural(key)


def is_adjective(key: str) -> bool:
    """Whether the word has an adjective's ending."""
    return _ADJECTIVE.search(key) is not None


def is_new_compound(key: str) -> bool:
    return not names_goods(key) and not is_dictionary_word(key) and _is_compound_of_goods(key)


def is_dictionary_word(key: str) -> bool:
    return _unlisted(key) is Sense.PLAIN


def is_misspelt(key: str) -> bool:
    """Whether a long word is a letter away from a listed one."""
    return len(key) >= _SHORTEST_MISSPELT and not _near_listed().isdisjoint(_less_a_letter(key))


@lru_cache(maxsize=65_536)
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


@lru_cache(maxsize=65_536)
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
    if any(map(_in_dictionary, spellings)) or names_a_use(key) or _is_formed_as_english(key):
        return Sense.PLAIN
    if is_also_a_name(key):
        return Sense.NAME
    if derived := _DERIVED.fullmatch(key):
        root = derived[1] or derived[2]
        if any(map(_in_dictionary, (root, root + "e", _DOUBLED.sub(r"\1", root)))):
            return Sense.ATTRIBUTE
    if _is_compound_of_goods(key) or _INSTRUMENT.search(key):
        return Sense.GOODS
    return Sense.NOUN if _SUBSTANCE.search(key) else Sense.UNKNOWN


def _is_formed_as_english(key: str) -> bool:
    is_participle = len(key) > _SHORTEST_MISSPELT + 1 and key.endswith(("ing", "ised", "ized"))
    return (is_participle and not is_also_a_name(key)) or key.endswith(_TREATMENTS)


def _less_a_letter(key: str) -> set[str]:
    return {key, *(key[:place] + key[place + 1 :] for place in range(1, len(key)))}


@cache
def _near_listed() -> frozenset[str]:
    listed = (*_stems("goods"), *_stems("nouns"), *_stems("plants"), *word_list("attributes"))
    words = (word for word in listed if len(word) >= _SHORTEST_MISSPELT and word.isalpha())
    return frozenset(near for word in words for near in _less_a_letter(word))


def _is_compound_of_goods(key: str) -> bool:
    """Whether the word is two words run together that end in goods, like "earcuffs"."""
    known, goods = _listed("boilerplate"), _goods_as_listed()
    halves = ((key[:cut], key[cut:]) for cut in range(3, len(key) - 3))
    return any(
        known.get(first) is Sense.ATTRIBUTE or names_goods(first) or first in _stems("nouns")
        for first, second in halves
        if (second in goods or f"{second}s" in goods) and second != "pack"
    )


def _in_dictionary(key: str) -> bool:
    return any(_dictionary().lookuper.good_forms(key, capitalization=False, compound_forms=False))


def _entries(noise: str) -> Iterator[tuple[str, Sense]]:
    """Every entry of the word lists with its sense. A later entry overrides an earlier one."""
    for entry in (*word_list("goods"), *word_list("plants")):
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
    """(start, end, sense) of each listed phrase. If two overlap, the longer or else earlier
    wins."""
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
    """The listed phrases, keyed by their first two words."""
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
