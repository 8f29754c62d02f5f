"""Removes what shops say around their goods: stock phrases, counts, prices and slogans."""

import re
from itertools import groupby

from imgsum.filters.text.draft import Draft, Why, Word, Words, content, has, kept, remove
from imgsum.filters.text.lexicon import ARTICLES, PREPOSITIONS, VAGUE_HEADS, Sense
from imgsum.filters.text.tokens import is_plural, stem

_COUNTS = re.compile(
    r"""\b(?:page|pg|p)\.?\ ?\#?\d+(?:\ ?(?:of|/)\ ?\d+)?\b
    | (?:\b(?:over|all)\ )?\b\d[\d,.]{0,15}(?:\ ?[-–]\ ?\d+\ of\ \d[\d,]{0,15})?\+?\ ?
      (?:results?|items?|products?|styles|designs|match(?:es)?|options|brands)\b
    | [(\[]\ ?\d[\d,]{0,15}\+?\ ?[)\]] | \b\d[\d,]{0,15}s?\+(?!\w) | \b\d+0s\ of\b
    | \b(?:top|no\.?)\ ?\d+\b | \#\ ?\d+ | ^(?:the\ )?\d+(?=\ best\b)
    | \b(?:(?:since|est\.?)\ )?(?:19|20)\d\d(?:[-/]\d{2,4})?\b
      (?![ -]?(?:pieces?|pcs?|w|watts?|lumens?|psi|mah|ml|mm|mg|x|ft|lbs?)\b)""",
    re.IGNORECASE | re.VERBOSE,
)
_PRICES = re.compile(
    r"""(?:\b(?:under|over|from|below|only|starting\ at|up\ to|orders)\ ){0,2}
    (?:(?:[$£€₹¥]|\brs\.?)\ ?\d[\d,.]{0,15}\+?
    | \b\d[\d,.]{0,15}\ ?(?:[£€]|/[=-](?!\w))
    | \b\d+\ ?%\ ?(?:off|financ\w+)\b)
    | \bup\ to\ \d+\ ?%""",
    re.IGNORECASE | re.VERBOSE,
)
# Shopify's tag filter, and the sort order that some shops add.
_FILTERS = re.compile(r"""\b(?:tagged|sorted\ by)\b(?:\ ["“][^"”]*["”]|[^|–—]*)""", re.IGNORECASE)
_SOURCES = frozenset({"at", "by", "from", "near", "@"})
_CLAUSES = frozenset({"to", "that", "which", "who"})
_PARTICIPLES = frozenset({"made", "built", "designed", "crafted", "engineered", "inspired"})


def remove_boilerplate(draft: Draft) -> None:
    for pattern, why in ((_COUNTS, Why.COUNT), (_PRICES, Why.BOILERPLATE)):
        for words in draft.matches(pattern):
            remove(words, why)
    remove((word for word in draft.words if word.sense is Sense.BOILERPLATE), Why.BOILERPLATE)


def remove_filters(draft: Draft) -> None:
    """Removes a tag filter or sort order, unless the title names no goods before it."""
    for words in draft.matches(_FILTERS):
        if has(draft.between(0, words[0].start), Sense.GOODS, Sense.TOPIC):
            remove(words, Why.BOILERPLATE)


def remove_slogans(segment: Words) -> None:
    """Cuts a segment down to the phrase around its goods."""
    places = [(place, word) for place, word in enumerate(segment) if word.why is None]
    goods = [
        place
        for place, word in places
        if word.sense is Sense.GOODS or (word.key in VAGUE_HEADS and _is_qualified(segment[:place]))
    ] or [
        place
        for place, word in places
        if word.sense in (Sense.TOPIC, Sense.NOUN) or _is_unlisted_goods(word, segment[:place])
    ]
    if goods:
        _cut_lead_in(segment[: goods[0]])
        _cut_tail(segment[goods[0] :])
        _cut_stuffing(segment)
    elif has(segment, Sense.PROSE):
        remove(segment, Why.SLOGAN)


def _is_unlisted_goods(word: Word, before: Words) -> bool:
    """A plural after an attribute: "Men's Cummerbunds"."""
    return word.sense is Sense.PLAIN and is_plural(word.text) and has(before[-1:], Sense.ATTRIBUTE)


def _is_qualified(before: Words) -> bool:
    return has(before[-1:], Sense.TOPIC, Sense.NOUN)


def _cut_lead_in(before: Words) -> None:
    """Removes a slogan before the goods, such as "Elevate Your Style with" or "Sleep Better on"."""
    prose = [place for place, word in enumerate(before) if word.sense is Sense.PROSE]
    links = [
        place
        for place, word in enumerate(before)
        if word.sense is Sense.LINK and word.key in PREPOSITIONS - {"of", "for"}
    ]
    if prose:
        links += [place for place, word in enumerate(before) if word.key in ("of", "for")]
    if prose or links:
        remove(before[: max(prose + links) + 1], Why.SLOGAN)


def _cut_tail(words: Words) -> None:
    for place in range(1, len(words)):
        word, rest = words[place], words[place:]
        if word.why is not None:
            continue
        if word.key in _SOURCES and word.sense in (Sense.LINK, Sense.MARK):
            remove(_phrase(rest), Why.NAME)
        elif _starts_slogan(words[place - 1].is_plural_goods, rest):
            remove(rest, Why.SLOGAN)


def _starts_slogan(after_plural_goods: bool, rest: Words) -> bool:
    word = rest[0]
    if word.sense is Sense.PROSE:
        return True
    if word.sense is Sense.LINK and word.key in PREPOSITIONS:
        phrase = _phrase(rest)
        wordy = any(w.sense is Sense.PROSE or w.key in ARTICLES for w in phrase)
        return wordy or (word.key in _CLAUSES and not has(phrase, Sense.GOODS))
    if word.key in _PARTICIPLES:
        return not has(_phrase(rest), Sense.GOODS)
    return (
        after_plural_goods
        and word.sense in (Sense.PLAIN, Sense.NOUN)
        and not has(_phrase(rest), Sense.GOODS)
    )


def _phrase(words: Words) -> Words:
    """The words up to the next preposition."""
    ends = (p for p, w in enumerate(words) if p and w.sense is Sense.LINK and w.key in PREPOSITIONS)
    return words[: next(ends, len(words))]


def _cut_stuffing(segment: Words) -> None:
    """Keeps only the first item of a list that repeats the same goods for search engines."""
    runs = [list(run) for comma, run in groupby(segment, lambda w: w.text == ",") if not comma]
    parts = [words for run in runs if (words := content(kept(run)))]
    heads = [stem(part[-1].key) for part in parts]
    if len(parts) > 1 and heads[0] in heads[1:] and has(parts[0], Sense.GOODS):
        remove(segment[segment.index(parts[0][-1]) + 1 :], Why.EXTRA)
