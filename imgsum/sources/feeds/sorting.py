"""Joins a feed's rows into products, and those into listings. The sorting is done on disk."""

import math
import pickle
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby, islice
from operator import itemgetter
from typing import Any
from urllib.parse import quote

from imgsum.schemas.drops import Drop
from imgsum.schemas.feeds import FeedListing, FeedPhoto, FeedProduct
from imgsum.schemas.ids import digest
from imgsum.schemas.settings import Settings
from imgsum.sources.feeds.addresses import own_url
from imgsum.sources.feeds.cells import BadRow
from imgsum.sources.feeds.feed import Feed
from imgsum.sources.feeds.language import SAMPLE_PRODUCTS, language_in
from imgsum.sources.feeds.rows import MOST_PHOTOS, Variant

# A few links to other sites, such as a maker's, leave a feed that of one shop.
_ONE_SHOP_SHARE = 0.9
_TABLES = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE variants (product TEXT, is_nameless INTEGER, lacks_category INTEGER, variant BLOB);
    CREATE TABLE parents (parent TEXT, site TEXT, language TEXT, UNIQUE (parent, site, language));
    CREATE TABLE products (
        site TEXT, listing TEXT, position INTEGER, draw TEXT, product BLOB
    );
"""


def listings_of(
    variants: Iterable[Variant | BadRow], feed: Feed, settings: Settings
) -> Iterator[FeedListing | BadRow]:
    """Each row is either in a listing's product, or given as a `BadRow`."""
    # Without a name, SQLite keeps the database in a temporary file that not even a kill leaves.
    with closing(sqlite3.connect("")) as db:
        db.executescript(_TABLES)
        for variant in variants:
            if isinstance(variant, BadRow):
                yield variant
            else:
                whole = _like_the_row_before(db, variant) if variant.parent else variant
                row = whole.product, not whole.name, not whole.category, pickle.dumps(whole)
                db.execute("INSERT INTO variants VALUES (?, ?, ?, ?)", row)
        yield from _store_products(db, feed)
        db.execute("CREATE INDEX by_listing ON products (site, listing, position)")
        db.execute("CREATE INDEX by_draw ON products (site, draw)")
        (total,) = db.execute("SELECT count(*) FROM products").fetchone()
        for site, count in db.execute("SELECT site, count(*) FROM products GROUP BY site"):
            yield from _site_listings(db, site, count >= _ONE_SHOP_SHARE * total, feed, settings)


def _like_the_row_before(db: sqlite3.Connection, variant: Variant) -> Variant:
    """Fills in a missing site and language from the last row with the same parent, since often
    only a product's first row has them."""

    def earlier(query: str, *values: str) -> str:
        found = db.execute(f"{query} LIMIT 1", (variant.parent, *values)).fetchone()
        return found[0] if found else ""

    site = variant.site or earlier("SELECT site FROM parents WHERE parent = ? ORDER BY rowid DESC")
    # If an earlier row stated no language either, both are in the shop's, beside translations.
    language = variant.language or earlier(
        "SELECT language FROM parents WHERE parent = ? AND site = ? "
        "ORDER BY language != '', rowid DESC",
        site,
    )
    db.execute("REPLACE INTO parents VALUES (?, ?, ?)", (variant.parent, site, language))
    return variant._replace(site=site, language=language)


def _store_products(db: sqlite3.Connection, feed: Feed) -> Iterator[BadRow]:
    """A product's first row with a name and a category describes it, and each row adds photos."""
    order = "product, is_nameless, lacks_category"
    db.execute(f"CREATE INDEX by_product ON variants ({order})")
    rows = db.execute(f"SELECT product, rowid, variant FROM variants ORDER BY {order}")
    for key, same in groupby(rows, itemgetter(0)):
        _, position, stored = next(same)
        main: Variant = pickle.loads(stored)
        photos, count = dict[FeedPhoto, None].fromkeys(main.photos), 1
        for _, _, stored in same:  # noqa: B031 - the first row was taken above
            other: Variant = pickle.loads(stored)
            photos |= dict.fromkeys(other.photos[: max(0, MOST_PHOTOS - len(photos))])
            main, count = _completed(main, other), count + 1
        if not main.name or not photos:
            reason = main.photo_fault if main.name else Drop.NO_NAME
            yield from (BadRow(main.place, reason) for _ in range(count))
            continue
        url = main.link or own_url(feed, f"products/{key[:12]}")
        details = main.brand, main.description, main.price, main.currency
        product = FeedProduct(main.name, list(photos), url, *details, count)
        # Listings are in the order of this hash, so that each part holds a mix of the shop's goods.
        listing = digest(main.language, [name.casefold() for name in main.category])
        stored = pickle.dumps((main.category, main.language, product))
        db.execute(
            "INSERT INTO products VALUES (?, ?, ?, ?, ?)",
            (main.site, listing, position, key, stored),
        )


def _completed(main: Variant, other: Variant) -> Variant:
    """The main row, with the other's values where it has none."""
    values: list[Any] = [own or theirs for own, theirs in zip(main, other, strict=True)]
    return Variant(*values)


def _site_listings(
    db: sqlite3.Connection, site: str, is_the_shop: bool, feed: Feed, settings: Settings
) -> Iterator[FeedListing]:
    sample = db.execute(
        "SELECT product FROM products WHERE site = ? ORDER BY draw LIMIT ?", (site, SAMPLE_PRODUCTS)
    )
    unstated = [row[2] for (stored,) in sample if not (row := pickle.loads(stored))[1]]
    usual = settings.feed.language or language_in(unstated, settings)
    counts = "SELECT listing, count(*) FROM products WHERE site = ? GROUP BY listing"
    for listing, count in db.execute(counts, (site,)):
        stored = db.execute(
            "SELECT product FROM products WHERE site = ? AND listing = ? ORDER BY position",
            (site, listing),
        )
        for number, size in enumerate(balanced(count, settings), 1):
            some = [pickle.loads(row[0]) for row in islice(stored, size)]
            (category, language, first), products = some[0], [row[2] for row in some]
            url = _listing_url(first.url, [*filter(None, [language]), *category], number)
            is_by_category = is_the_shop or not site
            yield FeedListing(url, list(category), language or usual, is_by_category, products)


def balanced(count: int, settings: Settings) -> list[int]:
    """The sizes of a category's listings. They are nearly equal, so that no remainder is too small
    for a group. Only where the limits allow no such cut is a size above `groups.max_images`."""
    limits = settings.groups
    pieces = max(1, min(math.ceil(count / limits.max_images), count // limits.min_images))
    size, larger = divmod(count, pieces)
    return [size + (place < larger) for place in range(pieces)]


def _listing_url(product_url: str, names: list[str], number: int) -> str:
    """A made-up URL on the products' own host, so that the shop's rules and a block of its domain
    apply to the group too. Nothing ever requests it."""
    origin = "/".join(product_url.split("/")[:3])
    path = "/".join(re.sub(r"[\W_]+", "-", name.lower()).strip("-") or "-" for name in names)
    return f"{origin}/imgsum-category/{quote(path)}/{number}"
