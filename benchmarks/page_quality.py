"""How well pages are judged, their products' photos, names and prices found, and galleries read.

    python benchmarks/page_quality.py ../shared [SCAN_OUTPUT] [--set shops|pages|corpus] [--misses]

Without the output folder of `imgsum scan`, the pages are read here, with and without the prefilter.
Corpus is read in all languages, and a scan of it needs `--languages all`.
"""

import argparse
import hashlib
import importlib.util
import io
import json
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stderr
from dataclasses import asdict
from pathlib import Path
from types import ModuleType
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from imgsum.extract.html.page import read_page
from imgsum.filters.urls import site_of, url_key
from imgsum.schemas.crawl import Content, Response
from imgsum.schemas.languages import ALL, ENGLISH
from imgsum.schemas.settings import Settings
from imgsum.schemas.settings.pages import PageSettings
from imgsum.sources.archive import read_part
from imgsum.sources.inputs import find_parts

Row = dict[str, Any]
COLUMNS = ["url", "english", "shopping", "multi_product", "products"]
COLUMNS += ["product_names", "product_prices", "language", "name", "gallery"]
SETS = ("shops", "pages", "corpus")


def is_held_out(url: str) -> bool:
    """A third of the sites, whose misses are not looked at while the rules are tuned."""
    return hashlib.sha256(site_of(url).encode()).digest()[0] % 3 == 0


def is_set_aside(site: str) -> bool:
    """A fifth of the sites of Corpus, whose pages are not looked at while the rules are tuned."""
    return int(hashlib.sha256(site.encode()).hexdigest(), 16) % 5 == 0


def load_scorer(shared: Path, name: str = "score") -> ModuleType:
    spec = importlib.util.spec_from_file_location(name, shared / "tools" / f"{name}.py")
    assert spec and spec.loader
    scorer = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(scorer)
    return scorer


