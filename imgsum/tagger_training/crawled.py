"""Finds the texts of a crawl, each with what its page and its site say about it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from imgsum.extract.html.page import read_page
from imgsum.filters.rule_failures import attempt
from imgsum.filters.text.site_repeats import SiteRepeats, evidence_about
from imgsum.filters.text.splitting import keys_of
from imgsum.filters.urls import site_of
from imgsum.schemas.crawl import Content, Response
from imgsum.schemas.ids import digest
from imgsum.schemas.languages import ENGLISH
from imgsum.schemas.pages import Page
from imgsum.schemas.settings import Settings
from imgsum.schemas.text import ShopText, TextKind
from imgsum.sources.archive import read_part
from imgsum.sources.inputs import find_parts

Crawled = dict[str, tuple[ShopText, str]]
"""Each text and its page's language, by its `text_id`."""


def text_id(site: str, kind: TextKind, text: str) -> str:
    """Names a site's text without giving it away."""
    return digest(site, kind.value, keys_of(text))[:12]


def shop_pages(inputs: Sequence[str]) -> Iterator[Page]:
    settings = Settings(languages=["all"])
    for part in find_parts(inputs, settings.input) if inputs else ():
        for record in read_part(part, settings.input, lambda r: r.content is Content.PAGE):
            if isinstance(record, Response) and record.body:
                arguments = record.url, record.body, record.headers, settings.pages
                page = attempt(read_page, *arguments, settings.languages)
                if isinstance(page, Page) and page.is_usable_shop:
                    yield page


def texts_of(pages: Iterable[Page]) -> Crawled:
    by_site, found = defaultdict(list), Crawled()
    for page in pages:
        by_site[site_of(page.url)].append(page)
    for site, of_site in by_site.items():
        repeats = SiteRepeats()
        for page in of_site:
            repeats.add(page)
        for page in of_site:
            evidence = repeats.evidence_for(page)
            for kind, text in _texts(page):
                shop_text = ShopText(text, kind, evidence_about(text, evidence))
                found.setdefault(text_id(site, kind, text), (shop_text, page.language or ENGLISH))
    return found


def _texts(page: Page) -> Iterator[tuple[TextKind, str]]:
    yield from ((TextKind.TITLE, title) for title in [page.title] if title)
    yield from ((TextKind.NAME, name) for name in page.product_names if name)
    yield from ((TextKind.ALT, image.alt) for image in page.alt_images)
