"""The words of a text, and the forms by which they are compared."""

import re
import unicodedata
from functools import lru_cache

from imgsum.filters.text.wordlists import word_list

# A word keeps its inner hyphens, apostrophes and full stops ("t-shirts", "men's", "well.ca",
# "10.5"). A hyphen between a plural and a capital is a separator typed without spaces:
# "Dresses-Lulus".
_LETTERS = r"[^\W_](?:[^\W_]|[\u0300-\u036f])*"
_JOINT = (
    r"(?:(?!(?<=[A-Za-z][a-z][^\Wsu]s)-(?!Free)[A-Z\d])[-‑]"
    r"|['’‘`´]|\.(?![A-Z][a-z])|(?<=\d)[,/](?=\d))"
)
_PIECE = re.compile(rf"\b[wW]/|{_LETTERS}(?:{_JOINT}{_LETTERS})*|\S")
_INVISIBLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u00ad\u200b-\u200f\u202a-\u202e\ufeff\ud800-\udfff]")
_POSSESSIVE = re.compile(r"['’]s?$")
_UNMARKED = re.compile(r"['’‘`´\u0300-\u036f]")

_STOP_WORDS = frozenset(word_list("stop_words"))

_IRREGULAR = {
    "mice": "mouse",
    "feet": "foot",
    "teeth": "tooth",
    "men": "man",
    "women": "woman",
    "children": "child",
    "cacti": "cactus",
}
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
        (r"(?<=\w[^su'’])s$|(?<=menu)s$|(?<=tutu)s$|(?<=[cg]pu)s$|(?<=eau)s$", ""),
    )
]


def content_words(text: str) -> list[str]:
    """The words that could name goods: lower case, in order, without repeats."""
    words = (
        text[start:end].lower()
        for start, end in word_spans(text)
        if text[start].isalpha() and text[end - 1].isalnum() and end - start > 1
    )
    return list(dict.fromkeys(word for word in words if word not in _STOP_WORDS))


@lru_cache(maxsize=65_536)
def stem(word: str) -> str:
    """A key that a noun's singular, plural and possessive share. It is not always a word."""
    word = _POSSESSIVE.sub("", word.lower())
    for pattern, singular in _PLURAL_RULES:
        stemmed, changes = pattern.subn(singular, word)
        if changes:
            return _IRREGULAR.get(stemmed, stemmed)
    return _IRREGULAR.get(word, word)


@lru_cache(maxsize=65_536)
def key_of(word: str) -> str:
    """The form in which a word is looked up: lower case, without accents or apostrophes."""
    if word in ("&", "+"):
        return "and"
    return _UNMARKED.sub("", unicodedata.normalize("NFKD", word).lower()).replace("‐", "-") or word


def word_spans(text: str) -> list[tuple[int, int]]:
    """The offsets of each word and each punctuation mark."""
    return [match.span() for match in _PIECE.finditer(_INVISIBLE.sub(" ", text))]
