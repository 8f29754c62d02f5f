"""Mends deletions that would change a text's meaning, or leave a word hanging."""

import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from itertools import pairwise

from imgsum.filters.text.splitting import Word
from imgsum.schemas.languages import ENGLISH
from imgsum.schemas.text import KEPT, Mark

_HYPHENS = "-", "‐", "‑"
_KINDS_OF_LINKS = "links", "conjunctions", "purposes"


def mended(text: str, words: Sequence[Word], tagged: str, language: str) -> str:
    """The marks, without half a denial or amount, an opening call, or a link that leads nowhere."""
    marks, keys = list(tagged), [word.key for word in words]
    gaps = [text[left.end : right.start] for left, right in pairwise(words)]
    # Whether each word and the next are in one phrase.
    joined = [gap.isspace() or gap in (*_HYPHENS, "/ ") for gap in gaps] + [False]
    denials = list(_denials(keys, joined, tagged, language))
    for unit in (*denials, *_amounts(keys, joined, tagged, language)):
        # "Gluten Free Bread" must not become "gluten bread", nor "3 Ply Mask" "3 mask".
        if Mark.GOODS in tagged[unit] and unit in denials:
            marks[unit] = [
                mark if mark in (*KEPT, Mark.NAME) else Mark.KEEP for mark in tagged[unit]
            ]
        elif not KEPT.issuperset(tagged[unit]):
            marks[unit] = [Mark.OPTIONAL if mark == Mark.KEEP else mark for mark in marks[unit]]
    for place, key in enumerate(keys):
        opens = joined[place] and not joined[place - 1]
        if opens and marks[place] == Mark.KEEP and key in listed("calls", language):
            marks[place] = Mark.DELETE
    _remove_loose_links(marks, keys, gaps, joined, language)
    return "".join(marks)


def _remove_loose_links(
    marks: list[str],
    keys: Sequence[str],
    gaps: Sequence[str],
    joined: Sequence[bool],
    language: str,
) -> None:
    links, lettered = listed("links", language), listed("lettered", language)
    later = None  # The next kept word of the phrase.
    for place in reversed(range(len(keys))):
        later = later if joined[place] else None
        is_cut_off = joined[place] and marks[place + 1] not in KEPT
        # The ends of "roll-on" and "vitamin a" only look like links.
        is_ending = place > 0 and (gaps[place - 1] in _HYPHENS or keys[place - 1] in lettered)
        is_link = marks[place] == Mark.KEEP and keys[place] in links and not is_ending
        if is_link and is_cut_off and (later is None or later in links):
            marks[place] = Mark.DELETE
        elif marks[place] in KEPT:
            later = keys[place]


def _denials(
    keys: Sequence[str], joined: Sequence[bool], marks: str, language: str
) -> Iterator[slice]:
    """The places of each denying word together with what it denies."""
    for place, key in enumerate(keys):
        if marks[place] == Mark.NAME:
            continue
        if key in listed("deny_next", language) and joined[place]:
            has_link = keys[place + 1] in listed("links", language) and joined[place + 1]
            yield slice(place, place + 2 + has_link)
        # In "Black Free Shipping", "free" belongs to the sales talk after it.
        is_sales_talk = joined[place] and marks[place : place + 2] == Mark.DELETE * 2
        if key in listed("deny_last", language) and joined[place - 1] and not is_sales_talk:
            yield slice(place - 1, place + 1)


def _amounts(
    keys: Sequence[str], joined: Sequence[bool], marks: str, language: str
) -> Iterator[slice]:
    """The places of each number together with its unit."""
    for place, key in enumerate(keys):
        if key.isdigit() and joined[place]:
            is_counted = keys[place + 1] in listed("counted", language)
            if is_counted or marks[place + 1] == Mark.OPTIONAL:
                yield slice(place, place + 2)


@cache
def listed(name: str, language: str) -> frozenset[str]:
    lists = tomllib.loads((files(__package__) / "linking.toml").read_text("utf-8"))[name]
    # English links are other words elsewhere: "or" is French for gold.
    english = "" if name in _KINDS_OF_LINKS and language in lists else lists[ENGLISH]
    return frozenset(f"{english} {lists.get(language, '')}".split())
