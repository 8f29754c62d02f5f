"""Archives to pages, and each site's pages to its newest ones."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from imgsum.engine.joins import Join, keyed
from imgsum.engine.transform import CORES, MapUnits, Rows, Transform
from imgsum.filters.captures import NewestCaptures
from imgsum.filters.text.site_repeats import SiteRepeats
from imgsum.filters.urls import site_of
from imgsum.schemas.crawl import Part
from imgsum.schemas.pages import Page
from imgsum.schemas.settings import Settings
from imgsum.schemas.work import Visit
from imgsum.storage.units import Unit
from imgsum.tasks.scan import scan_part


class ScanParts(Transform):
    """A `Unit` for each part of an archive, with its pages, captures and aliases. A part that is
    already scanned with these settings is skipped."""

    def __init__(self, root: str, settings: Settings, *, pool: object = None) -> None:
        super().__init__()
        self._scan = partial(scan_part, root=root, settings=settings)

    def expand(self, parts: Rows[Part]) -> Rows[Unit]:
        return parts | MapUnits(self._scan, threads=CORES)


class CompareWithinSites(Transform):
    """Drops the pages that have a newer capture, and tells the rest what their site repeats."""

    def expand(self, pages_and_visits: tuple[Rows[Page], Rows[Visit]]) -> Rows[Page]:
        inputs = zip(pages_and_visits, ("Pages", "Visits"), strict=True)
        by_site = (keyed(rows, label, lambda row: site_of(row.url)) for rows, label in inputs)
        return tuple(by_site) | Join(_compared)


def _compared(_: str, pages: Iterable[Page], visits: Iterable[Visit]) -> Iterator[Page]:
    newest, repeats = NewestCaptures(Visit(p.url, p.date, False) for p in pages), SiteRepeats()
    newest.compare(visits)
    for page in pages:
        if not newest.refusal(page.url, page.date):
            repeats.add(page)
    for page in pages:
        if refusal := newest.refusal(page.url, page.date):
            yield replace(page, drop_reason=refusal.reason, drop_detail=refusal.detail)
        else:
            yield replace(page, evidence=repeats.evidence_for(page))
