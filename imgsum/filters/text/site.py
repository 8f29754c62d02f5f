"""Finds the names that a page states, such as its shop's and its brands', among a text's words."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

from imgsum.filters.text.splitting import keys_of
from imgsum.filters.urls import site_of
from imgsum.schemas.text import Evidence

_SEGMENT = re.compile(r"[|–—:•·,]|\s-\s")
# What a host or a logo adds to the shop's name: "getbirdie.com", "Birdie Shop logo".
_AFFIXES = re.compile(
    r"^(?:www|shop|get|my|buy|try|official)|"
    r"(?:shop|store|online|official|site|logo|com|co|inc|ltd|llc|company|usa?|uk|au|eu){1,3}$"
)
_SHORTEST_CORE = 4


def site_names(evidence: Evidence) -> set[str]:
    """The shop's names, each `squashed`, by its host, its stated names and its logo."""
    stated = (_SEGMENT.split(name)[0] for name in (*evidence.site_names, *evidence.logos))
    names = set(map(squashed, [_domain_name(evidence.host), *stated]))
    cores = (_AFFIXES.sub("", name) for name in names)
    return {name for name in names if len(name) > 1} | {
        core for core in cores if len(core) >= _SHORTEST_CORE
    }


def spelling(keys: Sequence[str], names: Iterable[str]) -> set[int]:
    """The places of the words that, alone or with their neighbours, spell a `squashed` name."""
    parts, places = list(map(squashed, keys)), set[int]()
    whole = "".join(parts)
    for name in (name for name in names if name and name in whole):
        for start in (n for n, part in enumerate(parts) if part and part[0] == name[0]):
            spelt, end = "", start
            while end < len(parts) and len(spelt) < len(name):
                spelt, end = spelt + parts[end], end + 1
            if spelt in (name, f"{name}s"):
                places.update(range(start, end))
    return places


@lru_cache(maxsize=65_536)
def squashed(text: str) -> str:
    """A name as a host would spell it: "The Sable & Café" is "sablecafe"."""
    joined = "".join(key for key in keys_of(text) if key not in ("and", "the"))
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", joined)))


@lru_cache(maxsize=1024)
def _domain_name(host: str) -> str:
    return site_of(f"http://{host}/").partition(".")[0] if host else ""
