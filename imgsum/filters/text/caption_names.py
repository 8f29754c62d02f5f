"""Removes names of several words, such as product lines, which are found by their patterns."""

import re
from itertools import groupby, pairwise, takewhile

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
    spelt,
)
from imgsum.filters.text.lexicon import (
    ARTICLES,
    Sense,
    is_adjective,
    names_a_kind,
    names_a_line,
    names_a_use,
)
from imgsum.filters.text.names import common_words
from imgsum.filters.text.tokens import is_plural, stem
from imgsum.schemas.text import Evidence

_QUOTED = re.compile(
    r"""(?P<cue>\b(?:label+ed|branded|named|called|titled|marked)\ (?:as\ )?)?
    (?<![^\s(])(?:["“](?=\w)[^"”]{1,120}+(?:["”]|$) | ['‘](?=[A-Z])[^'’]{2,40}+['’](?!\w))""",
    re.VERBOSE,
)
_WORD = re.compile("[a-z]{3,30}")
_INSCRIPTIONS = frozenset({"text", "word", "words", "phrase", "reading", "reads", "says", "saying"})
_TITLE_LINKS = frozenset({"a", "by", "in", "of", "the", "to"})
_SERIES = frozenset({"Series", "Collection", "Edition", "SERIES", "COLLECTION"})
_GIVEN_NAMES = frozenset(
    """aspen clementine dahlia daisy fern hazel holly iris ivy jasmine jasper juniper laurel lily
    magnolia marigold myrtle poppy primrose robin rosemary willow wren""".split()  # noqa: SIM905
)
_NAMED_GOODS = frozenset(
    """armchair bag bed bikini blazer blouse boot bra cardigan chair coat dress gown heel jacket
    jean jumper jumpsuit pant romper sandal shirt short skirt sofa sweater swimsuit top tote
    trouser""".split()  # noqa: SIM905
)
_LONGEST_LEAD = 4
_LONGEST_LINE = 3


def remove_quoted_names(draft: Draft) -> None:
    """Removes a quoted name, as in `a vial labeled "Vilon"`. Quoted goods and inscriptions stay."""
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


def remove_whole_names(draft: Draft, evidence: Evidence) -> None:
    """Runs after single names are removed, to remove the longer names that they were part of."""
    _remove_vendor(draft)
    _remove_titles(draft)
    _remove_line_names(draft)
    _remove_makers(draft)
    _remove_given_name(draft)
    _remove_undescriptive(draft, common_words(draft, evidence))
    _remove_rest_of_name(draft)


def _remove_vendor(draft: Draft) -> None:
    """Some shops list the maker after the product's name: "Otter Fruit Gums, Otter, Sweets"."""
    runs = groupby(draft.words, lambda word: word.sense is Sense.MARK)
    items = [list(run) for is_mark, run in runs if not is_mark]
    for item in items[1:]:
        lead, rest = items[0][: len(item)], items[0][len(item) :]
        if spelt(item) != spelt(lead) or not has(rest, Sense.GOODS):
            continue
        is_capitalised = all(word.text[0].isupper() for word in item)
        if is_capitalised and not has(lead, Sense.GOODS, Sense.ATTRIBUTE, Sense.TOPIC):
            remove([*lead, *item], Why.BRAND)


def _remove_given_name(draft: Draft) -> None:
    """Clothes and seats get names that are also plants: "Willow Dress", unlike "Willow Basket".
    After "The", any noun is such a name: "The Otter Wool Blanket"."""
    phrase = list(takewhile(lambda word: word.text.istitle() or word.why, draft.words))
    article = [word for word in phrase[:1] if word.text == "The"]
    words = kept(phrase[len(article) :])
    if not has(words[1:], Sense.GOODS):
        return
    first, *rest = words
    is_given = first.key in _GIVEN_NAMES and any(stem(word.key) in _NAMED_GOODS for word in rest)
    is_called = article and first is phrase[1] and first.sense in (Sense.NOUN, Sense.PLAIN)
    if is_given or (is_called and not names_a_kind(first.key) and not is_adjective(first.key)):
        remove([*article, first], Why.NAME)


