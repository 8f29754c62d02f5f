"""Removes the parts of an alt text that do not describe its photo."""

import re
from itertools import pairwise, takewhile

from imgsum.filters.text.boilerplate import remove_slogans
from imgsum.filters.text.draft import (
    DESCRIBING,
    NAMES,
    Draft,
    Why,
    Word,
    Words,
    are_attributes,
    content,
    has,
    kept,
    remove,
    spelt,
)
from imgsum.filters.text.lexicon import Sense, names_goods
from imgsum.filters.text.tokens import stem
from imgsum.schemas.text import Evidence

_POSITION = re.compile(
    r"""^(?:shop|view|order|explore|discover|browse)\ (?!lights?|vacs?|of\b)
    | \b(?:image|photo|picture|view|slide)\ \#?\d+(?:\ of\ \d+)?(?:\ of|\ showing)?\b
    | \b(?:sku|item|model|ref)(?:\ no)?[\ :#.]{1,3}\d\S{0,30}
    | (?<!\S)\#[a-z]\S{0,60} | \[[^\[\]]{1,40}\] | \bnew\s{0,9}$""",
    re.IGNORECASE | re.VERBOSE,
)
_TRADE = re.compile(
    r"\b[a-z]{1,20} (?:shops?|stores?|delivery|suppliers?|manufacturers?|dealers?)\b", re.IGNORECASE
)
_OTHER_SCRIPT = re.compile(r"[^\W\x00-\u03ff\u1e00-\u2bff\uff00-\uff5e]")
_CUT_SHORT = re.compile(r"(?<![^\W_])[^\W_]{0,30}(?:\.\.\.|…)\s{0,9}$")
_PITCH = re.compile(
    r"\b(?:(?:ideal|perfect|great|excellent)(?: gift| choice)? for|(?:a|the) (?:perfect|ideal))\b",
    re.IGNORECASE,
)
_HEADLINE = re.compile(
    r"^(?:how|why|what|where|when|follow|join|subscribe|sign up|save|enter|connect)\ (?!the date)"
    r"|(?<=[a-z]{3})\?$",
    re.IGNORECASE,
)
_READER = frozenset({"you", "your", "yours", "youll", "youre", "yourself", "our", "we"})
_LONGEST_LINE_NAME = 2
_ECHO = 3
_BEFORE_AMOUNTS = frozenset({"of", "to", "x", "no", "number", "size", "pack", "set", "age", "type"})


def remove_page_noise(draft: Draft) -> None:
    """Removes gallery positions, stock numbers, the shop's trade, other scripts and a cut word."""
    for words in draft.matches(_POSITION):
        remove(words, Why.COUNT)
    for words in draft.matches(_CUT_SHORT):
        is_whole = words[0].sense in DESCRIBING
        remove(words[is_whole:], Why.EXTRA)
    for words in draft.matches(_TRADE):  # "Red roses, flower delivery"
        is_last = not has(draft.between(words[-1].end, words[-1].end + 2), *DESCRIBING)
        if is_last and has((word for word in draft.words if word not in words), Sense.GOODS):
            remove(words if not words[0].is_plural_goods else words[1:], Why.BOILERPLATE)
    for place, word in enumerate(draft.words):
        after = draft.words[place + 1 : place + 2]
        is_amount = any(
            w.text in "%+" or (w.sense is Sense.NUMBER and w.key.isalpha()) for w in after
        )
        if word.key.isdigit() and len(word.key) > (4 if place else 2) and not is_amount:
            remove([word], Why.CODE)
    remove((word for word in draft.words if _OTHER_SCRIPT.search(word.text)), Why.EXTRA)


