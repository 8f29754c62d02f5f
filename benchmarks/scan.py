"""The scan on one core, beside three peers. Each is timed by CPU time after a warm-up pass.

imgsum reads, judges every page, extracts its products, and writes its Parquet. Two peers only read
and parse. datatrove extracts each page's main text, which is other work on the same pages.
imgsum runs before and after each turn of a peer, so that a busy machine slows both alike.
"""

import subprocess
import tempfile
import time
from pathlib import Path
from statistics import mean, median

from imgsum import Settings
from imgsum.engine.garbage import collect_less_often
from imgsum.engine.guard import Watch
from imgsum.models.backends import tagger_backend
from imgsum.schemas.text import ShopText, TextKind
from imgsum.sources.inputs import find_parts
from imgsum.storage.work_tables import SHOP_PAGES
from imgsum.tasks.scan import scan_in_place

ROUNDS = 5

# Each defines `work(path)`, which gives the number of pages that it handled.
SOUP = """
from bs4 import BeautifulSoup
from warcio import ArchiveIterator
def work(path):
    with open(path, "rb") as file:
        responses = (r for r in ArchiveIterator(file) if r.rec_type == "response")
        return sum(BeautifulSoup(r.content_stream().read(), "lxml") is not None for r in responses)
"""
LEXBOR = """
from fastwarc.warc import ArchiveIterator, WarcRecordType
from selectolax.lexbor import LexborHTMLParser
def work(path):
    with open(path, "rb") as file:
        responses = ArchiveIterator(file, record_types=WarcRecordType.response)
        return sum(LexborHTMLParser(r.reader.read()) is not None for r in responses)
"""
DATATROVE = """
import os
from datatrove.pipeline.extractors import Trafilatura
from datatrove.pipeline.readers import WarcReader
def work(path):
    folder, name = os.path.split(path)
    extractor = Trafilatura(favour_precision=True)
    # `extract`, since `run` hides its CPU time in a sandbox process.
    pages = WarcReader(folder, glob_pattern=name).run()
    return len([extractor.extract(page.text) for page in pages])
"""
TIMER = """
import sys, time
warm_up, *paths = sys.argv[1:]
work(warm_up)
start = time.process_time()
print(sum(map(work, paths)) / (time.process_time() - start))
"""


def run(pages: Path, parsers_python: Path, datatrove_python: Path) -> list[tuple[str, str]]:
    archives = sorted(map(str, pages.glob("pages-*.warc.gz")))
    collect_less_often()  # as in the processes that scan
    _, listings = _scan(archives)
    rates, rows = [_scan(archives)[0]], []
    for name, python, code, rounds in [
        ("warcio + BeautifulSoup, parsing", parsers_python, SOUP, ROUNDS),
        ("datatrove, extracting text", datatrove_python, DATATROVE, 1),
        ("FastWARC + Lexbor, parsing", parsers_python, LEXBOR, ROUNDS),
    ]:
        command, turns = [python, "-c", code + TIMER, archives[0], *archives], []
        for _ in range(rounds):
            theirs = float(subprocess.run(command, capture_output=True, check=True).stdout)
            rates.append(_scan(archives)[0])
            turns.append((mean(rates[-2:]) / theirs, theirs))
        ratio, theirs = map(median, zip(*turns, strict=True))
        each = ", ".join(f"{one:.2f}" for one, _ in turns)
        figure = f"{ratio:.2f}× ({theirs:,.0f} pages/s; by turn {each})"
        rows.append((f"Scan beside {name}", figure))
    return [
        ("Scan: imgsum", f"{median(rates):,.0f} pages/s a core"),
        *rows,
        ("The tagger, on titles and product names", f"{_tag(listings):.0f} texts/s a core"),
    ]


def _scan(archives: list[str]) -> tuple[float, list]:
    settings = Settings()
    parts = find_parts(archives, settings.input)
    with tempfile.TemporaryDirectory() as root:
        start = time.process_time()
        units = [scan_in_place(part, root, settings, Watch()) for part in parts]
        seconds = time.process_time() - start
        shops = [page for unit in units for page in unit.rows(root, SHOP_PAGES)]
    rate = sum(unit.counts["found/page"] for unit in units) / seconds
    return rate, [page for page in shops if page.drop_reason is None and page.title]


def _tag(listings: list) -> float:
    texts = [ShopText(page.title, TextKind.TITLE, page.evidence) for page in listings]
    texts += [
        ShopText(name, TextKind.NAME, page.evidence)
        for page in listings
        for name in filter(None, page.product_names)
    ]
    tagger = tagger_backend(Settings()).open()
    tagger.tag(texts[:4])
    start = time.process_time()
    tagger.tag(texts[4:])
    return len(texts[4:]) / (time.process_time() - start)
