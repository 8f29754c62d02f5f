"""Whether a title or caption is profane. Whole words only, so "cocktail" and "Scunthorpe" pass."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from imgsum.filters.text.wordlists import word_list
from imgsum.schemas.ids import digest
from imgsum.schemas.languages import ENGLISH, UNSPACED

# The letters of these scripts do not continue a Latin word, as in "fuckシャツ".
_OTHER_SCRIPTS = re.compile("[\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]+")


def is_profane(text: str, language: str = ENGLISH) -> bool:
    """Judges by the list of the page's language, and always by the English one too."""
    plain = _plain(text)
    if innocent := _local_pattern("innocent", language):
        plain = innocent.sub(" ", plain)
    if (profane := _local_pattern("profane", language)) and profane.search(plain):
        return True
    if language != ENGLISH:
        plain = _OTHER_SCRIPTS.sub(" ", plain)
    return _pattern("profane").search(_pattern("innocent").sub(" ", plain)) is not None


def has_profanity_list(language: str) -> bool:
    return language == ENGLISH or language in _local_lists()["profane"]


def profanity_revision() -> str:
    """Changes with the lists, so that texts are judged again."""
    return digest(word_list("profane"), word_list("innocent"), _local_lists())[:8]


def _plain(text: str) -> str:
    # Turkish "İ" gains a second dot in lower case, and Russian is written with or without "ё".
    return unicodedata.normalize("NFKC", text).lower().replace("i\u0307", "i").replace("ё", "е")


@cache
def _pattern(name: str) -> re.Pattern[str]:
    return _whole_words(word_list(name), "[a-z]")


@cache
def _local_pattern(name: str, language: str) -> re.Pattern[str] | None:
    entries = _plain(_local_lists()[name].get(language, "")).split()
    if not entries:
        return None
    if language in UNSPACED:
        return re.compile("|".join(map(re.escape, entries)))
    return _whole_words((entry.replace("_", " ") for entry in entries), r"[^\W\d_]")


@cache
def _local_lists() -> dict[str, dict[str, str]]:
    return tomllib.loads((files(__package__) / "profane.toml").read_text("utf-8"))


def _whole_words(entries: Iterable[str], letter: str) -> re.Pattern[str]:
    pattern = "|".join(map(re.escape, entries))
    pattern = pattern.replace(r"\+", f"{letter}{{0,12}}").replace(r"\ ", r"[\s-]")
    return re.compile(rf"(?<![^\W_])(?:{pattern})(?![^\W_])")