def load_lines(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def html_responses(folder: Path) -> Iterator[tuple[str, bytes, list[tuple[str, str]]]]:
    limits = Settings().input
    for part in find_parts(sorted(map(str, folder.glob("*.warc.*"))), limits):
        for record in read_part(part, limits, lambda record: record.content is Content.PAGE):
            if isinstance(record, Response) and record.content is Content.PAGE and record.body:
                yield record.url, record.body, record.headers


def read_pages(
    folder: Path, settings: PageSettings, languages: Sequence[str] = (ENGLISH,)
) -> dict[str, Row]:
    return {
        url: asdict(read_page(url, body, headers, settings, languages))
        for url, body, headers in html_responses(folder)
    }


def figures(
    rows: dict[str, Row], labels: list[Row], scorer: ModuleType, misses: list[str] | None = None
) -> Row:
    """The scorer's listing and photo figures, and how many product pages count as shopping."""
    misses = [] if misses is None else misses
    right, found, precisions, recalls, shops = [], [], [], [], []
    for label in (label for label in labels if not label["unsure"]):
        row = rows.get(label["url"], {})
        said = bool(row.get("english") and row.get("shopping") and row.get("multi_product"))
        wanted = label["kind"] == "listing" and label["english"]
        if label["kind"] == "product":
            shops.append(bool(row.get("shopping")))
        if said:
            right.append(wanted)
        has_group = wanted and len(label["products"]) >= scorer.MIN_GROUP
        if has_group:
            found.append(said)
        if said != wanted and (said or has_group):
            misses.append(f"{'listing missed' if wanted else 'not a listing'}: {label['url']}")
        if has_group and said:
            precision, recall = scorer.photo_scores(row["products"] or [], label["products"])
            precisions.append(precision)
            recalls.append(recall)
            if min(precision, recall) < 1:
                misses.append(f"photos {precision:.2f}, {recall:.2f}: {label['url']}")
    return {
        "listings": len(found),
        "listing_precision": scorer.mean(right),
        "listing_recall": scorer.mean(found),
        "photo_precision": scorer.mean(precisions),
        "photo_recall": scorer.mean(recalls),
        "product_pages_shopping": scorer.mean(shops),
        **gallery_figures(rows, labels, scorer),
    } | card_figures(rows, labels, scorer)


def gallery_figures(rows: dict[str, Row], labels: list[Row], scorer: ModuleType) -> Row:
    """Which pages get a gallery. A page's `files` include its logos and related products, so
    `two_views_in_crawl` cannot reach 1."""
    found, right, two_views = [], [], []
    for label in (label for label in labels if not label["unsure"]):
        gallery = rows.get(label["url"], {}).get("gallery") or []
        if gallery:
            right.append(label["kind"] == "product")
        if label["kind"] == "product":
            found.append(bool(gallery))
            if len(files := set(map(url_key, label.get("files") or ()))) > 1:
                in_crawl = [urls for urls in gallery if not files.isdisjoint(map(url_key, urls))]
                two_views.append(len(in_crawl) > 1)
    return {
        "product_pages": len(found),
        "product_recall": scorer.mean(found),
        "product_precision": scorer.mean(right),
        "pages_with_files": len(two_views),
        "two_views_in_crawl": scorer.mean(two_views),
    }


def card_figures(rows: dict[str, Row], labels: list[Row], scorer: ModuleType) -> Row:
    """The scorer's own figures for names and prices."""
    return _scored(scorer.score_cards, rows, labels, [])


def corpus_figures(
    rows: dict[str, Row], labels: list[Row], scorer: ModuleType, misses: list[str] | None = None
) -> Row:
    """The scorer's figures for Corpus. The recall of listings is a mean over sites."""
    found = _scored(scorer.score_corpus, rows, labels, [] if misses is None else misses)
    listings = (x for x in labels if x["kind"] == "listing" and not x["unsure"])
    sites = {label["site"] for label in listings if label["cards"] >= scorer.MIN_GROUP}
    return {"sites": len(sites)} | found | gallery_figures(rows, labels, scorer)


def _scored(
    score: Callable[[Path, list[Row]], Row],
    rows: dict[str, Row],
    labels: list[Row],
    misses: list[str],
) -> Row:
    """Runs one of the scorer's functions, which read Parquet and print their misses."""
    table = pa.Table.from_pylist([{name: row[name] for name in COLUMNS} for row in rows.values()])
    with tempfile.TemporaryDirectory() as out, redirect_stderr(io.StringIO()) as printed:
        Path(out, "pages").mkdir()
        pq.write_table(table, Path(out, "pages", "all.parquet"))
        found = score(Path(out), labels)
    misses += printed.getvalue().splitlines()
    return found


def corpus_subsets(labels: list[Row]) -> dict[str, list[Row]]:
    subsets = {
        "tuning sites": [x for x in labels if not is_set_aside(x["site"])],
        "set-aside sites": [x for x in labels if is_set_aside(x["site"])],
        "all": labels,
        "other than English": [x for x in labels if x["language"] != ENGLISH],
    }
    for language in sorted({label["language"] for label in labels}):
        subsets[language] = [x for x in labels if x["language"] == language]
    return subsets


def subsets_of(labels: list[Row]) -> dict[str, list[Row]]:
    return {
        "tuning sites": [x for x in labels if not is_held_out(x["url"])],
        "held-out sites": [x for x in labels if is_held_out(x["url"])],
        "all": labels,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shared", type=Path, help="the folder that holds data/ and tools/")
    parser.add_argument("scan", type=Path, nargs="?", help="the output of `imgsum scan`")
    parser.add_argument("--misses", action="store_true", help="list the misses on tuning sites")
    parser.add_argument("--set", choices=SETS, default=SETS[0], help="the labelled pages")
    args = parser.parse_args()
    folder = args.shared / "data" / args.set
    if not folder.is_dir():
        parser.error(f"{folder} is not a folder")
    scorer, labels = load_scorer(args.shared), load_lines(folder / "labels.jsonl")
    if args.set == "corpus":
        measure, subsets, languages = corpus_figures, corpus_subsets(labels), [ALL]
    else:
        measure, subsets, languages = figures, subsets_of(labels), [ENGLISH]
    if args.scan:
        rows = scorer.rows_by_url(args.scan / "pages", COLUMNS)
    else:
        rows = read_pages(folder, PageSettings(), languages)
    misses: list[str] = []
    table = {
        name: measure(rows, subset, scorer, misses if name == "tuning sites" else None)
        for name, subset in subsets.items()
    }
    if not args.scan:
        unfiltered = read_pages(folder, PageSettings(prefilter=False), languages)
        table["all, prefilter off"] = measure(unfiltered, labels, scorer)
    print("| Pages |", " | ".join(table["all"]), "|\n" + "|---" * (len(table["all"]) + 1) + "|")
    for name, values in table.items():
        print(f"| {name} |", " | ".join(map(str, values.values())), "|")
    if args.misses:
        print(*misses, sep="\n", file=sys.stderr)


if __name__ == "__main__":
    main()
