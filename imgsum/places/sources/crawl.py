"""The user's own crawl as a search engine, through a full-text index that is built once."""

import logging
import math
import os
import sqlite3
import zlib
from collections import Counter
from collections.abc import Sequence
from functools import partial

from imgsum.filters.urls import site_of, url_key
from imgsum.places.index import open_index
from imgsum.places.kinds import NOUNS
from imgsum.places.records import Place
from imgsum.places.sources.documents import Hit, Page, UnusableError, read_page
from imgsum.places.text import Names, name_key, plain
from imgsum.schemas.crawl import Content, Part, Response
from imgsum.schemas.settings.input import InputSettings
from imgsum.sources.archive import read_part
from imgsum.sources.inputs import find_parts

# Raise this when the tables change, or the text that goes into them.
VERSION = 2
_TITLE_WEIGHT = 10
_HITS_A_SITE = 3
_AMPLE_WORDS = 500

log = logging.getLogger(__name__)


class Crawl:
    def __init__(self, inputs: Sequence[str], cache_dir: str | None = None) -> None:
        parts = find_parts(list(inputs), InputSettings())
        self.db = open_index(
            cache_dir,
            "crawl",
            source=repr(
                sorted(path if "://" in path else os.path.abspath(path) for path in inputs)
            ),
            stamp=repr(sorted({(os.path.basename(part.path), part.stamp) for part in parts})),
            version=VERSION,
            build=partial(_build, parts),
        )

    def close(self) -> None:
        self.db.close()

    def search(self, place: Place, limit: int) -> list[Hit]:
        """Pages that hold one of its names, those with its city and its type's nouns first."""
        named = _any_of(Names(place.names).keys)
        if not named:
            return []
        city = Names([place.city or "", *place.other_city_names]).keys
        # The second clause is true whenever the first is; it only adds to the rank.
        query = f"({named}) AND ({_any_of([*Names(place.names).keys, *NOUNS[place.kind]])})"
        queries = [f"{query} AND ({_any_of(city)})", query] if city else [query]
        found: dict[int, str] = {}
        sites: Counter[str] = Counter()
        for match in queries:
            for number, url, site in self.db.execute(
                "SELECT id, url, site FROM terms JOIN pages ON id = terms.rowid WHERE terms MATCH ?"
                f" ORDER BY bm25(terms, {_TITLE_WEIGHT}, 1) * bulk, url",
                (match,),
            ):
                if len(found) == limit:
                    break
                # As on a search engine, one site cannot fill the results.
                if number not in found and sites[site] < _HITS_A_SITE:
                    found[number] = url
                    sites[site] += 1
        return [Hit(url, partial(self._load, number)) for number, url in found.items()]

    def _load(self, number: int) -> Page:
        query = "SELECT url, title, text FROM pages WHERE id = ?"
        url, title, text = self.db.execute(query, (number,)).fetchone()
        return Page(url, title, zlib.decompress(text).decode())


def _any_of(keys: list[str]) -> str:
    """Keys hold only letters, digits and spaces, so no name can add FTS syntax."""
    return " OR ".join(f'"{key}"' for key in keys)


def _build(parts: list[Part], db: sqlite3.Connection) -> None:
    db.execute(
        "CREATE TABLE pages (id INTEGER PRIMARY KEY, key UNIQUE, url, site, title, text, bulk)"
    )
    db.execute("CREATE VIRTUAL TABLE terms USING fts5(title, text, content='', tokenize=ascii)")
    counts: Counter[str] = Counter()
    for number, part in enumerate(parts, 1):
        log.info("Indexing the crawl (once): part %d of %d", number, len(parts))
        for record in read_part(part, InputSettings(), wanted=lambda r: r.content is Content.PAGE):
            if not isinstance(record, Response):
                counts[record.reason] += 1
            elif record.content is Content.PAGE and record.body is not None:
                counts[_add(db, record.url, record.body, record.headers)] += 1
    left_out = ", ".join(f"{n} {why}" for why, n in counts.most_common() if why != "indexed")
    log.info("Indexed %d pages%s", counts["indexed"], left_out and f"; left out: {left_out}")


def _add(db: sqlite3.Connection, url: str, body: bytes, headers: list[tuple[str, str]]) -> str:
    """What became of the page."""
    try:
        page = read_page(plain(url), body, headers)
    except UnusableError as reason:
        return str(reason)
    row = (url_key(page.url), page.url, site_of(page.url), page.title)
    # BM25 alone favours stubs, and a summary needs something to choose from.
    bulk = math.log(2 + min(len(page.text.split()), _AMPLE_WORDS))
    added = db.execute(
        "INSERT OR IGNORE INTO pages VALUES (NULL, ?, ?, ?, ?, ?, ?)",
        (*row, zlib.compress(page.text.encode(), 1), bulk),
    )
    if not added.rowcount:
        return "repeated URL"
    db.execute(
        "INSERT INTO terms (rowid, title, text) VALUES (?, ?, ?)",
        (added.lastrowid, name_key(page.title), name_key(page.text)),
    )
    return "indexed"
