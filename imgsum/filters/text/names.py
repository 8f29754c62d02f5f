"""Removes the names in a text: the user's, the shop's, its brands, and then any other."""

import re
from functools import lru_cache
from itertools import pairwise
from urllib.parse import unquote_plus

from imgsum.filters.text.brand_page import BRAND_PAGE
from imgsum.filters.text.draft import (
    DESCRIBING,
    UNLISTED,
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
    Sense,
    is_noun,
    names_goods,
)
from imgsum.filters.text.site import is_written_as_words, remove_site, spelling
from imgsum.filters.text.tags import Tags
from imgsum.filters.text.tokens import is_plural, key_of, lower_case_stems, stem
from imgsum.filters.text.word_names import Signs, judge
from imgsum.schemas.settings.text import SummarySettings
from imgsum.schemas.text import Evidence

_BRAND_CRUMB = re.compile(r"\b(?:brands?|designers|manufacturers?)$", re.IGNORECASE)
_DECLARED = re.compile(
    r"""\b[\w.']{1,40}\ ?[Bb]rand\ ?[-–—:]\ ?[\w.']{1,40}
    | \b[A-Z][\w.']{0,40}\ (?:Brand|Exclusive)\b
    | \b[\w'-]{1,40}\ ?[®™] | \b(?:Mrs?|Dr|St)\.\ ?[A-Z][\w'’]+
    | \b(?:Lake|Saint)\ [A-Z][a-z]+ | ^(?:3M|[A-Z]&[A-Z])\b""",
    re.VERBOSE,
)
_CAPITAL_IN_PROSE = re.compile(r"(?<=[a-z,] )([A-Z][\w'’-]+)(?= ([a-z]+))")
_SURNAMES = frozenset({Sense.GOODS, Sense.NOUN, Sense.PLAIN})
_FEWEST_WORDS_OF_PROSE = 4
_page_stems = lru_cache(maxsize=64)(lower_case_stems)  # A page's alt texts arrive together.


def remove_names(
    draft: Draft,
    evidence: Evidence,
    tags: Tags,
    settings: SummarySettings,
    *,
    is_product_name: bool = False,
) -> None:
    users_goods = _follow_settings(draft, settings)
    remove_site(draft, evidence, is_product_name)
    for declared in draft.matches(_DECLARED):
        if any(word.sense not in DESCRIBING for word in content(declared)):
            _remove_brand(declared, draft.words)
    signs = Signs(
        draft,
        tags,
        common_words(draft, evidence),
        _proper_words(draft, evidence),
        evidence.product_heads or [],
        not any(word.text[0].isupper() for word in kept(draft.words)),
        _is_prose(draft.words),
        is_product_name,
        evidence.names_lead,
    )
    brands = _brands(evidence)
    for segment in draft.segments():
        for run in spelling(segment, brands):
            if not (is_product_name and is_written_as_words(run, segment)):
                _remove_brand(run, segment)
        _remove_people(segment, signs)
        for place, word in enumerate(segment):
            if word.why is None and word not in users_goods:
                word.why = judge(word, segment[:place], segment[place + 1 :], signs)
    named = {word.key for word in draft.words if word.why is Why.NAME}
    remove((w for w in draft.words if w.key in named and w.sense in UNLISTED), Why.NAME)


def _follow_settings(draft: Draft, settings: SummarySettings) -> list[Word]:
    """Applies `keep_words` and `remove_names`. Returns the words that `keep_words` protects."""
    stems = {stem(key_of(word)) for word in settings.keep_words}
    goods = [word for word in draft.words if stem(word.key) in stems]
    for word in goods:
        word.sense, word.why = Sense.GOODS, None
    for run in spelling(draft.words, set(map(squash, settings.remove_names))):
        remove(run, Why.NAME)
    return goods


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


def _remove_people(segment: Words, signs: Signs) -> None:
    """Removes people's names. After a first name, a word for goods can be a surname: "Kate
    Spade"."""
    for place, (given, family) in enumerate(pairwise(segment)):
        if given.sense is not Sense.NAME or family.why or family.sense not in _SURNAMES:
            continue
        is_noun_before_goods = is_noun(family.key) and has(segment[place + 2 :], Sense.GOODS)
        in_a_phrase = family.sense is Sense.GOODS and not names_goods(family.key)
        if is_noun_before_goods and not in_a_phrase and not is_plural(family.text):
            person = signs.tags.entity_of(family, signs.draft, person=True)
            remove(person[:2] if person[:2] == [given, family] else (), Why.NAME)


def _is_prose(words: Words) -> bool:
    """Whether the text has so few capitals that they mean something."""
    letters = [word for word in content(words)[1:] if word.text[0].isalpha()]
    lower = sum(word.text.islower() for word in letters)
    return lower >= _FEWEST_WORDS_OF_PROSE and 3 * lower >= 2 * len(letters)


def common_words(draft: Draft, evidence: Evidence) -> set[str]:
    """Stems that the text, its page or its site writes in lower case."""
    own = " ".join(word.text for word in kept(draft.words))
    page = " ".join(
        text
        for text in (evidence.heading, evidence.description, *evidence.breadcrumb)
        if not text.islower()
    )
    return {*lower_case_stems(own), *_page_stems(page), *evidence.common_words}


def _proper_words(draft: Draft, evidence: Evidence) -> set[str]:
    """Words that the page's description capitalises mid-sentence: "Shop Lodge skillets"."""
    own = {word.key for word in draft.words if word.sense in DESCRIBING}
    pairs = _CAPITAL_IN_PROSE.findall(evidence.description)
    return {key_of(word) for word, following in pairs if following in own}
