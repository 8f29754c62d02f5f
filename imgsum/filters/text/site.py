"""Finds the shop's own name in a text, by its host, its stated names and its logo."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from imgsum.filters.text.draft import (
    DESCRIBING,
    GLUE,
    Draft,
    Why,
    Words,
    content,
    has,
    kept,
    remove,
    spelt,
    squash,
)
from imgsum.filters.text.lexicon import Sense, names_a_use
from imgsum.filters.text.tokens import stem, stems_in
from imgsum.filters.urls import site_of
from imgsum.schemas.text import Evidence

_SEGMENT = re.compile(r"[|–—:•·,]|\s-\s")
_LOGO = re.compile(r"\b(?:logo|home ?page|home$)", re.IGNORECASE)
# What a host or a title adds to the shop's name: "getbirdie.com", "Birdie Shop UK".
_AFFIXES = re.compile(
    r"^(?:www|shop|the|get|my|buy|try|official)|"
    r"(?:shop|store|online|official|site|website|com|co|inc|ltd|llc|company|usa?|uk|au|eu){1,3}$"
)
_DOMAIN = re.compile(r"(?<![\w.-])(?:[\w-]++\.)+[a-z]{2,}")
_PATH_WORD = re.compile(r"[^\W_]+")
_ORDINARY = DESCRIBING | {Sense.PLAIN}
_LONGEST_NAME = 7
_LONGEST_STATED_NAME = 4
_SHORTEST_SHORT_FORM = 4


def remove_repeated(draft: Draft, evidence: Evidence) -> None:
    """Removes the segments that the site puts in most titles, unless this page's heading or URL
    shows that they are its subject."""
    if not evidence.repeated:
        return
    subject = stems_in(f"{evidence.heading} {' '.join(_PATH_WORD.findall(evidence.path))}")
    for segment in draft.segments():
        words = [w for w in kept(segment) if w.sense is Sense.GOODS] or content(kept(segment))
        if spelt(segment) in evidence.repeated and {stem(w.key) for w in words} - subject:
            remove(segment, Why.SITE)


def remove_site(draft: Draft, evidence: Evidence, is_product_name: bool) -> None:
    names = site_names(evidence)
    remove((word for word in draft.words if _is_domain(word.key)), Why.SITE)
    segments = draft.segments()
    whole = [segment for segment in segments if _is_site(segment, names)]
    if not whole and len(segments) > 1 and _starts_with_name(segments[-1], names):
        whole = segments[-1:]  # a longer form: "Pike Coffee Roasters" at pikecoffee.com
    spared = _goods_in_the_shops_name(whole, segments, evidence)
    if spared and is_product_name and len(segments) > len(whole):
        spared = None
    if spared:
        whole = [segment for segment in whole if segment is not spared]
    for segment in whole:
        remove(segment, Why.SITE)
    for segment in segments:
        for run in spelling(segment, names):
            if segment is not spared:
                _remove_within(run, segment, draft.words if is_product_name else None)
        if is_product_name and segment is not spared:
            _remove_short_form(segment, names)


def spelling(words: Words, names: set[str]) -> Iterator[Words]:
    """Each run of words that spells one of these squashed names."""
    parts = [squash(word.text) for word in words] if names else []
    for start, first in enumerate(parts):
        if first and any(name.startswith(first.removesuffix("s")) for name in names):
            for end in range(start + 1, min(start + _LONGEST_NAME, len(words)) + 1):
                joined = "".join(parts[start:end])
                possessive = words[end - 1].text[-2:-1] in ("'", "’") and joined[:-1] in names
                if parts[end - 1] and (joined in names or possessive):
                    yield words[start:end]


def _remove_short_form(segment: Words, names: set[str]) -> None:
    """Removes a short form of the shop's name that starts a product's name: "Fern Hollow Mint Tea"
    at Fern Hollow Teas, or "Pike Oak Stool" at Pike Supply."""
    lead = list(takewhile(lambda word: word.text[0].isupper(), segment[:_LONGEST_STATED_NAME]))
    for end in range(len(lead), 0, -1):
        run, start = lead[:end], spelt(lead[:end])
        describes = all(word.sense in DESCRIBING or names_a_use(word.key) for word in run)
        is_long = end > 1 or (len(start) >= _SHORTEST_SHORT_FORM and has(segment[1:], Sense.GOODS))
        if is_long and not describes and any(name.startswith(start) for name in names):
            remove((word for word in run if word.sense is not Sense.GOODS), Why.SITE)
            return


def _remove_within(run: Words, segment: Words, product_name: Words | None) -> None:
    """Removes the shop's name from a segment, but not its only goods. At Pike Coffee, "Pike Coffee
    Mugs" loses "Pike Coffee", but "Pike Coffee Blends" only "Pike"."""
    is_product_name = product_name is not None
    other_goods = any(w.sense is Sense.GOODS for w in product_name or segment if w not in run)
    if _is_set_apart(run, segment) or run[0].text.count("-") > 1:
        remove(run, Why.SITE)
    elif all(word.sense in DESCRIBING for word in content(run)):
        if is_product_name and other_goods and _leads_as_a_name(run, segment):
            remove(run, Why.SITE)
    elif is_product_name and is_written_as_words(run, segment):
        return
    elif other_goods:
        remove(run, Why.SITE)
    else:
        remove((word for word in run if word.sense is not Sense.GOODS), Why.SITE)


