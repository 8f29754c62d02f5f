"""Rows that repeat one another, through a build and a merge."""

from collections import Counter
from io import BytesIO

import pytest
from PIL import Image

import imgsum
from imgsum.cli.main import main
from tests.support import scripted
from tests.support.crawls import Crawl, drops, notice, photo, rows
from tests.support.pictures import saved

SHOP = "https://alder.example"
BOOTS = [photo("boots", number) for number in range(12)]


def built(crawl):
    imgsum.build(crawl.path, crawl.path.with_suffix(""), scripted.settings(), workers=1)
    return crawl.path.with_suffix("")


@pytest.fixture(scope="module")
def june(tmp_path_factory):
    with Crawl(tmp_path_factory.mktemp("curation") / "june.warc") as crawl:
        crawl.shop(f"{SHOP}/teachers", "boots", BOOTS[:10], title="Boots for Teachers")
        crawl.shop(f"{SHOP}/nurses", "boots", BOOTS[:10], title="Boots for Nurses")
        crawl.shop(f"{SHOP}/hikers", "boots", BOOTS[1:10], title="Boots for Hikers")
        crawl.shop(f"{SHOP}/red", "boots", BOOTS[:5], title="Red Boots")
        hats = [photo("hats", number) for number in range(8)]
        # The scripted back end gives these one embedding, though their pixels differ.
        mugs = [
            saved(Image.open(BytesIO(photo("mugs", n))), exif=notice("mugs#")) for n in range(3)
        ]
        crawl.shop(f"{SHOP}/mugs", "mugs", mugs, alts=["Enamel Mug"] * 3)
        crawl.shop(f"{SHOP}/hats", "hats", hats, alts=[f"Wool Hat ${n}.00" for n in range(20, 28)])
    return built(crawl)


def test_a_build_keeps_one_group_of_a_set_and_its_true_subset(june):
    groups = {row["summary"]: row for row in rows(june, "groups")}
    assert set(groups) == {"boots", "red boots", "hats"}
    assert (len(groups["boots"]["images"]), groups["boots"]["grounded_word"]) == (10, "boots")
    assert Counter(drops(june, "group").values())["duplicate"] == 2
    assert main(["verify", str(june)]) == 0


def test_alt_texts_that_are_cleaned_to_one_caption_are_capped(june):
    captions = Counter(row["caption"] for row in rows(june, "alt_text"))
    assert (captions["wool hat"], captions["enamel mug"]) == (5, 1)
    assert Counter(drops(june, "pair").values())["caption_repeated"] == 3 + 2


def test_a_merge_finds_the_sets_that_its_datasets_share(june, tmp_path):
    with Crawl(tmp_path / "july.warc") as crawl:
        crawl.shop(f"{SHOP}/dancers", "boots", BOOTS, title="Boots for Dancers")
    imgsum.export([june, built(crawl)], tmp_path / "merged", workers=1)
    sizes = {row["summary"]: len(row["images"]) for row in rows(tmp_path / "merged", "groups")}
    assert sizes == {"boots": 12, "red boots": 5, "hats": 8}
    assert list(drops(tmp_path / "merged", "group").values()) == ["duplicate"]
