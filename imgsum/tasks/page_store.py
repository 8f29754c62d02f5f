"""Stores a scan's pages in its unit's tables."""

from dataclasses import replace
from typing import NamedTuple

from imgsum.extract.html.page import UNPARSED, Unparsed
from imgsum.filters.captures import is_capture
from imgsum.schemas.drops import Drop
from imgsum.schemas.pages import Page
from imgsum.schemas.work import Visit
from imgsum.storage.units import UnitWriter
from imgsum.storage.work_tables import AUDIT, OTHER_PAGES, SHOP_PAGES, VISITS

_UNPARSED_AT_ONCE = 4096


class Origin(NamedTuple):
    """The columns of a page that come from its record."""

    url: str
    id: str
    file: str
    offset: int | None
    date: str | None
    truncated: bool


class PageStore:
    """Most pages of a crawl are rejected unparsed. Those are stored by column, many at once."""

    def __init__(self, unit: UnitWriter, keep_others: bool) -> None:
        self._unit, self._keep_others = unit, keep_others
        self._origins: list[Origin] = []
        self._titles: list[str | None] = []

    def add(self, page: Page | Unparsed, origin: Origin) -> None:
        self._unit.counts["found/page"] += 1
        if isinstance(page, Page):
            self._add_parsed(replace(page, **origin._asdict()))
            return
        self._origins.append(origin)
        self._titles.append(page.title)
        if len(self._origins) >= _UNPARSED_AT_ONCE:
            self.flush()

    def flush(self) -> None:
        if not self._origins:
            return
        unit = self._unit
        columns = dict(zip(Origin._fields, zip(*self._origins, strict=True), strict=True))
        urls = columns["url"]
        unit.add_alike(VISITS, Visit("", None, False), url=urls, date=columns["date"])
        if self._keep_others:
            unit.add_alike(OTHER_PAGES, UNPARSED, title=self._titles, **columns)
            unit.add_alike(AUDIT, UNPARSED.audit_row(), url=urls)
        else:
            unit.tally(AUDIT, UNPARSED.audit_row(), len(urls))
        self._origins, self._titles = [], []

    def _add_parsed(self, page: Page) -> None:
        unit = self._unit
        if page.is_usable_shop:
            unit.add(SHOP_PAGES, page)
            unit.counts["shown"] += max(len(page.products), len(page.alt_images))
            return
        opted_out = page.drop_reason == Drop.OPTED_OUT
        if is_capture(page):
            unit.add(VISITS, Visit(page.url, page.date, opted_out))
        # A later merge with an older dataset must see the opt-outs.
        if self._keep_others or opted_out:
            unit.add(OTHER_PAGES, page)
            unit.add(AUDIT, page.audit_row())
        else:
            unit.tally(AUDIT, page.audit_row())