def _remove_makers(draft: Draft) -> None:
    """Removes the maker after the goods and "by", as in "Fig Candle by Modern Farmhouse"."""
    for part in draft.segments():
        for place, word in enumerate(part[:-1]):
            maker = list(takewhile(lambda other: other.text[0].isupper(), part[place + 1 :]))
            follows_goods = word.text == "by" and has(part[:place], Sense.GOODS)
            if follows_goods and word.sense is Sense.LINK and not has(maker, Sense.GOODS):
                remove(maker, Why.NAME)


def _remove_undescriptive(draft: Draft, common: set[str]) -> None:
    """Removes a capitalised word near the start that no list knows as a description, since it is
    probably a name. A word right beside the goods stays."""
    phrases = (list(run) for _, run in groupby(draft.words, lambda word: word.sense in GLUE))
    phrase = next((phrase for phrase in phrases if has(phrase, Sense.GOODS)), [])
    goods = [place for place, word in enumerate(phrase) if has([word], Sense.GOODS)]
    if not goods or not phrase[goods[-1]].text[0].isupper():
        return
    for place, word in enumerate(phrase[: goods[-1]]):
        if len(kept(phrase[:place])) >= _LONGEST_LINE or not word.text[0].isupper():
            return
        continues = any(w.why is Why.NAME and w.sense is Sense.PLAIN for w in phrase[:place][-1:])
        says_kind = (place + 1 in goods or place - 1 in goods) and not continues
        if word.sense is Sense.PROSE or (_is_unvouched(word, common) and not says_kind):
            remove([word], Why.NAME)


def _is_unvouched(word: Word, common: set[str]) -> bool:
    if word.sense is not Sense.PLAIN or is_adjective(word.key) or not _WORD.fullmatch(word.key):
        return False
    return not names_a_kind(word.key) and stem(word.key) not in common


def _remove_rest_of_name(draft: Draft) -> None:
    """Removes the words before a name at the start, which are part of that name: "The Olivia
    Dress", "Ribbon Of Hope Jacket"."""
    start = list(takewhile(_may_be_in_a_name, draft.words[:_LONGEST_LEAD]))
    end = max((place + 1 for place, word in enumerate(start) if word.why is Why.NAME), default=0)
    name, rest = draft.words[:end], draft.words[end:]
    is_goods = any(a.sense is Sense.GOODS and b.key != "of" for a, b in pairwise(name))
    if end == 2 and names_a_line(name[1].key) and not name[0].is_plural_goods:
        is_goods = False  # "Tree Ranger"
    if not is_goods and has(rest, Sense.GOODS) and rest[0].text[0].isupper():
        remove(name, Why.NAME)


def _remove_titles(draft: Draft) -> None:
    """Removes a phrase that ends in a name and comes before the goods: "Summer Rain by Zorblat Body
    Lotion", "Letter to Santa Stocking"."""
    for part in draft.segments():
        goods = next((p for p, w in enumerate(part) if not w.why and w.sense is Sense.GOODS), 0)
        for place, (link, word) in enumerate(pairwise(part[:goods])):
            if place and link.key in _TITLE_LINKS and word.why in NAMES:
                following = kept(part[place + 1 :])[0]
                remove(part[: place + 1] if following.text[0].isupper() else [], Why.NAME)


def _remove_line_names(draft: Draft) -> None:
    """Removes product lines: "Harbor Series", a bare model number, or a phrase that comes before
    the attributes and describes nothing, as in "Charming Presence Blue Dress"."""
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
        qualifies = lead[-1].sense in GLUE or lead[-1].key.endswith(("ed", "ble", "ing"))
        remove(lead if rest[0].text[0].isupper() and not qualifies else [], Why.NAME)


def _describes_nothing(word: Word) -> bool:
    if word.why or word.sense in (Sense.LINK, Sense.PROSE):
        return True
    return word.sense is Sense.PLAIN and word.text[0].isupper() and not names_a_use(word.key)


def _may_be_in_a_name(word: Word) -> bool:
    is_quality = word.why is None and word.sense in (Sense.ATTRIBUTE, Sense.TOPIC)
    return not is_quality and (word.text[0].isupper() or word.key == "of")
