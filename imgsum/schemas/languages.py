"""ISO 639-1 language codes, and the setting that chooses among them."""

import re
from collections.abc import Collection, Sequence
from functools import cache
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator

ENGLISH = "en"
ALL = "all"
UNSPACED = frozenset({"zh", "ja", "th", "lo", "km", "my"})
"""The languages that put no spaces between words."""
# Norwegian's two written forms are one language here, and the others are withdrawn codes.
_SAME_AS = {"nb": "no", "nn": "no", "iw": "he", "in": "id", "ji": "yi", "jw": "jv", "mo": "ro"}


class _Language(NamedTuple):
    name: str
    long_code: str


@cache
def _languages() -> dict[str, _Language]:
    import pycountry  # It is slow to import, and most commands do not need it.

    return {
        entry.alpha_2: _Language(entry.name.partition(" (")[0], entry.alpha_3)
        for entry in pycountry.languages
        if hasattr(entry, "alpha_2")
    }


def code_of(tag: str) -> str | None:
    """The ISO 639-1 code in a tag such as "pt-BR" or "zh_Hant", or None if it has none."""
    code = re.split("[-_]", tag.strip().lower(), maxsplit=1)[0]
    code = "tl" if code == "fil" else _SAME_AS.get(code, code)
    return code if code == ENGLISH or code in _languages() else None


def name_of(code: str) -> str:
    """The language's name in English."""
    return _languages()[code].name if code in _languages() else code


def long_codes(codes: Collection[str]) -> list[str]:
    """The ISO 639-3 codes of these languages, as Common Crawl's index has them."""
    return [entry.long_code for code, entry in _languages().items() if code_of(code) in codes]


def is_english_only(languages: Sequence[str]) -> bool:
    return list(languages) == [ENGLISH]


def _as_codes(value: Any) -> Any:
    given = [value] if isinstance(value, str) else value
    if not isinstance(given, list | tuple) or not all(isinstance(item, str) for item in given):
        raise ValueError('should be ISO 639-1 codes, such as ["en", "fr"], or "all"')
    words = re.findall(r"[^\s,;|+/]+", " ".join(given).lower())
    if not words:
        raise ValueError("should name a language, such as en, or all")
    codes = {ALL if word == ALL else code_of(word) or _refuse(word) for word in words}
    return [ALL] if ALL in codes else sorted(codes)


def _refuse(word: str) -> str:
    meant = (
        c for c, entry in _languages().items() if word in (entry.name.lower(), entry.long_code)
    )
    code = next(meant, None) or _OF_COUNTRY.get(word)
    hint = f" (did you mean {code!r}?)" if code else ": write codes such as en,fr or all"
    raise ValueError(f"{word!r} is no ISO 639-1 language code{hint}")


_OF_COUNTRY = {"jp": "ja", "cn": "zh", "cz": "cs", "dk": "da", "gr": "el", "ua": "uk", "vn": "vi"}

Languages = Annotated[list[str], BeforeValidator(_as_codes)]
"""Sorted codes, or `["all"]`."""
