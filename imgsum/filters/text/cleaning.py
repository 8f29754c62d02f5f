"""Turns a marked title into its summary, and a marked alt text or product name into its caption."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from imgsum.filters.text.damage import is_damaged
from imgsum.filters.text.linking import mended
from imgsum.filters.text.profanity import is_profane
from imgsum.filters.text.rendering import removals, rendered
from imgsum.filters.text.screening import screen_alt
from imgsum.filters.text.site import site_names, spelling, squashed
from imgsum.filters.text.splitting import Word, is_unspaced, keys_of, words_of
from imgsum.schemas.drops import Drop
from imgsum.schemas.languages import ENGLISH, UNSPACED
from imgsum.schemas.settings import Settings
from imgsum.schemas.text import KEPT, Cleaned, Mark, Removal, ShopText, Tagging, TextFacts, TextKind

_GOODS = re.compile(f"{Mark.GOODS}+")
_BETWEEN_GOODS = re.compile(r", | [&+] |(?<!\d)[,/] ?|[、・]")


@dataclass(frozen=True, slots=True)
class Dirty:
    """A text to clean."""

    text: ShopText
    language: str = ENGLISH
    facts: TextFacts | None = None
    """The Language back end's annotation of exactly this text, if it was asked."""
    is_product_name: bool = False
    """Whether an alt text is also a product's name on its page. It then gets the name's marks."""


def refusal(dirty: Dirty, settings: Settings) -> Cleaned | None:
    """The result for a text that cannot be used however its words are marked, or else None."""
    text, facts = dirty.text.text, dirty.facts or TextFacts()
    if is_damaged(text):
        return Cleaned(None, drop=Drop.TEXT_DAMAGED)
    if facts.error is not None:
        return Cleaned(None, drop=Drop.TEXT_UNCHECKED, error=facts.error)
    # A back end's verdict replaces only the English list, since it may know no other language.
    is_judged = dirty.facts and settings.language.judges_profanity and dirty.language == ENGLISH
    if facts.profane or (not is_judged and is_profane(text, dirty.language)):
        return Cleaned(None, drop=Drop.PROFANE)
    # This comes last, since a product keeps a name that is refused here.
    if dirty.text.kind is not TextKind.TITLE and (drop := screen_alt(text, settings.alt_text)):
        return Cleaned(None, drop=drop)
    return None


def part_to_read(text: ShopText, settings: Settings) -> ShopText:
    """A long title is cut after its last whole word within the limit."""
    limit = settings.summary.max_title_chars
    if text.kind is not TextKind.TITLE or len(text.text) <= limit:
        return text
    ends = [word.end for word in words_of(text.text[: limit + 1]) if word.end <= limit]
    return replace(text, text=text.text[: max(ends, default=0)])


def llm_tagging(dirty: Dirty, settings: Settings) -> Tagging | None:
    """A language model's marks, if it gave any, with the names that the page states taken out."""
    if dirty.facts is None or dirty.facts.marks is None:
        return None
    keys, evidence = keys_of(part_to_read(dirty.text, settings).text), dirty.text.evidence
    stated = spelling(keys, map(squashed, [*evidence.site_names, *evidence.brands]))
    # At a shop called "Candles", the name is also all that says what the goods are.
    goods = {place for place, mark in enumerate(dirty.facts.marks) if mark == Mark.GOODS}
    names, marks = stated - goods if goods <= stated else stated, enumerate(dirty.facts.marks)
    return Tagging("".join(Mark.NAME if place in names else mark for place, mark in marks))


def without_translation(dirty: Dirty, tagging: Tagging) -> Tagging:
    """Takes out the words in a script such as Chinese, if the page's own names the goods too."""
    if dirty.language in UNSPACED:
        return tagging
    marks = "".join(
        Mark.OPTIONAL if mark in KEPT and is_unspaced(key) else mark
        for mark, key in zip(tagging.marks, keys_of(dirty.text.text), strict=False)
    )
    return replace(tagging, marks=marks) if Mark.GOODS in marks else tagging


