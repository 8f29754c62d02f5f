"""Splits a text in any script into the words that the tagger marks."""

from typing import NamedTuple

import regex

# These scripts put no spaces between words, so each character counts as a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_RUN = rf"(?:[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]\p{{M}}*+)++"
# "Men's" and "10.5" are one word each. A hyphen parts words, since shops use it as a separator.
_JOINT = r"['’‘`´\u00ad\u200c\u200d]|(?<=\d)[.,/](?=\d)"
_WORD = regex.compile(rf"(?V1)[[{_UNSPACED}]&&\p{{L}}]\p{{M}}*+|{_RUN}(?:(?:{_JOINT}){_RUN})*+")
_UNSPACED_LETTER = regex.compile(f"[{_UNSPACED}]")
_IGNORED = regex.compile(r"['’‘`´\u00ad\u200c\u200d\u0307]")


class Word(NamedTuple):
    start: int
    end: int
    key: str
    """The word in lower case and without apostrophes, by which it is compared with others."""


def words_of(text: str) -> list[Word]:
    return [Word(*match.span(), _key(match[0])) for match in _WORD.finditer(text)]


def keys_of(text: str) -> list[str]:
    return list(map(_key, _WORD.findall(text)))


def is_unspaced(word: str) -> bool:
    return _UNSPACED_LETTER.match(word) is not None


def _key(word: str) -> str:
    lower = word.lower()
    return lower if lower.isalnum() else _IGNORED.sub("", lower)
