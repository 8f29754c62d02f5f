"""Removes the names of several words that products are given, by their form."""

import re
from itertools import pairwise, takewhile

from imgsum.filters.text.draft import (
    DESCRIBING,
    GLUE,
    NAMES,
    Draft,
    Why,
    Word,
    are_attributes,
    content,
    has,
    kept,
    remove,
)
from imgsum.filters.text.lexicon import ARTICLES, Sense, names_a_use
from imgsum.filters.text.tokens import is_plural

_QUOTED = re.compile(
    r"""(?P<cue>\b(?:label+ed|branded|named|called|titled|marked)\ (?:as\ )?)?
    (?<![^\s(])(?:["“](?=\w)[^"”]{1,120}+(?:["”]|$) | ['‘](?=[A-Z])[^'’]{2,40}+['’](?!\w))""",
    re.VERBOSE,
)
_INSCRIPTIONS = frozenset({"text", "word", "words", "phrase", "reading", "reads", "says", "saying"})
_TITLE_LINKS = frozenset({"a", "by", "in", "of", "the", "to"})
_SERIES = frozenset({"Series", "Collection", "Edition", "SERIES", "COLLECTION"})
_LONGEST_LEAD = 4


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
        describes = all(
            w.why is None and w.sense in DESCRIBING and "-" not in w.key for w in quoted
        )
        is_goods = describes and (quoted[-1].sense is Sense.GOODS or are_attributes(quoted))
        if not is_goods and (match["cue"] or quoted[0].text[0].isupper()):
            remove(words, Why.NAME)


def remove_whole_names(draft: Draft) -> None:
    """Once single words have gone as names: what belongs with them."""
    _remove_rest_of_name(draft)
    _remove_titles(draft)
    _remove_line_names(draft)


def _remove_rest_of_name(draft: Draft) -> None:
    """A product's name starts with its line's, so the words before a name are part of it: "The
    Olivia Dress", "Ribbon Of Hope Jacket"."""
    start = list(takewhile(_may_be_in_a_name, draft.words[:_LONGEST_LEAD]))
    end = max((place + 1 for place, word in enumerate(start) if word.why is Why.NAME), default=0)
    name, rest = draft.words[:end], draft.words[end:]
    is_goods = any(a.sense is Sense.GOODS and b.key != "of" for a, b in pairwise(name))
    if not is_goods and has(rest, Sense.GOODS) and rest[0].text[0].isupper():
        remove(name, Why.NAME)


def _remove_titles(draft: Draft) -> None:
    """A phrase that ends in a name is one too, where the goods come only after it: "Summer Rain by
    Zorblat Body Lotion", "Letter to Santa Stocking"."""
    for part in draft.segments():
        goods = next((p for p, w in enumerate(part) if not w.why and w.sense is Sense.GOODS), 0)
        for place, (link, word) in enumerate(pairwise(part[:goods])):
            if place and link.key in _TITLE_LINKS and word.why in NAMES:
                following = kept(part[place + 1 :])[0]
                remove(part[: place + 1] if following.text[0].isupper() else [], Why.NAME)


def _remove_line_names(draft: Draft) -> None:
    """By their form: "Harbor Series", a bare model number, and a phrase that stands before the
    attributes and describes nothing, as in "Charming Presence Blue Dress"."""
    words = draft.words
    for word, following in pairwise(words):
        if following.text in _SERIES and word.sense not in GLUE:
            is_name = word.sense is not Sense.GOODS and word.text[0].isupper()
            remove([word, following] if is_name else [following], Why.NAME)
        is_model = word.key.isdigit() and len(word.key) > 2 and not is_plural(following.text)
        if is_model and following.sense is Sense.GOODS and following.key != "thread":
            remove([word], Why.CODE)
    lead = list(takewhile(_describes_nothing, words))
    rest = words[len(lead) :]
    is_phrase = len(content(kept(lead))) > 1 or any(word.key in ARTICLES for word in lead[1:-1])
    if is_phrase and has(rest[:1], Sense.ATTRIBUTE) and has(rest, Sense.GOODS):
        is_adjective = lead[-1].sense in GLUE or lead[-1].key.endswith(("ed", "ble", "ing"))
        remove(lead if rest[0].text[0].isupper() and not is_adjective else [], Why.NAME)


def _describes_nothing(word: Word) -> bool:
    if word.why or word.sense in (Sense.LINK, Sense.PROSE):
        return True
    return word.sense is Sense.PLAIN and word.text[0].isupper() and not names_a_use(word.key)


def _may_be_in_a_name(word: Word) -> bool:
    is_quality = word.why is None and word.sense in (Sense.ATTRIBUTE, Sense.TOPIC)
    return not is_quality and (word.text[0].isupper() or word.key == "of")