def remove_extra_parts(draft: Draft, evidence: Evidence) -> None:
    """Keeps the part that names the goods, and those others that say more about them."""
    parts = draft.segments()
    _remove_repeated(parts, evidence)
    main = next(filter(_names_goods, parts), None)
    if _HEADLINE.search(draft.text) or (main is None and _speaks_to_the_reader(draft.words)):
        remove(draft.words, Why.SLOGAN)
    if main is None:
        if _CUT_SHORT.search(draft.text):  # The goods were in the part that the shop cut off.
            remove(draft.words, Why.EXTRA)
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
        lost_a_name = any(word.why in NAMES for word in part)
        if lost_a_name and len(words) == 1 and not are_attributes(words):
            remove(part, Why.NAME)
        elif why := _why_extra(words, said, main):
            remove(part, why)
        said.update(stem(word.key) for word in kept(part))


def remove_echoes(draft: Draft) -> None:
    """Removes keywords that are said twice: "Eau de Parfum 50 ml Eau de Parfum"."""
    words = kept(draft.words)
    twice = (b for a, b in pairwise(words) if a.key == b.key and _is_keyword(b))
    remove(twice, Why.EXTRA)
    said: dict[tuple[tuple[str, Sense], ...], int] = {}
    for place in range(len(words) - _ECHO + 1):
        run = words[place : place + _ECHO]
        first = said.setdefault(tuple((word.key, word.sense) for word in run), place)
        if place - first >= _ECHO and run[-1].text[0].isupper():
            remove(run, Why.EXTRA)


def remove_index(draft: Draft) -> None:
    """Removes a final number that only tells products or photos apart: "Midi Dress 2"."""
    *_, before, last = [None, None, *kept(draft.words)]
    if not (before and last and last.key.isdigit() and len(last.key) < 5):
        return
    is_amount = before.key in _BEFORE_AMOUNTS or before.sense is Sense.NUMBER
    if not is_amount and before.end < last.start:
        last.why = Why.COUNT


def _is_keyword(word: Word) -> bool:
    """Whether doubling the word is a repeat, which it is not in "pom pom" or "ylang ylang"."""
    return word.sense is Sense.ATTRIBUTE or names_goods(word.key)


def _remove_repeated(parts: list[list[Word]], evidence: Evidence) -> None:
    """Removes the parts that the site adds to many texts, except the first to name the goods."""
    for place, part in enumerate(parts):
        is_added = spelt(part) in evidence.repeated and not are_attributes(content(part))
        if is_added and (not _names_goods(part) or any(map(_names_goods, parts[:place]))):
            remove(part, Why.SITE)


def _why_extra(words: Words, said: set[str], main: Words) -> Why | None:
    if _speaks_to_the_reader(words):
        return Why.SLOGAN
    if said.issuperset(stem(word.key) for word in words):
        return Why.EXTRA
    leads = words[0].start < main[0].start
    if leads and len(words) == 1 and words[0].sense is Sense.NUMBER:
        return Why.EXTRA
    is_title = all(not word.text.islower() for word in words)
    if not is_title:
        return None
    if leads:  # "Emperor - Burgundy Hoodie"
        is_name = len(words) <= _LONGEST_LINE_NAME or not has(words, *DESCRIBING)
        is_described = has(kept(main)[:1], Sense.ATTRIBUTE)
        describes = has(words[-1:], Sense.ATTRIBUTE, Sense.TOPIC) and not is_described
        return Why.NAME if is_name and not describes else None
    describing = sum(word.sense in DESCRIBING or word.sense is Sense.NUMBER for word in words)
    has_attribute = has((words[0], words[-1]), Sense.ATTRIBUTE)
    return None if 2 * describing > len(words) or has_attribute else Why.EXTRA


def _names_goods(part: Words) -> bool:
    """Packing, as in "Box of 5", is not the goods, and nor is a remark in brackets."""
    words = kept(takewhile(lambda word: word.text != "(", part))
    return any(
        word.sense is Sense.GOODS and not _is_count(words[place + 1 :])
        for place, word in enumerate(words)
    )


def _is_count(words: Words) -> bool:
    return len(words) == 2 and words[0].key == "of" and words[1].sense is Sense.NUMBER


def _speaks_to_the_reader(words: Words) -> bool:
    return any(word.key in _READER for word in kept(words))
