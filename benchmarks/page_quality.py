"""How well pages are judged, and their products' photos, names and prices found.

    python benchmarks/page_quality.py ../shared [SCAN_OUTPUT] [--set shops|pages] [--misses]

Without the output folder of `imgsum scan`, the pages are read here, with and without the prefilter.
"""

import argparse
import hashlib
import importlib.util
import io
import json
import sys
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stderr
from dataclasses import asdict
from pathlib import Path
from types import ModuleType
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from fastwarc.warc import ArchiveIterator, WarcRecordType

from imgsum.extract.html.page import read_page
from imgsum.filters.urls import site_of
from imgsum.schemas.settings.pages import PageSettings

Row = dict[str, Any]
COLUMNS = ["url", "english", "shopping", "multi_product", "products"]
COLUMNS += ["product_names", "product_prices"]
SETS = ("shops", "pages")


def is_held_out(url: str) -> bool:
    """A third of the sites, whose misses are not looked at while the rules are tuned."""
    return hashlib.sha256(site_of(url).encode()).digest()[0] % 3 == 0


def load_scorer(shared: Path, name: str = "score") -> ModuleType:
    spec = importlib.util.spec_from_file_location(name, shared / "tools" / f"{name}.py")
    assert spec and spec.loader
    scorer = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(scorer)
    return scorer


def load_lines(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def html_responses(folder: Path) -> Iterator[tuple[str, bytes, list[tuple[str, str]]]]:
    for path in sorted(folder.glob("*.warc.gz")):
        with path.open("rb") as stream:
            for record in ArchiveIterator(stream, record_types=WarcRecordType.response):
                http = record.http_headers
                if http.status_code == 200 and record.http_content_type == "text/html":
                    headers = [(name.lower(), value) for name, value in http.astuples()]
                    yield record.headers["WARC-Target-URI"], record.reader.read(), headers


def read_pages(folder: Path, settings: PageSettings) -> dict[str, Row]:
    return {url: asdict(read_page(url, *rest, settings)) for url, *rest in html_responses(folder)}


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
    } | card_figures(rows, labels, scorer)


def card_figures(rows: dict[str, Row], labels: list[Row], scorer: ModuleType) -> Row:
    """The scorer's own figures for names and prices, which it reads from Parquet."""
    columns = ["url", "products", "product_names", "product_prices"]
    table = pa.Table.from_pylist([{name: row[name] for name in columns} for row in rows.values()])
    with tempfile.TemporaryDirectory() as out, redirect_stderr(io.StringIO()):
        Path(out, "pages").mkdir()
        pq.write_table(table, Path(out, "pages", "all.parquet"))
        return scorer.score_cards(Path(out), labels)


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
    if args.scan:
        rows = scorer.rows_by_url(args.scan / "pages", COLUMNS)
    else:
        rows = read_pages(folder, PageSettings())
    misses: list[str] = []
    table = {
        "tuning sites": figures(
            rows, [x for x in labels if not is_held_out(x["url"])], scorer, misses
        ),
        "held-out sites": figures(rows, [x for x in labels if is_held_out(x["url"])], scorer),
        "all": figures(rows, labels, scorer),
    }
    if not args.scan:
        unfiltered = read_pages(folder, PageSettings(prefilter=False))
        table["all, prefilter off"] = figures(unfiltered, labels, scorer)
    print("| Pages |", " | ".join(table["all"]), "|\n" + "|---" * (len(table["all"]) + 1) + "|")
    for name, values in table.items():
        print(f"| {name} |", " | ".join(map(str, values.values())), "|")
    if args.misses:
        print(*misses, sep="\n", file=sys.stderr)


if __name__ == "__main__":
    main()
