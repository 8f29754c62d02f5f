"""The quality figures of docs/, through the real command and models. They fail if these drop."""

import json
import subprocess
import sys

import pytest

import imgsum
from benchmarks import shop_quality
from imgsum.cli.main import main
from tests.support.crawls import rows


def score(shared, kind, out, answers):
    command = [sys.executable, shared / "tools/score.py", kind, out, shared / "data" / answers]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def below(figures, floors):
    return {name: figures[name] for name, floor in floors.items() if figures[name] < floor}


@pytest.mark.catalog
def test_catalog_groups(shared, catalog_build):
    figures = score(shared, "groups", catalog_build, "catalog/expected.jsonl")
    floors = {
        "good_kept": 0.98,
        "ungrounded_dropped": 0.95,
        "rule_cases_right": 1.0,
        "image_lists_right": 1.0,
        "summary_exact": 0.98,
    }
    assert not below(figures, floors)


@pytest.mark.catalog
def test_catalog_pairs(catalog_build):
    captions = [pair["caption"] for pair in rows(catalog_build, "alt_text")]

    def share(*names):
        return sum(any(name in caption for name in names) for caption in captions) / len(captions)

    assert len(captions) >= 700
    assert share("amazon") < 0.01
    assert share("solimo", "movian", "rivet", "pinzon") < 0.03


@pytest.mark.catalog
def test_real_pages(shared, tmp_path):
    imgsum.build(shared / "data/pages", tmp_path, {"alt_text": {"enabled": False}})
    pages = score(shared, "pages", tmp_path, "pages/labels.jsonl")
    floors = {
        "listing_precision": 0.95,
        "listing_recall": 0.95,
        "photo_precision": 0.97,
        "photo_recall": 0.97,
        # These labels differ from the tagger's on holidays, which they count as names, and sizes.
        "summary_exact": 0.83,
    }
    assert not below(pages, floors)
    assert pages["name_leak"] <= 0.05
    groups = score(shared, "groups", tmp_path, "pages/expected.jsonl")
    assert not below(groups, {"good_kept": 0.92, "ungrounded_dropped": 0.92})


@pytest.mark.catalog
def test_real_shops(shared, tmp_path):
    imgsum.build(shared / "data/shops", tmp_path, {"images": {"convert": True}})
    floors = {
        # By the labels that the tagger learns from, three of the 27 titles name no goods, and a
        # fourth may lose a word that these require.
        "group_recall": 0.80,
        "group_precision": 0.91,
        "photos_kept": 0.97,
        # A fifth of the labelled alt texts come to one caption, which is capped.
        "pair_recall": 0.64,
        "pair_precision": 0.88,
        "listing_recall": 0.98,
        "listing_precision": 0.98,
        "summary_exact": 0.94,
        "photo_precision": 0.99,
        "photo_recall": 0.99,
        "names_right": 0.99,
        "prices_right": 0.99,
    }
    assert not below(shop_quality.figures(shared, tmp_path), floors)
    assert "unsafe" not in {row["reason"] for row in rows(tmp_path, "audit")}


@pytest.mark.catalog
def test_a_real_crawl_is_built_to_its_end(shared, tmp_path):
    inputs = sorted((shared / "data/corpus").glob("*.warc.*"))
    imgsum.build(inputs, tmp_path, {"recipe": "full"})
    assert main(["verify", str(tmp_path)]) == 0
    assert not {"rule_failed", "page_unreadable"} & {r["reason"] for r in rows(tmp_path, "audit")}
    kept = {table: len(rows(tmp_path, table)) for table in ("groups", "alt_text", "products")}
    assert not below(kept, {"groups": 12, "alt_text": 120, "products": 20})


@pytest.mark.catalog
def test_real_texts_in_every_language_meet_the_rules(shared, tmp_path):
    """With captions, texts are cleaned whether or not the crawl holds their photos."""
    settings = {"languages": ["all"], "output": {"captions": True}}
    settings["pages"] = {"max_products": 4, "max_alt_images": 4}
    imgsum.scan(shared / "data/corpus/pages-0.warc.zst", tmp_path, settings)
    assert "rule_failed" not in {row["reason"] for row in rows(tmp_path, "audit")}
    cleaned = (text for page in rows(tmp_path, "pages") for text in page["product_captions"] or ())
    assert sum(map(bool, cleaned)) > 300


@pytest.mark.catalog
def test_ordinary_input(shared, tmp_path):
    imgsum.build(shared / "data/cases/*.warc.gz", tmp_path)
    assert score(shared, "cases", tmp_path, "cases/expected.jsonl") == {"wrong_cases": 0}


@pytest.mark.catalog
def test_prices_embedded_json_and_pngs(shared, tmp_path):
    imgsum.build(shared / "data/product-cases", tmp_path, {"images": {"convert": True}})
    figures = score(shared, "product-cases", tmp_path, "product-cases/expected.jsonl")
    assert figures == {"wrong_cases": 0}
