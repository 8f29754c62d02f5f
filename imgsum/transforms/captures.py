"""Archives to pages, and each site's pages to its newest ones."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import apache_beam as beam

from imgsum.engine.joins import Join, keyed
from imgsum.engine.transform import CORES, MapUnits, Rows, Transform
from imgsum.fetch.site_rules import SiteRefusals
from imgsum.filters.captures import NewestCaptures
from imgsum.filters.rule_failures import attempt, failed_page, page_rule
from imgsum.filters.site_currency import SiteCurrencies
from imgsum.filters.text.site_repeats import SiteRepeats
from imgsum.filters.urls import site_of
from imgsum.schemas.crawl import Part
from imgsum.schemas.drops import Drop
from imgsum.schemas.fetch import SiteRefusal
from imgsum.schemas.ids import bucket, digest
from imgsum.schemas.pages import Page
from imgsum.schemas.settings import Settings
from imgsum.schemas.work import Failure, Visit
from imgsum.sources.ranges import lane_count
from imgsum.storage.units import Unit
from imgsum.tasks.scan import part_id, scan_part


class MapInLanes(Transform):
    """Like `MapUnits`, but at most `lanes` of the elements with a key are worked on at once."""

    def __init__(
        self,
        work: Callable[[Any], Any],
        key: Callable[[Any], str | None],
        lanes: int | None,
        threads: int = 0,
    ) -> None:
        super().__init__()
        self._work, self._key, self._lanes, self._threads = work, key, lanes, threads

    def expand(self, units: Rows[Any]) -> Any:
        work, key, lanes = self._work, self._key, self._lanes
        if not lanes:
            return units | MapUnits(work, self._threads)

        def lane_of(unit: Any) -> str:
            return str(bucket(name, lanes)) if (name := key(unit)) else f"alone-{digest(unit)}"

        return (
            (keyed(units, "Lane", lane_of),)
            | Join(lambda _, lane: [list(lane)])
            | MapUnits(lambda lane: [work(unit) for unit in lane], self._threads)
            | "Results" >> beam.FlatMap(lambda results: results)
        )


class ScanParts(Transform):
    """A `Unit` for each part of an archive, with its pages, captures and aliases. A part that is
    already scanned with these settings is skipped."""

    def __init__(self, root: str, settings: Settings, *, pool: object = None) -> None:
        super().__init__()
        self._scan = partial(scan_part, root=root, settings=settings)
        self._lanes = lane_count(settings.input) if settings.input.index else None

    def expand(self, parts: Rows[Part]) -> Rows[Unit]:
        def limited(part: Part) -> str | None:
            return part_id(part) if part.table else None

        return parts | MapInLanes(self._scan, limited, self._lanes, threads=CORES)


class CompareWithinSites(Transform):
    """Drops the pages that have a newer capture, or that their site's rules in the crawl refuse,
    and tells the rest what their site repeats and which currency it states."""

    def expand(self, inputs: tuple[Rows[Page], Rows[Visit], Rows[SiteRefusal]]) -> Rows[Page]:
        return (
            keyed(inputs[0], "Pages", lambda page: site_of(page.url)),
            keyed(inputs[1], "Visits", lambda visit: site_of(visit.url)),
            keyed(inputs[2], "Refusals", lambda refusal: site_of(f"http://{refusal.key}/")),
        ) | Join(_compared)


def _compared(
    _: str, pages: Iterable[Page], visits: Iterable[Visit], refusals: Iterable[SiteRefusal]
) -> Iterator[Page]:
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
        page, evidence=site.repeats.evidence_for(page), currency=site.currencies.of(page)
    )
