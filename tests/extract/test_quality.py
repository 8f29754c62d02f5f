"""Regression floors for listings, photos, names and prices, on the evaluation data."""

import pytest

from benchmarks.page_quality import (
    corpus_figures,
    corpus_subsets,
    figures,
    html_responses,
    load_lines,
    load_scorer,
    read_pages,
)
from imgsum.extract.html.page import read_page
from imgsum.schemas.drops import Drop
from imgsum.schemas.settings.pages import PageSettings

FLOORS = {
    "shops": {
        "listing_precision": 1.0,
        "listing_recall": 0.99,
        "photo_precision": 1.0,
        "photo_recall": 1.0,
        "product_pages_shopping": 1.0,
        "names_right": 0.998,
        "prices_right": 1.0,
    },
    "pages": {
        "listing_precision": 0.985,
        "listing_recall": 1.0,
        "photo_precision": 0.985,
        "photo_recall": 0.995,
        "product_pages_shopping": 0.98,
        "product_recall": 0.97,
        "product_precision": 0.93,
    },
}
CORPUS_FLOORS = {
    "listing_recall": 0.974,
    "listing_precision": 0.997,
    "language_right": 0.997,
    "product_recall": 0.96,
    "product_precision": 0.995,
    "product_name_right": 0.97,
    "main_photo_found": 0.95,
    "two_views_in_crawl": 0.36,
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
    return {name: read_pages(shared / "data" / name, PageSettings()) for name in FLOORS}


@pytest.mark.parametrize("name", FLOORS)
def test_the_figures_hold(shared, rows, name):
    labels = load_lines(shared / "data" / name / "labels.jsonl")
    found = figures(rows[name], labels, load_scorer(shared))
    assert {key: found[key] for key, floor in FLOORS[name].items() if found[key] < floor} == {}


def test_the_figures_hold_in_all_languages(shared):
    folder = shared / "data/corpus"
    # The set-aside sites stay out of the floor, so that nobody tunes on them to mend it.
    labels = corpus_subsets(load_lines(folder / "labels.jsonl"))["tuning sites"]
    found = corpus_figures(read_pages(folder, PageSettings(), ["all"]), labels, load_scorer(shared))
    assert {key: found[key] for key, floor in CORPUS_FLOORS.items() if found[key] < floor} == {}


def test_every_usable_alt_text_is_found_with_its_photo(shared, rows):
    scorer = load_scorer(shared)
    for caption in load_lines(shared / "data/shops/captions.jsonl"):
        if caption["usable"] and not caption["unsure"]:
            found = {
                (scorer.same_form(url), scorer.words(image["alt"]))
                for image in rows["shops"][caption["page_url"]]["alt_images"]
                for url in image["urls"]
            }
            alt = scorer.words(caption["alt"])
            assert any((scorer.same_form(url), alt) in found for url in caption["urls"]), alt


@pytest.mark.parametrize("name", FLOORS)
def test_no_real_page_is_refused(rows, name):
    refusals = (Drop.PAGE_TOO_COMPLEX, Drop.PAGE_UNREADABLE)
    assert [url for url, row in rows[name].items() if row["drop_reason"] in refusals] == []


def test_most_pages_of_the_web_are_never_parsed(rows):
    assert sum(not row["scores"] for row in rows["pages"].values()) > 0.65 * len(rows["pages"])


def test_every_catalog_case(shared):
    folder = shared / "data/catalog"
    pages = {url: read_page(url, *rest, PageSettings()) for url, *rest in html_responses(folder)}
    for expected in load_lines(folder / "expected.jsonl"):
        page = pages[expected["url"]]
        assert page.drop_reason is CATALOG_DROPS.get(expected["case"]), expected["url"]
        wanted = expected["image_urls"] or []
        assert [url for urls in page.products for url in urls if url in wanted] == wanted
