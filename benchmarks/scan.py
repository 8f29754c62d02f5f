"""The scan on one core, beside its peers.

Every side is timed alike. It runs in a fresh process on a small crawl and on a large one, and its
rate is the further pages for each further second of CPU time, children included. So no side pays
for its start. The sides take turns, and each ratio is the median over the turns.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.command import ROOT, children_cpu_seconds
from benchmarks.page_quality import load_lines
from imgsum.schemas.crawl import Content, Response
from imgsum.schemas.settings.input import InputSettings
from imgsum.sources.archive import read_part
from imgsum.sources.inputs import find_parts

TURNS = 3
OTHERS_FOR_EACH_SHOP_PAGE = 49
# Enough for the large crawl to hold every shop page, so that the tagger meets new titles.
GENERAL_ROUNDS = 15

# Each program is given a crawl and an empty folder.
SCAN = """
import sys
from imgsum.engine.garbage import collect_less_often, keep_freed_memory
from imgsum.engine.guard import Watch
from imgsum.schemas.settings import Settings
from imgsum.sources.inputs import find_parts
from imgsum.tasks.scan import scan_in_place
collect_less_often()  # as in the processes that scan
keep_freed_memory()
for part in find_parts([sys.argv[1]], Settings().input):
    scan_in_place(part, sys.argv[2], Settings(), Watch())
"""
FASTWARC = """
import sys
from fastwarc.warc import ArchiveIterator, WarcRecordType
for record in ArchiveIterator(open(sys.argv[1], "rb"), record_types=WarcRecordType.response):
    body = record.reader.read()
"""
LEXBOR = f"from selectolax.lexbor import LexborHTMLParser{FASTWARC}    LexborHTMLParser(body)"
SOUP = """
import sys
from bs4 import BeautifulSoup
from warcio import ArchiveIterator
for record in ArchiveIterator(open(sys.argv[1], "rb")):
    BeautifulSoup(record.content_stream().read(), "lxml")
"""
DATATROVE = """
import os, sys
from datatrove.pipeline.extractors import Trafilatura
from datatrove.pipeline.readers import WarcReader
folder, name = os.path.split(sys.argv[1])
extractor = Trafilatura(favour_precision=True)
for page in WarcReader(folder, glob_pattern=name).run():
    extractor.extract(page.text)  # `run` would hide its CPU time in a sandbox process
"""

Side = Callable[[Path, str], list[str | Path]]
"""The command that reads a crawl, given an empty folder."""


class Pages(NamedTuple):
    """The labelled pages, each as the gzip member that holds it."""

    shops: list[bytes]
    others: list[bytes]

    @property
    def every(self) -> list[bytes]:
        return self.shops + self.others


def general(folder: Path) -> Iterator[tuple[str, str]]:
    """The whole command on a crawl in which 1 page in 50 is a shop's."""
    pages = _labelled(folder)
    shops, crawl = cycle(pages.shops), []
    for number, other in enumerate(pages.others * GENERAL_ROUNDS, 1):
        crawl += [other] if number % OTHERS_FOR_EACH_SHOP_PAGE else [other, next(shops)]
    small = crawl[: len(crawl) // GENERAL_ROUNDS]
    label = "imgsum scan of a general crawl, beside FastWARC reading"
    yield label, _compare(_whole_command, _program(FASTWARC), small, crawl)


def shops(folder: Path) -> Iterator[tuple[str, str]]:
    """The scanning process alone: it reads, judges, extracts products and writes its Parquet."""
    pages = _labelled(folder)
    # No page comes twice, since the scan caches what it has read of class names and URLs.
    for name, crawl in ("all of Pages", pages.every), ("the shop pages", pages.shops):
        figure = _compare(_program(SCAN), _program(LEXBOR), crawl[::10], crawl, turns=5)
        yield f"Scan of {name}, beside FastWARC + Lexbor parsing", figure


def slow_peers(folder: Path, soup: Path, datatrove: Path) -> Iterator[tuple[str, str]]:
    """`soup` and `datatrove` are the peers' Pythons."""
    crawl = _labelled(folder).every
    for name, peer in (
        ("warcio + BeautifulSoup parsing", _program(SOUP, soup)),
        ("datatrove extracting text", _program(DATATROVE, datatrove)),
    ):
        figure = _compare(_program(SCAN), peer, crawl[::10], crawl, turns=1)
        yield f"Scan of all of Pages, beside {name}", figure


def _labelled(folder: Path) -> Pages:
    is_shop = {label["url"]: label["shopping"] for label in load_lines(folder / "labels.jsonl")}
    pages, settings = Pages([], []), InputSettings()
    for part in find_parts(sorted(map(str, folder.glob("pages-*.warc.gz"))), settings):
        data = Path(part.path).read_bytes()
        records = [r for r in read_part(part, settings, lambda _: False) if isinstance(r, Response)]
        spans = pairwise([*(record.offset for record in records), len(data)])
        for record, (start, end) in zip(records, spans, strict=True):
            if record.content is Content.PAGE:
                (pages.shops if is_shop[record.url] else pages.others).append(data[start:end])
    return pages


def _whole_command(crawl: Path, out: str) -> list[str | Path]:
    return [sys.executable, "-m", "imgsum", "scan", crawl, "--out", out, "--workers", "1"]


def _program(code: str, python: str | Path = sys.executable) -> Side:
    return lambda crawl, out: [python, "-c", code, crawl, out]


def _compare(
    ours: Side, theirs: Side, small: Sequence[bytes], large: Sequence[bytes], turns: int = TURNS
) -> str:
    with tempfile.TemporaryDirectory() as folder:
        crawls = Path(folder, "small.warc.gz"), Path(folder, "large.warc.gz")
        for path, members in zip(crawls, (small, large), strict=True):
            with path.open("wb") as file:
                file.writelines(members)

        def rate(side: Side) -> float:
            few, many = (_cpu_seconds(side, crawl) for crawl in crawls)
            return (len(large) - len(small)) / (many - few)

        for side in ours, theirs:  # A first run may compile modules or download a model.
            _cpu_seconds(side, crawls[0])
        rates = [(rate(ours), rate(theirs)) for _ in range(turns)]
    ratios = [our / their for our, their in rates]
    our, their = map(median, zip(*rates, strict=True))
    each = ", ".join(f"{ratio:.2f}" for ratio in ratios)
    return f"{median(ratios):.2f}× ({our:,.0f} and {their:,.0f} pages/s; by turn {each})"


def _cpu_seconds(side: Side, crawl: Path) -> float:
    with tempfile.TemporaryDirectory() as out:
        before = children_cpu_seconds()
        subprocess.run(side(crawl, out), cwd=ROOT, capture_output=True, check=True)
        return children_cpu_seconds() - before
