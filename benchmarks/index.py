"""What --index reads of a loopback mirror of the evaluation pages, and the bytes that it saves.

python -m benchmarks.index DATA
"""

import re
import struct
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

from benchmarks.page_quality import html_responses, is_held_out, load_lines
from imgsum.filters.urls import site_of
from imgsum.schemas.settings import Settings
from imgsum.sources.archive import read_part
from imgsum.sources.index.sample import choose_pages
from imgsum.sources.index.slices import Index
from tests.support.archives import response
from tests.support.servers import CRAWL
from tests.support.url_index import Capture, Mirror, write_crawl

PAGES_A_LISTING = 200
_GZIP_HEAD = b"\x1f\x8b\x08" + bytes(7)
_RECORD_END = b"\r\n\r\n"


class Page:
    """A labelled page, which is compressed once however many URLs it is filed under."""

    def __init__(self, label: dict[str, Any], body: bytes) -> None:
        self.url, self.english, self.unsure = label["url"], label["english"], label["unsure"]
        self.wanted = label["kind"] == "listing" and self.english
        self._body = body
        self._deflated = zlib.compress(body + _RECORD_END, wbits=-15)

    def capture(self, url: str) -> Capture:
        record = response(url, self._body)
        packer = zlib.compressobj(wbits=-15)
        head = packer.compress(record[: -len(self._body + _RECORD_END)])
        head += packer.flush(zlib.Z_FULL_FLUSH)
        trailer = struct.pack("<II", zlib.crc32(record), len(record))
        member = _GZIP_HEAD + head + self._deflated + trailer
        return Capture(url, member, "eng" if self.english else "deu,eng")


def labelled_pages(data: Path) -> list[Page]:
    pages = []
    for folder in (data / "pages", data / "shops"):
        labels = {label["url"]: label for label in load_lines(folder / "labels.jsonl")}
        pages += [Page(labels[u], body) for u, body, _ in html_responses(folder) if u in labels]
    return pages


def read_by_index(captures: Iterable[Capture], **layout: int) -> tuple[set[str], int, int, int]:
    """The URLs read; the bytes sent in all and of the index; and the bytes of the WARC files."""
    with tempfile.TemporaryDirectory() as folder:
        crawl = write_crawl(Path(folder, "crawl"), captures, **layout)
        with Mirror(crawl) as mirror:
            values = {"commoncrawl_url": mirror.base, "index": True, "rate": 10_000.0}
            settings = Settings.model_validate({"input": values})
            parts = choose_pages(Index([f"commoncrawl:{CRAWL}"], settings, f"{folder}/work")).parts
            urls = {item.url for part in parts for item in read_part(part, settings.input, bool)}
        whole = sum(path.stat().st_size for path in crawl.rglob("*.warc.gz"))
        return urls, sum(mirror.replies("")), sum(mirror.replies(".parquet")), whole


def quality(pages: list[Page]) -> dict[str, tuple[float, float]]:
    """Recall and precision. Pages whose label is unsure are in the mirror, but not scored."""
    read, *_ = read_by_index(page.capture(page.url) for page in pages)
    figures = {}
    for name, sides in (("tuning", [False]), ("held-out", [True]), ("all", [False, True])):
        scored = [page for page in pages if not page.unsure and is_held_out(page.url) in sides]
        found = [page.wanted for page in scored if page.url in read]
        figures[name] = sum(found) / sum(page.wanted for page in scored), sum(found) / len(found)
    return figures


def _copies(pages: list[Page]) -> Iterator[Capture]:
    """Again and again, each time under new names for their sites."""
    for copy in count():
        for page in pages:
            site = site_of(page.url)
            yield page.capture(re.sub(re.escape(site), f"n{copy}-{site}", page.url, count=1))


def _diluted(pages: list[Page]) -> Iterator[Capture]:
    sure = [page for page in pages if not page.unsure]
    yield from (page.capture(page.url) for page in sure)
    more = PAGES_A_LISTING * sum(page.wanted for page in sure) - len(sure)
    yield from islice(_copies([page for page in sure if not page.wanted]), more)


def run(data: Path) -> list[tuple[str, str]]:
    pages = labelled_pages(data)
    lines = [
        (f"Index, {name} sites: listings read; pages read that are listings", f"{r:.0%}; {p:.0%}")
        for name, (r, p) in quality(pages).items()
    ]
    listings = {page.url for page in pages if page.wanted and not page.unsure}
    read, sent, index, whole = read_by_index(_diluted(pages), warcs=4, group_rows=5000)
    by_files, by_index = whole / len(listings), sent / len(listings & read)
    return [
        *lines,
        ("KB a listing, 1 page in 200: whole files", f"{by_files / 1e3:,.0f}"),
        ("KB a listing, 1 page in 200: --index", f"{by_index / 1e3:,.0f}"),
        ("  the index's share of those bytes", f"{index / sent:.1%}"),
        ("  pages read for a listing", f"{len(read) / len(listings & read):.1f}"),
        ("  times fewer bytes", f"{by_files / by_index:.1f}"),
    ]


if __name__ == "__main__":
    for label, figure in run(Path(sys.argv[1])):
        print(f"{label:<72} {figure}")
