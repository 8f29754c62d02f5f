"""The rows that each recipe keeps, and how many product pages become a row."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow.parquet as pq

import imgsum
from benchmarks.page_quality import is_set_aside, load_lines
from imgsum.report.full_recipe import full_recipe_sentence
from imgsum.schemas.drops import Kind
from imgsum.schemas.shards import TABLES

LANGUAGES = {"shops": ["en"], "corpus": ["all"]}


def run(data: Path, work: Path) -> Iterator[tuple[str, str]]:
    for name, languages in LANGUAGES.items():
        archives = sorted((data / name).glob("*.warc.*"))
        # The second build reuses the first one's scan and annotations, and stays to be looked at.
        out = work / f"recipes-{name}"
        for recipe in ("paper", "full"):
            manifest = imgsum.build(archives, out, {"recipe": recipe, "languages": languages})
            pages = manifest.counts[Kind.PAGE].found
            kept = {t: manifest.counts[k].kept for k, t in TABLES.items() if k in manifest.counts}
            rates = (f"{table} {1000 * n / pages:.0f} ({n})" for table, n in kept.items())
            yield f"Rows for 1,000 pages of {name}, {recipe}", ", ".join(rates)
            if sentence := full_recipe_sentence(manifest):
                yield "Its estimate", sentence
        if name == "corpus":
            yield from _products_made(data, out)


def _products_made(data: Path, out: Path) -> Iterator[tuple[str, str]]:
    urls = set(pq.read_table(out / "products", columns=["url"])["url"].to_pylist())
    labels = load_lines(data / "corpus/labels.jsonl")
    pages = [
        p
        for p in labels
        if p["kind"] == "product" and not p["unsure"] and len(p.get("files", ())) > 1
    ]
    for sites, is_aside in (("tuning sites", False), ("sites set aside", True)):
        made = [page["url"] in urls for page in pages if is_set_aside(page["site"]) == is_aside]
        yield (
            f"Product pages with two photos that give a row, {sites}",
            f"{sum(made)} of {len(made)}",
        )