def is_written_as_words(run: Words, segment: Words) -> bool:
    """Whether a name is used as ordinary words, as in "A stone oven pizza" at Stone Oven."""
    is_ordinary = all(word.text.islower() and word.sense in _ORDINARY for word in content(run))
    return is_ordinary and run[0] is not segment[0] and segment[0].text[0].isupper()


def _leads_as_a_name(run: Words, segment: Words) -> bool:
    """Whether ordinary words lead as the shop's name, as in "Silver Spoon Bib" at Silver Spoon."""
    if not 1 < len(run) < len(segment) or run[0] is not segment[0]:
        return False
    is_capitalised = all(word.text[0].isupper() for word in content(run))
    return is_capitalised and segment[len(run)].sense not in GLUE


def _is_set_apart(run: Words, segment: Words) -> bool:
    place = segment.index(run[0])
    if place > 1 and segment[place - 1].key == "of":
        return not has(segment[:place], *DESCRIBING) or segment[place - 2].key == "products"
    return place > 0 and segment[place - 1].key in ("at", "by", "from", "@")


def _goods_in_the_shops_name(
    whole: Sequence[Words], segments: Sequence[Words], evidence: Evidence
) -> Words | None:
    """The segment that spells the shop's name but is the page's subject, if there is one, like the
    first of "Light Bulbs | LightBulbs.com"."""
    for segment in whole:
        if all(word.why is None and word.sense in DESCRIBING for word in content(segment)):
            named_again = segment is segments[0] and len(whole) > 1
            if named_again or len(segments) == 1 or spelt(segment) == squash(evidence.heading):
                return segment
    return None


def site_names(evidence: Evidence) -> set[str]:
    stated = (_SEGMENT.split(name)[0] for name in (*evidence.site_names, *evidence.logos))
    domain = squash(site_of(f"http://{evidence.host}/").partition(".")[0])
    names = {domain} | {
        squash(_LOGO.sub("", name)) for name in stated if not _is_whole_title(name, domain)
    }
    return {name for name in names | set(map(_core, names)) if len(name) > 1}


def _is_whole_title(name: str, domain: str) -> bool:
    """Some pages state their title, goods and all, as the site's name."""
    return bool(domain) and domain in squash(name) and len(name.split()) > _LONGEST_STATED_NAME


def _is_site(segment: Words, names: set[str]) -> bool:
    whole = spelt(segment)
    with_and = "".join(word.key for word in segment if word.sense is not Sense.MARK)
    return not names.isdisjoint((whole, _core(whole), with_and, _core(with_and)))


def _starts_with_name(segment: Words, names: set[str]) -> bool:
    return any(
        any(word.sense not in DESCRIBING for word in content(run)) and run[0] is content(segment)[0]
        for run in spelling(segment, names)
    )


def _core(name: str) -> str:
    core = _AFFIXES.sub("", name)
    return core if len(core) > 3 else name


def _is_domain(key: str) -> bool:
    return "." in key and _DOMAIN.fullmatch(key) is not None and len(key.partition(".")[0]) > 1
