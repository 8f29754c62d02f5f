"""The figures of docs/pages.md, on the evaluation data."""

import pytest

from benchmarks.page_quality import figures, html_responses, load_lines, load_scorer, read_pages
from imgsum.extract.page import read_page
from imgsum.schemas.drops import Drop
from imgsum.schemas.settings.pages import PageSettings

FLOORS = {
    "listing_precision": 0.97,
    "listing_recall": 1.0,
    "photo_precision": 0.995,
    "photo_recall": 0.99,
    "product_pages_shopping": 0.97,
}
CATALOG_DROPS = {
    "single product": Drop.NOT_MULTI_PRODUCT,
    "article": Drop.NOT_SHOPPING,
    "German": Drop.NOT_ENGLISH,
    "noai header": Drop.OPTED_OUT,
    "noai meta tag": Drop.OPTED_OUT,
    "TDM reservation": Drop.OPTED_OUT,
}


@pytest.fixture(scope="module")
def rows(shared):
    return read_pages(shared / "data/pages", PageSettings())


@pytest.fixture(scope="module")
def labels(shared):
    return load_lines(shared / "data/pages/labels.jsonl")


def test_the_figures_on_real_pages_hold(shared, rows, labels):
    found = figures(rows, labels, load_scorer(shared))
    assert {name: found[name] for name, floor in FLOORS.items() if found[name] < floor} == {}


def test_no_real_page_is_refused(rows):
    refusals = (Drop.PAGE_TOO_COMPLEX, Drop.PAGE_UNREADABLE)
    assert [url for url, row in rows.items() if row["drop_reason"] in refusals] == []


def test_most_real_pages_are_never_parsed(rows):
    assert sum(not row["scores"] for row in rows.values()) > 0.6 * len(rows)


def test_every_catalog_case(shared):
    folder = shared / "data/catalog"
    pages = {url: read_page(url, *rest, PageSettings()) for url, *rest in html_responses(folder)}
    for expected in load_lines(folder / "expected.jsonl"):
        page = pages[expected["url"]]
        assert page.drop_reason is CATALOG_DROPS.get(expected["case"]), expected["url"]
        wanted = expected["image_urls"] or []
        assert [url for urls in page.products for url in urls if url in wanted] == wanted
