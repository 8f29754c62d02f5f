"""Regression floors for summaries and captions. Run with -s to print the figures."""

import hashlib
import json
import re
import runpy

import pytest
from bs4 import UnicodeDammit
from imgsum.filters.text.captions import clean_caption
from imgsum.filters.text.summary import summarize
from selectolax.lexbor import LexborHTMLParser
from warcio import ArchiveIterator

from imgsum.extract.html.evidence import page_evidence
from imgsum.extract.html.structured import Scripts
from imgsum.filters.urls import site_of
from imgsum.schemas.drops import Drop
from imgsum.schemas.settings.text import AltTextSettings, SummarySettings


def read_labels(path):
    return {row["url"]: row for row in map(json.loads, path.read_text("utf-8").splitlines())}


def read_trees(archives, urls):
    trees = {}
    for archive in archives:
        with archive.open("rb") as file:
            for record in ArchiveIterator(file):
                url = record.rec_headers["WARC-Target-URI"]
                if record.rec_type == "response" and url in urls:
                    markup = UnicodeDammit(record.content_stream().read(), is_html=True)
                    trees[url] = LexborHTMLParser(markup.unicode_markup)
    return trees


def facts_by_title(labels, language):
    titles = [label["title"] for label in labels]
    return dict(zip(titles, language.annotate(titles), strict=True))


def summaries(labels, trees, facts, method="evidence"):
    settings = SummarySettings(method=method)
    return [
        summarize(
            title, page_evidence(trees[url], Scripts(trees[url]), url), facts[title], settings
        )
        for title, url in ((label["title"], label["url"]) for label in labels)
    ]


def is_held_out(url):
    return hashlib.sha256(site_of(url).encode()).digest()[0] % 3 == 0


@pytest.fixture(scope="module")
def words(shared):
    return runpy.run_path(str(shared / "tools" / "score.py"))["words"]


@pytest.fixture(scope="module")
def catalog(shared):
    labels = read_labels(shared / "data/catalog/expected.jsonl")
    return labels, read_trees(sorted(shared.glob("data/catalog/*.warc.gz")), labels)


def test_real_listings(shared, language, words):
    labels = {
        url: label
        for url, label in read_labels(shared / "data/pages/labels.jsonl").items()
        if label["kind"] == "listing" and label["english"] and not label["unsure"]
    }
    trees = read_trees(sorted(shared.glob("data/pages/pages-*.warc.gz")), labels)
    facts = facts_by_title(labels.values(), language)
    figures = {}
    for method in ("evidence", "literal"):
        for held_out in (False, True):
            part = [label for url, label in labels.items() if is_held_out(url) == held_out]
            exact = leaks = 0
            for label, cleaned in zip(part, summaries(part, trees, facts, method), strict=True):
                summary, right = words(cleaned.text), [words(s) for s in label["summaries"]] or [""]
                names = [f" {words(name)} " for name in label["names"]]
                names = [name for name in names if not any(name in f" {r} " for r in right)]
                exact += summary in right
                leaks += any(name in f" {summary} " for name in names)
            figures[method, held_out] = exact, leaks, len(part)
    print("(method, held out): exact, leaks, listings", figures)
    for held_out, least_exact, most_leaks in ((False, 51, 1), (True, 12, 0)):
        exact, leaks, _ = figures["evidence", held_out]
        assert exact >= least_exact
        assert leaks <= most_leaks


def test_catalog_titles(catalog, language, words):
    labels, trees = catalog
    drops = {"profane title": Drop.PROFANE, "title names no goods": Drop.NO_SUMMARY}
    scored = [label for label in labels.values() if label["summary"] or label["case"] in drops]
    facts = facts_by_title(scored, language)
    found = [(words(c.text), c.drop) for c in summaries(scored, trees, facts)]
    assert found == [(words(label["summary"]), drops.get(label["case"])) for label in scored]


def test_catalog_captions(catalog, language):
    _, trees = catalog
    pages = {image.attrs.get("alt"): url for url in trees for image in trees[url].css("main img")}
    alts = sorted(filter(None, pages))[::10]
    cleaned = [
        clean_caption(
            alt,
            page_evidence(trees[pages[alt]], Scripts(trees[pages[alt]]), pages[alt]),
            facts,
            AltTextSettings(),
            SummarySettings(),
        )
        for alt, facts in zip(alts, language.annotate(alts), strict=True)
    ]
    captions = [caption.text for caption in cleaned if caption.text]
    branded = re.compile("amazon|solimo|movian|rivet|pinzon", re.IGNORECASE)
    assert len(captions) >= 0.95 * len(alts)
    assert sum(map(bool, map(branded.search, alts))) > 0.3 * len(alts)
    assert sum(map(bool, map(branded.search, captions))) <= 0.025 * len(captions)
