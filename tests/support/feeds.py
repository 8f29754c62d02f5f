"""Reads a feed into pages, as a build does, but without Beam."""

import tempfile
from collections import Counter
from typing import NamedTuple

from imgsum.schemas.settings import Settings
from imgsum.sources.feeds.feed import find_feeds, opened
from imgsum.sources.feeds.parts import checked_rows, stored_parts
from imgsum.storage.work_tables import AUDIT, FEED_PAGES, OTHER_PAGES
from imgsum.tasks.feed import scan_feed_part


class Read(NamedTuple):
    products: list
    listings: list
    others: list
    bad_rows: list
    rows: int


def read_feed(path, **sections):
    settings = Settings.model_validate(sections)
    (feed,) = find_feeds([f"feed:{path}"])
    with tempfile.TemporaryDirectory() as root, opened(feed, settings.input) as (file, mark):
        parts = stored_parts(feed, mark, checked_rows(feed, file, settings), root, settings)
        units = [scan_feed_part(part, root, settings) for part in parts]
        pages, others, audit = (
            [row for unit in units for row in unit.rows(root, table)]
            for table in (FEED_PAGES, OTHER_PAGES, AUDIT)
        )
    counts = sum((Counter(unit.counts) for unit in units), Counter())
    bad_rows = [(row.reason, row.detail) for row in audit if row.kind == "record"]
    assert counts["found/record"] == counts["kept/record"] + len(bad_rows)
    return Read(
        sorted((page for page in pages if page.name), key=lambda page: page.name),
        sorted((page for page in pages if page.products), key=lambda page: page.url),
        others,
        bad_rows,
        counts["found/record"],
    )
