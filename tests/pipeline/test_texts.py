"""Summaries and captions through a real build, with the tagger alone."""

import json

import pytest

import imgsum
from tests.support import scripted
from tests.support.crawls import Crawl, by_url, drops, listing, photo, rows

SHOP = "https://pike.example"
SUFFIX = "Handmade Leather Boots"


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("texts")
    alts = ["Harvest Hats", "Caf\ufffd Hats", "Shit Hot Hats", *["Grey Wool Hats"] * 3]
    with Crawl(folder / "crawl/a.warc.gz") as crawl:
        crawl.shop(f"{SHOP}/hats", "hats", title=f"Hats | {SUFFIX}", alts=alts)
        crawl.shop(f"{SHOP}/sale", "belts", title="Sale | Free Shipping")
        crawl.shop(f"{SHOP}/bags", "bags", title=f"Caf\ufffd Bags | {SUFFIX}")
        crawl.shop(f"{SHOP}/socks", "socks", title=f"Fucking Socks | {SUFFIX}")
        urls = [f"{SHOP}/mugs/{n}.jpg" for n in range(6)]
        markup = listing("mugs", urls, title=f"Mugs | {SUFFIX}", alts=[""] * 6)
        crawl.page(f"{SHOP}/mugs", markup.replace("<h2>Red", "<h2>R\ufffdd"))
        for url in urls:
            crawl.response(url, photo("mugs", url))
    settings = scripted.settings(language={"backend": "local"})
    imgsum.build(folder / "crawl", folder / "out", settings, workers=1)
    return folder / "out"


def test_a_sites_suffix_goes_and_empty_damaged_or_profane_titles_give_no_group(out):
    assert {url: row["summary"] for url, row in by_url(out, "groups").items()} == {
        f"{SHOP}/hats": "hats",
        f"{SHOP}/mugs": "mugs",
    }
    assert drops(out, "page") == {
        f"{SHOP}/sale": "no_summary",
        f"{SHOP}/bags": "text_damaged",
        f"{SHOP}/socks": "profane",
    }


def test_damaged_and_profane_alt_texts_are_dropped(out):
    lost = drops(out, "pair")
    assert [lost[f"{SHOP}/hats/{n}.jpg"] for n in (1, 2)] == ["text_damaged", "profane"]
    assert [row["caption"] for row in rows(out, "alt_text")].count("grey wool hats") == 3


def test_a_damaged_name_is_null_everywhere(out):
    group = by_url(out, "groups")[f"{SHOP}/mugs"]
    assert (group["product_names"][0], group["captions"][0]) == (None, None)
    assert group["captions"][1] == group["product_names"][1].lower()
    assert by_url(out, "pages")[f"{SHOP}/mugs"]["product_names"][0] is None


def test_the_tagger_works_alone_and_says_how_sure_it_is(out):
    assert json.loads((out / "manifest.json").read_text())["models"].keys() == {"tagger", "vision"}
    assert not list(out.glob("work/cache/language-*/*"))
    page = by_url(out, "pages")[f"{SHOP}/hats"]
    assert page["goods"] == ["hats"]
    sure = [group["summary_confidence"] for group in rows(out, "groups")]
    sure += [pair["caption_confidence"] for pair in rows(out, "alt_text")]
    assert all(imgsum.Settings().summary.min_confidence <= value <= 1 for value in sure)
