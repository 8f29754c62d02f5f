import sys

import pytest

import imgsum
from imgsum.models.hub import model_files
from imgsum.schemas.errors import ImgsumError, UsageError
from imgsum.schemas.settings.vision import VisionSettings
from tests.cloud.seal import NO_CREDENTIALS
from tests.models.google.servers import Code
from tests.support.crawls import Crawl, by_url, drops, photo, rows

SHOP = "https://shop.example"


@pytest.fixture(scope="module")
def local_model():
    """Downloaded before the network is closed."""
    model_files(VisionSettings().model)


@pytest.fixture
def crawl(tmp_path):
    def five(goods, *others):
        return [*map(photo, others), *(photo(goods, n) for n in range(5))]

    with Crawl(tmp_path / "shops.warc") as made:
        boots = five("boots", "bad", "small")
        boots[1] = photo("small", size=(50, 50))
        made.shop(f"{SHOP}/boots", "boots", boots, title="👢 Zoë Lane Boots")
        made.shop(f"{SHOP}/sofas", "sofas", five("sofas", "explicit"))
        made.shop(f"{SHOP}/tickets", "tickets")
        made.shop(f"{SHOP}/hats", "hats", [None] * 5, title="Darn Hats")
        made.page("https://news.example/", "<title>News</title><p>It rained all day.")
    return made.path


def test_a_whole_build_pays_once_for_what_passed_the_free_tests(
    local_model, google, crawl, tmp_path, capsys
):
    out, sections = tmp_path / "out", {"summary": {"method": "literal"}}
    google.photo_faults["bad"] += [Code.INVALID_ARGUMENT]
    manifest = imgsum.build(crawl, out, google.settings(sections=sections), workers=1)

    (group,) = rows(out, "groups")
    assert (group["summary"], len(group["images"])) == ("boots", 5)
    assert group["labels"][0] == ["boot", "product"]
    assert len(group["embeddings"][0]) == 768
    assert drops(out, "page") == {
        f"{SHOP}/tickets": "not_shopping",
        f"{SHOP}/hats": "profane",
        "https://news.example/": "not_shopping",
    }
    assert by_url(out, "pages")[f"{SHOP}/tickets"]["shopping"] is False
    assert drops(out, "group") == {f"{SHOP}/sofas": "unsafe"}
    assert drops(out, "image")[f"{SHOP}/boots/0.jpg"] == "image_unchecked"
    assert {pair["page_url"] for pair in rows(out, "alt_text")} == {
        f"{SHOP}/boots",
        f"{SHOP}/sofas",
    }
    assert all(t.found == t.kept + sum(t.dropped.values()) for t in manifest.counts.values())

    paid = {feature: list(items) for feature, items in google.billed.items()}
    assert all(len(items) == len(set(items)) for items in paid.values())
    assert (len(paid["categories"]), len(paid["labels"])) == (4, 11)
    assert not any("Tickets" in text for text in paid["entities"])
    said = capsys.readouterr().err
    assert "Google Vision: 12 photos (about 1 call)" in said

    sections |= {"safety": {"threshold": 0.9}, "alt_text": {"enabled": False}}
    changed = google.settings(sections=sections, profanity=0.9, adult="possible", max_dollars=0.0)
    imgsum.build(crawl, out, changed, workers=1)
    assert by_url(out, "pages")[f"{SHOP}/hats"]["summary"] == "darn hats"
    assert google.billed == paid


def test_the_cap_counts_the_runs_earlier_stages(google, crawl, tmp_path, capsys):
    prices = {"categories": 1000.0, "entities": 1000.0, "moderation": 500.0}
    settings = google.settings(prices=prices, max_dollars=8.0)
    with pytest.raises(ImgsumError, match=r"^3 titles would take this run to \$8\.50, past google"):
        imgsum.scan(crawl, tmp_path / "out", settings, workers=1)
    assert list(google.billed) == ["categories"]
    assert "4 pages (about 4 calls)" in capsys.readouterr().err


def test_a_disabled_api_stops_the_job_before_the_scan(google, crawl, tmp_path):
    google.enabled = False
    with pytest.raises(ImgsumError, match=r"^cannot use Google's .*disabled[^\n]*\Z"):
        imgsum.scan(crawl, tmp_path / "out", google.settings())
    assert not (tmp_path / "out").exists()


def test_missing_credentials_stop_the_job_before_the_scan(google, crawl, tmp_path, monkeypatch):
    settings = google.settings(language_endpoint=google.address)
    with monkeypatch.context() as patch:
        patch.setenv(NO_CREDENTIALS, "1")
        with pytest.raises(ImgsumError, match=r"^no usable credentials .*gcloud auth[^\n]*\Z"):
            imgsum.scan(crawl, tmp_path / "out", settings)
    assert not (tmp_path / "out").exists()


def test_a_missing_extra_is_named(google, crawl, tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "imgsum.models.google.language", raising=False)
    monkeypatch.setitem(sys.modules, "google.cloud", None)
    with pytest.raises(UsageError, match=r"pip install 'imgsum\[google\]'"):
        imgsum.scan(crawl, tmp_path / "out", google.settings())
