"""Stores a feed in the work folder, as parts that workers can read side by side."""

import sqlite3
from collections.abc import Iterator
from itertools import chain, count, islice
from typing import IO

from imgsum.engine.progress import note
from imgsum.filters.rule_failures import attempt
from imgsum.schemas.crawl import Part
from imgsum.schemas.drops import Drop, Dropped, Kind
from imgsum.schemas.errors import ImgsumError, UsageError, harmless
from imgsum.schemas.feeds import FeedListing
from imgsum.schemas.ids import digest
from imgsum.schemas.manifest import InputMark
from imgsum.schemas.settings import Settings
from imgsum.schemas.work import Failure
from imgsum.sources.feeds.cells import BadRow, Row
from imgsum.sources.feeds.columns import Columns, lacking
from imgsum.sources.feeds.feed import Feed
from imgsum.sources.feeds.formats import read_rows
from imgsum.sources.feeds.photos import local_photos, stamp_of
from imgsum.sources.feeds.rows import Variant, variant_of
from imgsum.sources.feeds.sorting import listings_of
from imgsum.storage.units import Unit, UnitWriter, commit, finished
from imgsum.storage.work_tables import AUDIT, LISTINGS

# Raise this whenever a feed gives other listings or pages.
FEED_VERSION = 3
FEED_SETTINGS = "feed", "languages", "groups"

_FOLDER = "work/feeds"
_ROWS_A_PART = 2000
_ROWS_CHECKED = 500


def checked_rows(feed: Feed, file: IO[bytes], settings: Settings) -> Iterator[Variant | BadRow]:
    """The feed's rows. It raises at once if the first of them show that it cannot be used."""
    columns = Columns(settings.feed)
    rows = read_rows(file, feed.name, columns, settings.feed.encoding)
    top = list(islice(rows, _ROWS_CHECKED))
    found = list(dict.fromkeys(name for row in top if isinstance(row, Row) for name in row.cells))
    if not found:
        cause = next((f": {harmless(row.detail)}" for row in top if isinstance(row, BadRow)), "")
        raise UsageError(f"{feed.name} holds no products{cause}")
    columns.check(feed.name, found)
    if "category" not in columns.of(tuple(found)):
        note(f"No groups can be made, since {feed.name} {lacking('category', found)}")

    def variant(row: Row) -> Variant | BadRow:
        made = attempt(variant_of, row, columns, feed, settings.feed.language)
        return BadRow(row.place, made.reason) if isinstance(made, Failure) else made

    return (variant(row) if isinstance(row, Row) else row for row in chain(top, rows))


def stored_parts(
    feed: Feed, mark: InputMark, rows: Iterator[Variant | BadRow], root: str, settings: Settings
) -> list[Part]:
    """The rows are read only if no earlier run has stored this version of the feed. A part's stamp
    follows its local photos, so a changed photo is read anew."""
    key = digest(FEED_VERSION, feed.host, feed.folder, mark.ends, settings.values_of(FEED_SETTINGS))
    folder = f"{_FOLDER}/{key[:16]}"
    if (units := _stored(root, folder)) is None:
        note(f"Sorting {feed.name} by category")
        try:
            units = list(_store(listings_of(rows, feed, settings), feed, root, folder))
        except sqlite3.OperationalError as error:
            raise ImgsumError(f"cannot sort {feed.name} in the folder TMPDIR: {error}") from None
        commit(root, Unit(f"{folder}/all", {"parts": len(units)}))
    return [Part(feed.name, _stamp(unit, root), feed_unit=unit.prefix) for unit in units]


def _stored(root: str, folder: str) -> list[Unit] | None:
    if (index := finished(root, f"{folder}/all")) is None:
        return None
    units = [finished(root, f"{folder}/{number}") for number in range(index.counts["parts"])]
    return list(filter(None, units)) if all(units) else None


def _store(
    items: Iterator[FeedListing | BadRow], feed: Feed, root: str, folder: str
) -> Iterator[Unit]:
    for number in count():
        with UnitWriter(root, f"{folder}/{number}") as unit:
            for item in items:
                _add(item, unit, feed)
                if unit.counts["found/record"] >= _ROWS_A_PART:
                    break
        if not unit.counts:
            return
        yield commit(root, unit.unit)


def _add(item: FeedListing | BadRow, unit: UnitWriter, feed: Feed) -> None:
    if isinstance(item, BadRow):
        unit.add(AUDIT, Dropped(Kind.RECORD, feed.name, item.reason, item.detail))
        unit.counts["found/record"] += 1
        if item.reason == Drop.FILE_DAMAGED:
            unit.counts[f"damaged/{feed.name}"] = 1
        return
    unit.add(LISTINGS, item)
    rows = sum(product.rows for product in item.products)
    unit.counts.update({"found/record": rows, "kept/record": rows})
    unit.counts["files"] += len(local_photos([item]))


def _stamp(unit: Unit, root: str) -> str:
    """Empty if the unit names no local file."""
    if not unit.counts.get("files"):
        return ""
    return digest([stamp_of(path) for _, path in local_photos(unit.rows(root, LISTINGS))])
