"""Compares the pages of each site, since a page's newer capture may lie in any other archive."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import apache_beam as beam

from imgsum.engine import tables
from imgsum.engine.joins import Collect, Join, keyed
from imgsum.engine.transform import Rows, Spread
from imgsum.fetch.site_rules import SiteRefusals
from imgsum.filters.captures import NewestCaptures
from imgsum.filters.rule_failures import attempt, failed_page, page_rule
from imgsum.filters.site_currency import SiteCurrencies
from imgsum.filters.site_set import SiteSet
from imgsum.filters.text.site_repeats import SiteRepeats
from imgsum.filters.urls import site_of
from imgsum.schemas.drops import Drop
from imgsum.schemas.fetch import SiteRefusal
from imgsum.schemas.pages import Page
from imgsum.schemas.work import Failure, Visit
from imgsum.storage.units import Table, Unit
from imgsum.storage.work_tables import PENDING_PAGES, SHOP_PAGES, SITE_REFUSALS, VISITS
from imgsum.transforms.common.advice import DEFAULTS
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.step import Step


class KeepNewestCaptures(Step):
    """Keeps the newest capture of each page, and notes what each site repeats.

    Takes a scan's units, and gives their shop pages. Those that are outdated, or that their site's
    rules in the crawl refuse, get a `drop_reason`. The others get their site's currency, and the
    words that the site repeats across pages.
    """

    version = 3
    reasons = {
        Drop.SUPERSEDED: "the crawl holds a newer capture of the page",
    }

    def __init__(self, root: str) -> None:
        super().__init__(DEFAULTS)
        self.root = root

    @classmethod
    def for_build(cls, build: Build) -> Sequence[Step]:
        return [cls(build.root)]

    def expand(self, scanned: Rows[Unit]) -> Rows[Page]:
        root, units = self.root, scanned | Spread()
        of_each = units | "ShopSites" >> beam.Map(lambda unit: _sites_with_shop_pages(unit, root))
        shops = beam.pvalue.AsList(of_each | Collect(lambda sets: [SiteSet.union(sets)]))

        def of_shops(table: Table[Any], url: Callable[[Any], str]) -> Any:
            """Most sites of a crawl are no shops, and their rows stay out of the shuffle."""

            def read(unit: Unit, sites: list[SiteSet]) -> Iterator[tuple[str, Any]]:
                by_site = ((site_of(url(row)), row) for row in unit.rows(root, table))
                return ((site, row) for site, row in by_site if sites[0].may_hold(site))

            return units | table.name >> beam.FlatMap(read, shops)

        pages = units | "Pages" >> beam.FlatMap(lambda unit: unit.rows(root, SHOP_PAGES))
        return (
            keyed(pages, "BySite", lambda page: site_of(page.url)),
            of_shops(VISITS, lambda visit: visit.url),
            of_shops(SITE_REFUSALS, lambda refusal: f"http://{refusal.key}/"),
        ) | Join(_compared)

    def run(self, flow: Flow) -> None:
        flow.rows, flow.table = flow.rows | self, PENDING_PAGES


def _sites_with_shop_pages(unit: Unit, root: str) -> SiteSet:
    batches = unit.batches(root, SHOP_PAGES, ["url"]) if unit.has(SHOP_PAGES) else ()
    return SiteSet.of(site_of(url) for batch in batches for url in batch["url"].to_pylist())


def _compared(
    _: str, pages: Iterable[Page], visits: Iterable[Visit], refusals: Iterable[SiteRefusal]
) -> Iterator[Page]:
    if next(iter(pages), None) is None:
        return
    site = attempt(_Site, pages, visits, refusals)
    for page in pages:
        yield failed_page(page, site) if isinstance(site, Failure) else _in_its_site(page, site)


class _Site:
    def __init__(
        self, pages: Iterable[Page], visits: Iterable[Visit], refusals: Iterable[SiteRefusal]
    ) -> None:
        self.refused = SiteRefusals(refusals)
        self.newest = NewestCaptures(Visit(page.url, page.date, False) for page in pages)
        self.newest.compare(visits)
        self.repeats, self.currencies = SiteRepeats(), SiteCurrencies()
        for page in pages:
            if not self.newest.refusal(page.url, page.date):
                self.repeats.add(page)
                self.currencies.add(page)


@page_rule
def _in_its_site(page: Page, site: _Site) -> Page:
    if words := site.refused.of(page.url):
        return replace(page, drop_reason=Drop.OPTED_OUT, drop_detail=words)
    if refusal := site.newest.refusal(page.url, page.date):
        return failed_page(page, refusal)
    return replace(
        page,
        evidence=site.repeats.evidence_for(page),
        currency=site.currencies.of(page),
        description=None if site.repeats.is_slogan(page.description) else page.description,
    )


class ReadUnits(tables.ReadUnits):
    """Reads one table's rows from `Unit`s. For `SHOP_PAGES` it leaves out the pages that opted out
    or were superseded, so that a user's own pipeline cannot publish them."""

    def expand(self, units: Rows[Unit]) -> Rows[Any]:
        if self._table.name != SHOP_PAGES.name:
            return super().expand(units)
        unusable = Drop.OPTED_OUT, Drop.SUPERSEDED
        pages = units | KeepNewestCaptures(self._root)
        return pages | "Usable" >> beam.Filter(lambda page: page.drop_reason not in unusable)
