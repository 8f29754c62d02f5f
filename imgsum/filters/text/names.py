"""Tells names from goods, by the page, the dictionary and the entity model together.

No one of them can be trusted alone. In a title every word has a capital, so the model takes "Cast
Iron" for a name, and the dictionary knows "Lodge" as a word.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, takewhile
from urllib.parse import unquote_plus

from imgsum.filters.text.brand_page import BRAND_PAGE
from imgsum.filters.text.draft import (
    DESCRIBING,
    NAMES,
    Draft,
    Why,
    Word,
    Words,
    content,
    has,
    kept,
    remove,
    squash,
)
from imgsum.filters.text.lexicon import (
    CONJUNCTIONS,
    Sense,
    is_also_a_name,
    is_misspelt,
    is_noun,
    names_a_plant,
    names_goods,
)
from imgsum.filters.text.site import remove_site, spelling
from imgsum.filters.text.tags import Tags
from imgsum.filters.text.tokens import is_plural, key_of, lower_case_stems, stem
from imgsum.schemas.settings.text import SummarySettings
from imgsum.schemas.text import Evidence

_BRAND_CRUMB = re.compile(r"\b(?:brands?|designers|manufacturers?)$", re.IGNORECASE)
_DECLARED = re.compile(
    r"""\b[\w.']{1,40}\ ?[Bb]rand\ ?[-–—:]\ ?[\w.']{1,40}
    | \b[A-Z][\w.']{0,40}\ (?:Brand|Exclusive)\b
    | \b[\w'-]{1,40}\ ?[®™] | \b(?:Mrs?|Dr|St)\.\ ?[A-Z][\w'’]+""",
    re.VERBOSE,
)
_CAPITAL_IN_PROSE = re.compile(r"(?<=[a-z,] )([A-Z][\w'’-]+)(?= ([a-z]+))")
_ADJECTIVE = re.compile(r"(?<=...)(?:ing|ed|less|able|ible|proof|ful|ical|ous|ive|ant)$")
_VERSIONS = frozenset({"pro", "max", "series", "gen", "lite", "x"})
_DEVICE_VERSIONS = frozenset({"plus", "mini", "ultra", "air"})
_DEVICE = re.compile(r"\d|[a-z][A-Z]")
_INNER_CAPITAL = re.compile(r"[a-z][A-Z]")
_LINES = frozenset({"essentials", "basics", "classics", "originals", "home"})
_UNLISTED = frozenset({Sense.PLAIN, Sense.UNKNOWN})
_QUALITIES = frozenset({Sense.ATTRIBUTE, Sense.TOPIC, Sense.NUMBER})
_OWNERS = frozenset({"mens", "womens", "kids", "boys", "girls", "ladies", "used", "pre-owned"})
_LATIN = re.compile(r"(?:a|ii|um|us|is|oides|ens|ans)$")
_LONGEST_ACRONYM = 4
_page_stems = lru_cache(maxsize=64)(lower_case_stems)  # a page's alt texts come together
_BEFORE_NAMES = frozenset({"for", "in", "by", "from", "at"})


@dataclass(frozen=True, slots=True)
class _Signs:
    draft: Draft
    tags: Tags
    common: set[str]
    """Stems that the page writes in lower case where it also uses capitals."""
    proper: set[str]
    """Words that the page capitalises in mid-sentence, before a word of the text in lower case."""
    heads: list[str]
    uncased: bool
    is_product_name: bool

    def entity_of(self, word: Word) -> Words:
        return self.tags.entity_of(word, self.draft)


def remove_names(
    draft: Draft,
    evidence: Evidence,
    tags: Tags,
    settings: SummarySettings,
    *,
    is_product_name: bool = False,
) -> None:
    _follow_settings(draft, settings)
    remove_site(draft, evidence, is_product_name)
    for declared in draft.matches(_DECLARED):
        if any(word.sense not in DESCRIBING for word in content(declared)):
            _remove_brand(declared, draft.words)
    signs = _Signs(
        draft,
        tags,
        _common_words(draft, evidence),
        _proper_words(draft, evidence),
        [] if is_product_name else evidence.product_heads or [],
        not any(word.text[0].isupper() for word in kept(draft.words)),
        is_product_name,
    )
    brands = _brands(evidence)
    for segment in draft.segments():
        for run in spelling(segment, brands):
            _remove_brand(run, segment)
        _remove_people(segment, signs)
        for place, word in enumerate(segment):
            if word.why is None:
                word.why = _judge(word, segment[:place], segment[place + 1 :], signs)
    named = {word.key for word in draft.words if word.why is Why.NAME}
    remove((w for w in draft.words if w.key in named and w.sense in _UNLISTED), Why.NAME)


def _follow_settings(draft: Draft, settings: SummarySettings) -> None:
    goods = {stem(key_of(word)) for word in settings.keep_words}
    for word in draft.words:
        if stem(word.key) in goods:
            word.sense, word.why = Sense.GOODS, None
    for run in spelling(draft.words, set(map(squash, settings.remove_names))):
        remove(run, Why.NAME)


def _brands(evidence: Evidence) -> set[str]:
    crumbs = (crumb for crumb in evidence.breadcrumb if squash(crumb))
    return {
        squash(brand)
        for brand in (
            *evidence.brands,
            *BRAND_PAGE.findall(unquote_plus(evidence.path)),
            *(crumb for above, crumb in pairwise(crumbs) if _BRAND_CRUMB.search(above)),
        )
    }


def _remove_brand(run: Words, around: Words) -> None:
    """A brand may hold a word for goods ("Pike Candle"), which goes only if other goods stay."""
    if len(content(run)) == 1 and content(run)[0].sense is Sense.GOODS:
        return
    if run[-1].is_plural_goods and all(word.sense in DESCRIBING for word in content(run)):
        return  # a category that the shop filed as a brand
    other_goods = has((word for word in around if word not in run), Sense.GOODS)
    spared = () if other_goods else (Sense.GOODS, Sense.TOPIC)
    remove((w for w in run if w.sense not in spared and not w.is_plural_goods), Why.BRAND)


def _remove_people(segment: Words, signs: _Signs) -> None:
    """After a given name, even a word for goods can be a surname: "Kate Spade"."""
    for place, (given, family) in enumerate(pairwise(segment)):
        if given.sense is not Sense.NAME or family.why or family.sense is Sense.NAME:
            continue
        is_noun_before_goods = is_noun(family.key) and has(segment[place + 2 :], Sense.GOODS)
        if is_noun_before_goods and not is_plural(family.text):
            person = signs.tags.entity_of(family, signs.draft, person=True)
            remove(person[:2] if person[:2] == [given, family] else (), Why.NAME)


def _common_words(draft: Draft, evidence: Evidence) -> set[str]:
    own = " ".join(word.text for word in kept(draft.words))
    page = " ".join(
        text
        for text in (evidence.heading, evidence.description, *evidence.breadcrumb)
        if not text.islower()
    )
    return {*lower_case_stems(own), *_page_stems(page), *evidence.common_words}


def _proper_words(draft: Draft, evidence: Evidence) -> set[str]:
    """The description "Shop Lodge skillets" shows that "Lodge" is a name."""
    own = {word.key for word in draft.words if word.sense in DESCRIBING}
    pairs = _CAPITAL_IN_PROSE.findall(evidence.description)
    return {key_of(word) for word, following in pairs if following in own}


def _judge(word: Word, before: Words, after: Words, signs: _Signs) -> Why | None:
    if word.sense is Sense.CODE:
        return Why.CODE
    if word.sense is Sense.NAME and names_goods(word.key) and not _qualifies(after):
        word.sense = Sense.GOODS  # "Green Apple", unlike "Apple Laptops"
    if word.sense is Sense.NAME or _is_version(word, before, after):
        return Why.NAME
    if signs.is_product_name and not before and _leads_like_a_brand(word, after, signs):
        return Why.NAME
    if word.sense not in _UNLISTED:
        return None
    if _starts_a_firm(word, before, after):
        return Why.NAME
    if stem(word.key) in signs.common and not _INNER_CAPITAL.search(word.text):
        return None
    if stem(word.key) in signs.heads and not _qualifies(after):
        return None
    is_name = _unknown_is_name if word.sense is Sense.UNKNOWN else _plain_is_name
    if _has_odd_capitals(word, after) or is_name(word, before, after, signs):
        return Why.NAME
    return None


def _leads_like_a_brand(word: Word, after: Words, signs: _Signs) -> bool:
    """A maker may be named for goods: "Anvil Modern Floor Lamp" is no anvil."""
    if word.sense not in (Sense.GOODS, Sense.NOUN) or is_plural(word.text):
        return False
    if not has(takewhile(lambda other: other.sense is not Sense.MARK, after), Sense.GOODS):
        return False
    if not after[0].text[0].isupper() or stem(word.key) in signs.common:
        return False
    if _is_before_name(after):
        return not names_a_plant(word.key)
    return after[0].sense is Sense.ATTRIBUTE and bool(signs.entity_of(word))


def _starts_a_firm(word: Word, before: Words, after: Words) -> bool:
    """As "Jack" does in "Jack & Jones"."""
    is_joined = len(after) > 1 and after[0].text == "&" and after[1].sense is Sense.NAME
    return is_joined and not before and not is_plural(word.text)


def _unknown_is_name(word: Word, before: Words, after: Words, signs: _Signs) -> bool:
    """A word outside the dictionary is a name, unless it stands where only goods do."""
    if _is_head(word, after) and has(after, Sense.GOODS) and after[0].key in CONJUNCTIONS:
        return False  # "Rollators & Walkers"
    if signs.is_product_name and not content(before):
        return True
    if _is_term(word, before, after):
        return False
    if not _is_head(word, after) and (signs.uncased or _stands_where_names_do(before)):
        return True
    return bool(signs.entity_of(word))


def _is_term(word: Word, before: Words, after: Words) -> bool:
    """A trade's own word, by its place after words that describe."""
    if not before or before[-1].why is not None or before[-1].sense not in DESCRIBING:
        return False
    if before[-1].key in _OWNERS and _qualifies(after):
        return False
    is_acronym = word.text.isupper() and len(word.text) <= _LONGEST_ACRONYM
    is_species = names_a_plant(before[-1].key) and bool(_LATIN.search(word.key))
    is_only_noun = not has([*before, *after], Sense.GOODS) and not has(_phrase(after), *_UNLISTED)
    return is_acronym or is_species or is_only_noun or is_misspelt(word.key)


def _plain_is_name(word: Word, before: Words, after: Words, signs: _Signs) -> bool:
    """A dictionary word is a name only with a capital and a second sign."""
    if not word.text[0].isupper() or _ADJECTIVE.search(word.key):
        return False
    may_be_name = not _is_head(word, after) and _stands_where_names_do(before)
    if may_be_name and word.key in signs.proper:
        return True
    if may_be_name and (is_noun(stem(word.key)) or is_also_a_name(word.key)):
        if _follows_name(before):
            if has(_phrase(after), Sense.GOODS) or signs.entity_of(word):
                return True
        elif _is_misplaced(word, after):
            if signs.is_product_name or signs.entity_of(word):
                return True
        elif _is_exact(entity := signs.entity_of(word)) and not is_plural(entity[-1].text):
            return True
    if not any(other.sense is Sense.NAME for other in (*before[-2:], *after[:2])):
        return False
    entity = signs.entity_of(word)
    is_with_name = any(other.sense is Sense.NAME for other in entity)
    return is_with_name and (_is_exact(entity) or is_also_a_name(word.key))


def _is_exact(entity: Words) -> bool:
    """An entity that takes in the goods shows only that the capitals misled the model."""
    return bool(entity) and not any(word.sense in DESCRIBING for word in entity)


def _is_misplaced(word: Word, after: Words) -> bool:
    """Nouns that qualify goods follow the adjectives, so one that comes first is a name."""
    if not _qualifies(after) or not has(after, Sense.GOODS, Sense.TOPIC):
        return False
    before_quality = after[0].sense in _QUALITIES or after[0].key in _LINES
    return _is_before_name(after) or (is_noun(word.key) and before_quality)


def _is_before_name(after: Words) -> bool:
    return after[0].sense in (Sense.NAME, Sense.UNKNOWN)


def _is_head(word: Word, after: Words) -> bool:
    return is_plural(word.text) and not _qualifies(after)


def _stands_where_names_do(before: Words) -> bool:
    """At the start, after whom it is for ("Men's Nike"), or after a word such as "by"."""
    earlier = kept(before)
    if earlier and earlier[-1].key in _BEFORE_NAMES:
        return True
    return all(word.key in _OWNERS for word in content(earlier))


def _is_version(word: Word, before: Words, after: Words) -> bool:
    """The rest of "iPhone 15 Pro" or "Acme Essentials"."""
    if not _follows_name(before):
        return False
    if word.key in _LINES:
        return has(_phrase(after), Sense.GOODS)
    if word.key in _DEVICE_VERSIONS:  # "MacBook Air", unlike "Ninja Air Fryers"
        return bool(_DEVICE.search(before[-1].text))
    has_unit = bool(after) and (after[0].sense is Sense.NUMBER or after[0].text in '%"”')
    return word.key in _VERSIONS or (word.key.isdigit() and not has_unit)


def _has_odd_capitals(word: Word, after: Words) -> bool:
    """As in "iRobot", or "BILLY bookcase"."""
    if _INNER_CAPITAL.search(word.text):
        return True
    shouts = word.text.isupper() and len(word.text) > 3
    return shouts and any(not other.text.isupper() for other in content(after))


def _follows_name(before: Words) -> bool:
    return bool(before) and before[-1].why in NAMES and before[-1].sense is not Sense.MARK


def _qualifies(after: Words) -> bool:
    """Whether more of the same phrase follows."""
    return bool(after) and after[0].sense not in (Sense.LINK, Sense.MARK, Sense.BOILERPLATE)


def _phrase(after: Words) -> Words:
    return list(takewhile(lambda word: word.sense is not Sense.LINK, after))
