"""Turns a listing's title into its summary: the words that describe the goods, in lower case."""

from enum import IntEnum
from itertools import groupby, pairwise

from imgsum.filters.text.boilerplate import remove_boilerplate, remove_filters, remove_slogans
from imgsum.filters.text.damage import is_damaged
from imgsum.filters.text.dangling import remove_dangling
from imgsum.filters.text.draft import (
    GLUE,
    Draft,
    Why,
    Word,
    Words,
    content,
    has,
    kept,
    remove,
    spelt,
    squash,
)
from imgsum.filters.text.hyphens import parting_hyphens
from imgsum.filters.text.lexicon import ARTICLES, VAGUE_HEADS, Sense, is_noun
from imgsum.filters.text.names import remove_names
from imgsum.filters.text.site import remove_repeated
from imgsum.filters.text.tags import Tags
from imgsum.filters.text.tokens import is_plural, stem
from imgsum.schemas.drops import Drop
from imgsum.schemas.settings import Settings
from imgsum.schemas.settings.text import SummarySettings
from imgsum.schemas.text import Cleaned, Evidence, TextFacts

_MOST_WORDS_WITHOUT_GOODS = 4
_MAYBE_GOODS = frozenset({Sense.TOPIC, Sense.NOUN, Sense.PLAIN, Sense.UNKNOWN})
_KINDS = frozenset({"wear", "care", "gear", "supplies"})
_SHOP_WORDS = frozenset({"co", "company", "inc", "ltd", "llc", "store", "emporium", "boutique"})


class _Fit(IntEnum):
    """How surely a segment of the title names goods."""

    NONE = 0
    POSSIBLE = 1
    LIKELY = 2
    GOODS = 3


def summarize(
    title: str, evidence: Evidence, facts: TextFacts, settings: SummarySettings
) -> Cleaned:
    """`facts` is the Language back end's annotation of exactly this title."""
    if drop := Drop.TEXT_DAMAGED if is_damaged(title) else unusable(facts):
        return Cleaned(None, drop=drop)
    if settings.method == "literal":
        draft = Draft(title, "boilerplate", settings.max_title_chars)
        remove_entities(draft, facts)
        return finish(draft, Drop.NO_SUMMARY)
    tags = Tags(facts.entities, settings.min_entity_score)
    draft = _without_names(title, evidence, tags, settings)
    segments = draft.segments()
    _remove_tagline(segments)
    for segment in segments:
        remove_slogans(segment)
    subject = _subject(segments, evidence)
    for segment in segments:
        if segment is not subject:
            remove(content(segment), Why.EXTRA)
    remove((word for word in draft.words if word not in subject), Why.DANGLING)
    remove_dangling(draft)
    remove((word for word in kept(subject)[:1] if word.key in ARTICLES), Why.DANGLING)
    return finish(draft, Drop.NO_SUMMARY)


def title_needs_entities(title: str, evidence: Evidence, settings: Settings) -> bool:
    """Whether the entity model's answer could change this title's summary."""
    if is_damaged(title):
        return False
    tags = Tags([], 0)
    _without_names(title, evidence, tags, settings.summary)
    return tags.consulted or settings.summary.method == "literal"


def unusable(facts: TextFacts) -> Drop | None:
    if facts.error is not None:
        return Drop.TEXT_UNCHECKED
    return Drop.PROFANE if facts.profane else None


def remove_entities(draft: Draft, facts: TextFacts) -> None:
    """The paper's method: removes the entities, and all punctuation but commas."""
    for entity in facts.entities:
        remove(draft.between(entity.start, entity.end), Why.NAME)
    remove((w for w in draft.words if w.sense is Sense.MARK and w.text != ","), Why.DANGLING)


def finish(draft: Draft, if_empty: Drop, mend: bool = False) -> Cleaned:
    if not any(char.isalpha() for word in content(kept(draft.words)) for char in word.text):
        remove(draft.words, Why.DANGLING)
        return Cleaned(None, draft.removals(), if_empty)
    return Cleaned(draft.render(mend), draft.removals())