def cleaned(dirty: Dirty, tagging: Tagging, settings: Settings) -> Cleaned:
    """`tagging` has a mark for each word of the text's `part_to_read`."""
    text, is_title = part_to_read(dirty.text, settings).text, dirty.text.kind is TextKind.TITLE
    words = words_of(text)
    is_literal = settings.summary.method == "literal" and dirty.text.kind is not TextKind.NAME
    marks = _corrected(dirty, words, tagging.marks, is_literal, settings)
    kept = [place for place, mark in enumerate(marks) if mark in KEPT]
    has_words = any(char.isalpha() for place in kept for char in words[place].key)
    is_long_enough = is_title or len(kept) >= settings.alt_text.min_words
    is_usable = has_words and is_long_enough and (is_literal or Mark.GOODS in marks)
    removed = removals(text, words, _causes(dirty.text, words, marks, is_usable))
    if unread := dirty.text.text[len(text) :]:
        removed.append(Removal(len(text), len(dirty.text.text), unread, "too_long"))
    if not is_usable:
        return Cleaned(None, removed, Drop.NO_SUMMARY if is_title else Drop.NO_CAPTION)
    # The tagger's confidence is in its own marks, and says nothing about a user's words for goods.
    is_overruled = is_literal or _spelling_any(words, settings.summary.keep_words)
    confidence = None if is_overruled else tagging.confidence
    if confidence is not None and confidence < settings.summary.min_confidence:
        return Cleaned(None, removed, Drop.TEXT_UNSURE, confidence=confidence)

    def written(places: Sequence[int]) -> str:
        return rendered(text, words, marks, places, dirty.language)

    runs = (written(range(*run.span())) for run in _GOODS.finditer(marks))
    goods = [phrase for run in runs for phrase in _BETWEEN_GOODS.split(run)]
    return Cleaned(written(kept), removed, None, list(dict.fromkeys(goods)), confidence)


def _corrected(
    dirty: Dirty, words: Sequence[Word], tagged: str, is_literal: bool, settings: Settings
) -> str:
    """The marks, once the back end's entities and the user's own words have had their say."""
    options, marks = settings.summary, list(tagged)
    if is_literal:
        goes = Mark.NAME if dirty.facts is None or settings.language.is_llm else None
        marks = [mark if mark in (Mark.GOODS, goes) else Mark.KEEP for mark in marks]
    for entity in dirty.facts.entities if dirty.facts else ():
        for place, word in enumerate(words):
            # Entity models take many capitalised goods for names.
            is_sure = entity.score >= options.min_entity_score and marks[place] != Mark.GOODS
            if word.start < entity.end and entity.start < word.end and (is_literal or is_sure):
                marks[place] = Mark.NAME
    if is_literal:
        return "".join(marks)
    evidence = dirty.text.evidence
    for place in _spelling_any(words, evidence.brands if evidence.brands_are_sure else []):
        marks[place] = Mark.GOODS if marks[place] == Mark.GOODS else Mark.NAME
    for place in _spelling_any(words, options.keep_words):
        marks[place] = Mark.GOODS
    for place in _spelling_any(words, options.remove_names):
        marks[place] = Mark.NAME
    return mended(dirty.text.text, words, "".join(marks), dirty.language)


def _spelling_any(words: Sequence[Word], names: Sequence[str]) -> set[int]:
    return spelling([word.key for word in words], map(squashed, names))


def _causes(text: ShopText, words: Sequence[Word], marks: str, is_usable: bool) -> list[str | None]:
    """For each word, why it is removed, or None."""
    keys = [word.key for word in words]
    in_shop = spelling(keys, site_names(text.evidence))
    in_brand = spelling(keys, map(squashed, text.evidence.brands))

    def cause(place: int, mark: str) -> str | None:
        if mark in KEPT and is_usable:
            return None
        if place in in_shop and mark not in KEPT:
            return "site"
        if mark in KEPT or mark == Mark.OPTIONAL:
            return "extra"
        if mark == Mark.DELETE:
            return "boilerplate"
        if place in in_brand:
            return "brand"
        return "code" if any(map(str.isdigit, keys[place])) else "name"

    return [cause(place, mark) for place, mark in enumerate(marks)]
