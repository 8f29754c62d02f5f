"""Finds what a site repeats on many pages. On one page alone, that could pass for its goods."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from imgsum.filters.text.draft import DESCRIBING, parts_of, squash
from imgsum.filters.text.lexicon import Sense, names_a_line, senses
from imgsum.filters.text.tokens import key_of, lower_case_stems, stem, stems_in
from imgsum.schemas.pages import Page
from imgsum.schemas.settings.text import MAX_TEXT_CHARS
from imgsum.schemas.text import Evidence

_MOST_PAGES = 200
_MOST_TEXTS_A_PAGE = 12
_MOST_CHARS = 300
_FEWEST_TITLES = 3
_FEWEST_TEXTS = 5
_FEWEST_NAMES = 4
_AFTER_HEAD = re.compile(r"[,(|–—:]| (?:-|\d|(?:by|for|in|with)\b)", re.IGNORECASE)
_PAGING = re.compile(r"\bpages?\b|[\W\d_]", re.IGNORECASE)


@dataclass(frozen=True, slots=True, order=True)
class _Sampled:
    title: str
    texts: tuple[str, ...]
    description: str
    site_names: tuple[str, ...]
    brands: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class _Repeats:
    parts: set[str]
    common_words: set[str]
    site_names: list[str]
    brands: dict[str, str]
    names_lead: bool


class SiteRepeats:
    """Call `add` with all of a site's shop pages, and then `evidence_for` with each.

    It keeps the pages whose addresses have the smallest hashes, so its memory is bounded and the
    order of the pages does not matter. The numbered pages of one listing count as one.
    """

    def __init__(self) -> None:
        self._pages: dict[bytes, _Sampled] = {}
        self._largest = b"\xff" * 9
        self._repeats: _Repeats | None = None

    def add(self, page: Page) -> None:
        address = _PAGING.sub("", page.url).encode(errors="replace")
        key = hashlib.blake2b(address, digest_size=8).digest()
        if key > self._largest:
            return
        evidence = page.evidence or Evidence()
        sampled = _Sampled(
            (page.title or "")[:_MOST_CHARS],
            tuple(_photo_texts(page)[:_MOST_TEXTS_A_PAGE]),
            evidence.description,
            tuple(evidence.site_names),
            tuple(evidence.brands),
        )
        self._pages[key] = min(sampled, self._pages.get(key, sampled))
        if len(self._pages) > _MOST_PAGES:
            del self._pages[max(self._pages)]
            self._largest = max(self._pages)
        self._repeats = None

    def evidence_for(self, page: Page) -> Evidence:
        """The page's own evidence, with the part of the site's that is relevant to its texts."""
        site = self._repeats = self._repeats or _repeats(list(self._pages.values()))
        own = page.evidence or Evidence()
        texts = [(page.title or "")[:_MOST_CHARS], *_photo_texts(page)]
        spelt = " ".join(map(squash, texts))
        in_doubt = {word for text in texts for word in stems_in(text) - lower_case_stems(text)}
        brands = [brand for key, brand in site.brands.items() if key in spelt]
        return replace(
            own,
            site_names=own.site_names or site.site_names,
            brands=list(dict.fromkeys([*own.brands, *brands])),
            repeated=sorted(part for part in site.parts if part in spelt),
            common_words=sorted(site.common_words & in_doubt),
            names_lead=site.names_lead,
            product_heads=_product_heads(texts[0], page),
        )


def evidence_about(text: str, evidence: Evidence) -> Evidence:
    """The evidence that is relevant to one text. Each pair carries a copy, so it should be
    small."""
    words = stems_in(text[:MAX_TEXT_CHARS]) if evidence.common_words else set()
    return replace(evidence, common_words=[w for w in evidence.common_words if w in words])


def _photo_texts(page: Page) -> list[str]:
    texts = [*(image.alt for image in page.alt_images), *filter(None, page.product_names)]
    return list(dict.fromkeys(text[:_MOST_CHARS] for text in texts))


def _product_heads(title: str, page: Page) -> list[str] | None:
    names = {name[:_MOST_CHARS] for name in page.product_names if name}
    if len(names) < _FEWEST_NAMES:
        return None
    phrases = (_AFTER_HEAD.split(name, maxsplit=1)[0].split() for name in names)
    counts = Counter(stem(key_of(words[-1])) for words in phrases if len(words) > 1)
    return sorted(head for head in stems_in(title) if counts[head] > 1)


def _repeats(pages: list[_Sampled]) -> _Repeats:
    texts = {text for page in pages for text in page.texts}
    prose = texts | {page.description for page in pages}
    site_names = Counter(name for page in pages for name in set(page.site_names))
    brands = sorted({brand for page in pages for brand in page.brands if _is_no_description(brand)})
    return _Repeats(
        _title_parts([page.title for page in pages]) | _text_parts(texts),
        {word for text in prose for word in lower_case_stems(text)},
        sorted(name for name, count in site_names.items() if 2 * count > len(pages)),
        {key: brand for brand in brands if (key := squash(brand))},
        _names_lead(texts),
    )


def _is_no_description(brand: str) -> bool:
    """Some shops file "Cotton" or "Kids" as a brand, which must not spread to all their pages."""
    return not DESCRIBING.issuperset(senses(brand.split(), "caption_noise"))


def _names_lead(texts: Iterable[str]) -> bool:
    """Whether most texts start with a name. Each first word counts once, even the shop's name."""
    firsts = {word for text in texts for word in text.split()[:1] if word.isalpha()}
    named = [
        senses([word], "caption_noise")[0] in (Sense.NAME, Sense.UNKNOWN)
        or names_a_line(key_of(word))
        for word in firsts
    ]
    return sum(named) >= max(_FEWEST_TEXTS, len(named) / 2)


def _title_parts(titles: list[str]) -> set[str]:
    """The parts that half of the titles hold: at least two titles, or three for a first part."""
    parted = [parts for title in titles if (parts := parts_of(title))]
    firsts = {parts[0] for parts in parted}
    counts = Counter(part for parts in parted for part in set(parts))
    return {
        part
        for part, count in counts.items()
        if count >= max(_FEWEST_TITLES if part in firsts else 2, len(parted) / 2)
    }


def _text_parts(texts: Iterable[str]) -> set[str]:
    """The parts that are added to a fifth of the alt texts, and so to different products."""
    parted = {tuple(parts_of(text)) for text in texts}
    others = defaultdict(set)
    for parts in (parts for parts in parted if len(parts) > 1):
        for part in parts:
            others[part].add(parts[1] if part == parts[0] else parts[0])
    fewest = max(_FEWEST_TEXTS, len(parted) / 5)
    return {part for part, beside in others.items() if len(beside) >= fewest}
