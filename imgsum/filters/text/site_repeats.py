"""Counts how a site uses each word. On one page alone, the shop's name could pass for its goods."""

import hashlib
import re
from collections import Counter
from dataclasses import dataclass, replace

from imgsum.filters.text.site import squashed
from imgsum.filters.text.splitting import keys_of, words_of
from imgsum.schemas.pages import Page
from imgsum.schemas.settings.text import MAX_TEXT_CHARS
from imgsum.schemas.text import Evidence, Usage, WordUse

_MOST_PAGES = 200
_MOST_TEXTS_A_PAGE = 24
_MOST_BRANDS = 50
_MOST_CHARS = 300
_STEM_LETTERS = 5
_PAGING = re.compile(r"\bpages?\b|[\W\d_]", re.IGNORECASE)


@dataclass(frozen=True, slots=True, order=True)
class _Sampled:
    title: str
    texts: tuple[str, ...]
    description: str
    site_names: tuple[str, ...]
    brands: tuple[str, ...]


class SiteRepeats:
    """Call `add` with all of a site's shop pages, and then `evidence_for` with each.

    It keeps the pages whose addresses have the smallest hashes, so its memory is bounded and the
    order of the pages does not matter. The numbered pages of one listing count as one.
    """

    def __init__(self) -> None:
        self._pages: dict[bytes, _Sampled] = {}
        self._largest = b"\xff" * 9
        self._counts: _Counts | None = None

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
        self._counts = None

    @property
    def _site(self) -> "_Counts":
        self._counts = self._counts or _Counts(list(self._pages.values()))
        return self._counts

    def is_slogan(self, description: str | None) -> bool:
        """Whether it is the meta description of most of the site's pages, and so of no product."""
        pages = self._site.descriptions[description or ""]
        return pages > max(1, len(self._pages) / 2)

    def evidence_for(self, page: Page) -> Evidence:
        """The page's own evidence, with the part of the site's that is relevant to its texts."""
        site = self._site
        own, title = page.evidence or Evidence(), (page.title or "")[:_MOST_CHARS]
        texts = {tuple(keys_of(text)) for text in _photo_texts(page)}
        on_page = Counter(stem for keys in texts for stem in set(map(rough_stem, keys)))
        keys = {*keys_of(title)}.union(*texts)
        uses = {key: site.use_of(key, on_page[rough_stem(key)]) for key in sorted(keys)}
        brands = [brand for brand, words in site.brands.items() if words <= keys]
        return replace(
            own,
            site_names=own.site_names or site.names,
            brands=list(dict.fromkeys([*own.brands, *brands[:_MOST_BRANDS]])),
            title=title,
            usage=Usage(site.title_count, site.text_count, len(texts), uses),
        )


def evidence_about(text: str, evidence: Evidence) -> Evidence:
    """The evidence that is relevant to one text. Each pair carries a copy, so it should be
    small."""
    if (usage := evidence.usage) is None:
        return evidence
    words = {key: usage.words[key] for key in keys_of(text[:_MOST_CHARS]) if key in usage.words}
    spelt = squashed(text[:MAX_TEXT_CHARS])
    brands = [brand for brand in evidence.brands if squashed(brand) in spelt]
    return replace(evidence, brands=brands, description="", usage=replace(usage, words=words))


def rough_stem(key: str) -> str:
    """What a word's singular and plural have in common, in most languages."""
    return key.removesuffix("s")[:_STEM_LETTERS]


def _photo_texts(page: Page) -> list[str]:
    names = filter(None, [page.name, *page.product_names])
    texts = [*names, *(image.alt for image in page.alt_images)]
    return list(dict.fromkeys(text[:_MOST_CHARS] for text in texts))


class _Counts:
    def __init__(self, pages: list[_Sampled]) -> None:
        written = {text for page in pages for text in page.texts}
        titles = {tuple(keys_of(page.title)) for page in pages} - {()}
        texts = {tuple(keys_of(text)) for text in written} - {()}
        self.title_count, self.text_count = len(titles), len(texts)
        self._titles = Counter(key for keys in titles for key in set(keys))
        self._texts = Counter(key for keys in texts for key in set(keys))
        self._starts = Counter(keys[0] for keys in texts)
        self._ends = Counter(keys[-1] for keys in texts)
        self.descriptions = Counter(page.description for page in pages)
        prose = written | {page.description for page in pages}
        self._lower = Counter(key for text in prose for key in _in_lower_case(text))
        names = Counter(name for page in pages for name in set(page.site_names))
        self.names = sorted(name for name, count in names.items() if 2 * count > len(pages))
        brands = sorted({brand for page in pages for brand in page.brands})
        self.brands = {brand: keys for brand in brands if (keys := set(keys_of(brand)))}

    def use_of(self, key: str, on_page: int) -> WordUse:
        counters = self._titles, self._texts, self._starts, self._ends, self._lower
        titles, texts, starts, ends, lower = (counter[key] for counter in counters)
        return WordUse(titles, texts, starts, ends, lower, on_page)


def _in_lower_case(text: str) -> set[str]:
    words = [] if text.islower() else words_of(text)
    return {word.key for word in words if text[word.start : word.end].islower()}
