"""Turns one part of a feed into pages, and indexes its local photos."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from imgsum.filters.rule_failures import attempt, failed_page, page_rule
from imgsum.filters.text.site_repeats import SiteRepeats
from imgsum.filters.urls import site_of, url_key
from imgsum.schemas.crawl import Part
from imgsum.schemas.feeds import FeedListing
from imgsum.schemas.ids import digest
from imgsum.schemas.pages import Page
from imgsum.schemas.settings import Settings
from imgsum.schemas.work import Capture, Failure
from imgsum.sources.feeds.pages import listing_page, product_page
from imgsum.sources.feeds.photos import file_failure, local_photos
from imgsum.sources.feeds.prices import Prices
from imgsum.storage.units import Unit, UnitWriter, once, required
from imgsum.storage.work_tables import AUDIT, CAPTURES, FEED_PAGES, LISTINGS, OTHER_PAGES
from imgsum.tasks.scan import part_id, scan_folder


def scan_feed_part(part: Part, root: str, settings: Settings) -> Unit:
    return once(root, f"{scan_folder(settings)}/{part_id(part)}", partial(_scan, part, settings))


def _scan(part: Part, settings: Settings, unit: UnitWriter) -> None:
    stored, name = required(unit.root, part.feed_unit), part_id(part)
    for key, count in stored.counts.items():
        if key.startswith(("found/", "kept/", "damaged/")):
            unit.counts[key] = count
    for dropped in stored.rows(unit.root, AUDIT):
        unit.add(AUDIT, dropped)
    listings = list(stored.rows(unit.root, LISTINGS))
    for ordinal, (url, path) in enumerate(local_photos(listings)):
        failure = file_failure(path, settings.input.max_body_bytes)
        unit.add(CAPTURES, Capture(url_key(url), name, ordinal, failure=failure))
    pages = list(_pages(listings, settings))
    # A part is a large enough sample of its shops' words, so a feed needs no shuffle by site.
    repeats = defaultdict[str, SiteRepeats](SiteRepeats)
    for page in pages:
        repeats[site_of(page.url)].add(page)
    # The ids leave out the part's stamp, so that a changed photo changes no other row.
    prefix = digest(part.feed_unit)[:16]
    for number, page in enumerate(pages):
        page = replace(page, id=f"{prefix}-{number}", file=part.path)
        unit.counts["found/page"] += 1
        if page.is_usable_shop:
            unit.add(FEED_PAGES, _in_its_site(page, repeats[site_of(page.url)]))
            unit.counts["shown"] += len(page.gallery)
        elif settings.output.other_pages:
            unit.add(OTHER_PAGES, page)
            unit.add(AUDIT, page.audit_row())
        else:
            unit.tally(AUDIT, page.audit_row())


def _pages(listings: list[FeedListing], settings: Settings) -> Iterator[Page]:
    prices = Prices(product for listing in listings for product in listing.products)

    def made(url: str, rule: Callable[..., Page], *about: object) -> Page:
        page = attempt(rule, *about, prices, settings)
        return failed_page(Page(url), page) if isinstance(page, Failure) else page

    for listing in listings:
        if listing.category:
            yield made(listing.url, listing_page, listing)
        yield from (
            made(product.url, product_page, product, listing) for product in listing.products
        )


@page_rule
def _in_its_site(page: Page, repeats: SiteRepeats) -> Page:
    return replace(page, evidence=repeats.evidence_for(page))
