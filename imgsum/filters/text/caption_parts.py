"""Removes the parts of an alt text that do not describe its photo."""

import re

from imgsum.filters.text.boilerplate import remove_slogans
from imgsum.filters.text.draft import (
    DESCRIBING,
    Draft,
    Why,
    Words,
    content,
    has,
    kept,
    remove,
    spelt,
)
from imgsum.filters.text.lexicon import Sense
from imgsum.filters.text.tokens import stem
from imgsum.schemas.text import Evidence

_POSITION = re.compile(
    r"""^(?:shop|view|order)\ (?!lights?|vacs?|of\b)
    | \b(?:image|photo|picture|view|slide)\ \#?\d+(?:\ of\ \d+)?(?:\ of|\ showing)?\b
    | \b(?:sku|item|model|art|ref|part|code)(?:\ no)?[\ :#.]{1,3}\d\S{0,30}
    | (?<!\S)\#[a-z]\S{0,60}""",
    re.IGNORECASE | re.VERBOSE,
)
_CUT_SHORT = re.compile(r"(?<![^\W_])[^\W_]{0,30}(?:\.\.\.|…)\s{0,9}$")
_QUOTED = re.compile(
    r"""(?P<cue>\b(?:label+ed|branded|named|called|titled|marked)\ (?:as\ )?)?
    (?<![^\s(])(?:["“](?=\w)[^"”]{1,120}+(?:["”]|$) | ['‘](?=[A-Z])[^'’]{2,40}+['’](?!\w))""",
    re.VERBOSE,
)
_PITCH = re.compile(
    r"\b(?:(?:ideal|perfect|great|excellent)(?: gift| choice)? for|(?:a|the) (?:perfect|ideal))\b",
    re.IGNORECASE,
)
_READER = frozenset({"you", "your", "yours", "youll", "youre", "yourself", "our", "we"})
_INSCRIPTIONS = frozenset({"text", "word", "words", "phrase", "reading", "reads", "says", "saying"})
_BEFORE_AMOUNTS = frozenset({"of", "x", "size", "pack", "set", "no", "number", "age", "ages", "to"})


def remove_furniture(draft: Draft) -> None:
    """Positions in a gallery, stock numbers, and a last word that the shop cut short."""
    for words in draft.matches(_POSITION):
        remove(words, Why.COUNT)
    for words in draft.matches(_CUT_SHORT):
        is_whole = words[0].sense in DESCRIBING
        remove(words[is_whole:], Why.EXTRA)
    remove((word for word in draft.words if word.key.isdigit() and len(word.key) > 4), Why.CODE)


def remove_quoted_names(draft: Draft) -> None:
    """As in `a vial labeled "Vilon"`. What a label says of the goods stays, as does an
    inscription."""
    for match in _QUOTED.finditer(draft.text):
        words = draft.between(*match.span())
        quoted = content(draft.between(max(match.start(), match.end("cue")), match.end()))
        others = [word for word in draft.words if word not in words]
        lead_in = draft.between(0, match.start())[-2:]
        if not quoted or not has(others, Sense.GOODS):
            continue
        if any(word.key in _INSCRIPTIONS for word in lead_in) and not match["cue"]:
            continue
        describes = all(word.why is None and word.sense in DESCRIBING for word in quoted)
        is_goods = describes and (quoted[-1].sense is Sense.GOODS or _is_attributes(quoted))
        if not is_goods and (match["cue"] or quoted[0].text[0].isupper()):
            remove(words, Why.NAME)


def remove_extra_parts(draft: Draft, evidence: Evidence) -> None:
    """Keeps the part that names the goods, and those others that say more about them."""
    parts = draft.segments()
    for part in parts:
        is_added = spelt(part) in evidence.repeated and not _is_attributes(content(part))
        before = [other for other in parts if other[0].start < part[0].start]
        if is_added and (not _names_goods(part) or any(map(_names_goods, before))):
            remove(part, Why.SITE)
    main = next(filter(_names_goods, parts), None)
    if main is None:
        return
    for pitch in draft.matches(_PITCH):
        part = next((part for part in parts if pitch[0] in part), [])
        if part and has(draft.between(0, pitch[0].start), Sense.GOODS):
            remove(part[part.index(pitch[0]) :], Why.SLOGAN)
    if _speaks_to_the_reader(main):
        remove_slogans(main)
    said = {stem(word.key) for word in kept(main)}
    for part in (part for part in parts if part is not main and content(kept(part))):
        words = content(kept(part))
        if why := _why_extra(words, said, leads=part[0].start < main[0].start):
            remove(part, why)
        said.update(stem(word.key) for word in kept(part))


def remove_index(draft: Draft) -> None:
    """The number that tells a product's photos apart: "Midi Dress 2"."""
    *_, before, last = [None, None, *kept(draft.words)]
    if not (before and last and last.key.isdigit() and len(last.key) < 3):
        return
    is_amount = before.key in _BEFORE_AMOUNTS or before.sense is Sense.NUMBER
    if not is_amount and before.end < last.start and before.sense is not Sense.ATTRIBUTE:
        last.why = Why.COUNT


def _why_extra(words: Words, said: set[str], leads: bool) -> Why | None:
    if _speaks_to_the_reader(words):
        return Why.SLOGAN
    if said.issuperset(stem(word.key) for word in words):
        return Why.EXTRA
    is_title = all(not word.text.islower() for word in words)
    describing = [word.sense in DESCRIBING or word.sense is Sense.NUMBER for word in words]
    if is_title and leads and not all(describing):
        return Why.NAME  # "Emperor - Burgundy Hoodie"
    return None if any(describing) or not is_title else Why.EXTRA


def _names_goods(part: Words) -> bool:
    """Packing, as in "Box of 5", is not the goods."""
    words = kept(part)
    return any(
        word.sense is Sense.GOODS and not _is_count(words[place + 1 :])
        for place, word in enumerate(words)
    )


def _is_attributes(words: Words) -> bool:
    return all(word.sense in (Sense.ATTRIBUTE, Sense.NUMBER) for word in words)


def _is_count(words: Words) -> bool:
    return len(words) == 2 and words[0].key == "of" and words[1].sense is Sense.NUMBER


def _speaks_to_the_reader(words: Words) -> bool:
    return any(word.key in _READER for word in kept(words))