def _without_names(title: str, evidence: Evidence, tags: Tags, settings: SummarySettings) -> Draft:
    limit = settings.max_title_chars
    draft = Draft(title, "boilerplate", limit, parting_hyphens(title[:limit], evidence))
    remove_boilerplate(draft)
    remove_filters(draft)
    remove_repeated(draft, evidence)
    remove_names(draft, evidence, tags, settings)
    return draft


def _remove_tagline(segments: list[list[Word]]) -> None:
    """The last part of "Sale | Pike - Your Online Toy Store" describes the shop, not the page."""
    for name, part in pairwise(segments[1:]):
        if all(word.why is Why.SITE for word in name) and part[-1].key in ("shop", "store"):
            remove(part, Why.SITE)


def _subject(segments: list[list[Word]], evidence: Evidence) -> Words:
    """The segment that most surely names goods. On a tie, the page's heading wins, then a segment
    that ends in goods, then the first."""
    fits = [_fit(segment, evidence) for segment in segments]
    if len(segments) > 1 and _is_unstated_shop_name(segments):
        fits[-1] = _Fit.NONE
    if not any(fits):
        return []
    best = [segment for segment, fit in zip(segments, fits, strict=True) if fit == max(fits)]
    return max(best, key=lambda s: (spelt(s) == squash(evidence.heading), _ends_in_goods(s)))


def _ends_in_goods(segment: Words) -> bool:
    """True for "Study Desks", and false for "Bed Room"."""
    phrases = groupby(kept(segment), key=lambda word: word.sense in GLUE)
    lasts = (list(phrase)[-1] for _, phrase in phrases)
    return any(w.sense is Sense.GOODS or w.key in VAGUE_HEADS or is_plural(w.text) for w in lasts)


def _fit(segment: Words, evidence: Evidence) -> _Fit:
    words = content(kept(segment))
    if has(words, Sense.GOODS) or _is_kind_of_goods(words):
        return _Fit.GOODS
    nouns = [word for word in words if word.sense in _MAYBE_GOODS]
    if not nouns or len(words) > _MOST_WORDS_WITHOUT_GOODS:
        return _Fit.NONE
    if len(content(segment)) > 3 * _MOST_WORDS_WITHOUT_GOODS:  # scraps of a sentence
        return _Fit.NONE
    head = words[-1]
    if head.key in VAGUE_HEADS or stem(head.key) in (evidence.product_heads or ()):
        return _Fit.GOODS
    if head in nouns and is_plural(head.text):
        is_heading = squash(evidence.heading) == spelt(segment)
        return _Fit.GOODS if is_heading or head.sense is Sense.NOUN else _Fit.LIKELY
    if has(words, Sense.TOPIC):
        return _Fit.LIKELY
    if len(words) == 1 and head.sense is not Sense.NOUN and evidence.product_heads is not None:
        return _Fit.NONE  # like "Lifestyle", if no product's name ends in it
    is_thing = head.sense is Sense.NOUN or is_noun(head.key) or head.key.endswith("ing")
    return _Fit.POSSIBLE if head in nouns and is_thing else _Fit.NONE


def _is_kind_of_goods(words: Words) -> bool:
    """Whether attributes alone name a kind of goods: "Winter Wear", "Personal Care Products"."""
    return len(words) <= _MOST_WORDS_WITHOUT_GOODS and any(w.key in _KINDS for w in words[1:])


def _is_unstated_shop_name(segments: list[list[Word]]) -> bool:
    """Whether the last segment looks like the shop's name, when no other is known to be that."""
    if any(word.why is Why.SITE for segment in segments for word in segment):
        return False
    last = content(segments[-1])
    return any(w.why is Why.NAME or w.sense is Sense.PLAIN or w.key in _SHOP_WORDS for w in last)
