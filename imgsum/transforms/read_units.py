"""How a user's own pipeline reads units: without the pages that a build would never publish."""

from typing import Any

import apache_beam as beam

from imgsum.engine import tables
from imgsum.engine.transform import Rows
from imgsum.schemas.drops import Drop
from imgsum.schemas.pages import Page
from imgsum.storage.units import Unit
from imgsum.storage.work_tables import SHOP_PAGES, SITE_REFUSALS, VISITS
from imgsum.transforms.captures import CompareWithinSites


class ReadUnits(tables.ReadUnits):
    """The rows that `Unit`s hold of one table.

    A page's newer capture or its site's robots.txt may lie in any other unit, so a scan cannot
    act on them. Reading `SHOP_PAGES` does, and leaves out pages that opted out or were superseded.
    """

    def expand(self, units: Rows[Unit]) -> Rows[Any]:
        if self._table.name != SHOP_PAGES.name:
            return super().expand(units)
        read = (
            units | tables.ReadUnits(self._root, table)
            for table in (SHOP_PAGES, VISITS, SITE_REFUSALS)
        )
        return tuple(read) | CompareWithinSites() | "Current" >> beam.Filter(_may_be_used)


def _may_be_used(page: Page) -> bool:
    return page.drop_reason not in (Drop.OPTED_OUT, Drop.SUPERSEDED)
