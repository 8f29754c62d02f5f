"""Reads shop_words.toml: what shops call things in languages other than English."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from urllib.parse import quote

from imgsum.schemas.languages import ENGLISH


@cache
def _lists() -> dict[str, dict[str, str]]:
    return tomllib.loads((files(__package__) / "shop_words.toml").read_text("utf-8"))


def has_shop_words(language: str) -> bool:
    return language == ENGLISH or language in _lists()["add"]


def shop_words(name: str) -> list[str]:
    """The entries of one list, in all its languages."""
    return [entry for entries in _lists()[name].values() for entry in entries.split(", ")]


def any_of(name: str) -> str:
    """A pattern for a list's entries in lower case."""
    return "|".join(map(re.escape, shop_words(name)))


def in_any_case(name: str) -> str:
    """A pattern for a list's entries, for an engine that ignores the case of ASCII letters only."""
    spellings = (
        spelling.encode().lower().decode()
        for entry in shop_words(name)
        for spelling in (entry, entry.capitalize(), entry.title(), entry.upper())
    )
    return "|".join(map(re.escape, dict.fromkeys(spellings)))


def path_segments(name: str) -> list[str]:
    """A list's entries as a lower-case URL has them, with and without percent-encoding."""
    return list(dict.fromkeys(s for word in shop_words(name) for s in (word, quote(word).lower())))
