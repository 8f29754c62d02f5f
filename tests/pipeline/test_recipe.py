"""One crawl with a case of each rule, built once."""

import hashlib
import json
import shutil

import pytest

import imgsum
from imgsum.transforms.splits import SplitSettings, split_of
from tests.support import scripted
from tests.support.crawls import Crawl, by_url, drops, listing, photo, rows

SPLIT = {"validation": 0.02, "test": 0.02}


def site_in(split):
    sites = (f"https://shop{n}.example" for n in range(1000))
    return next(site for site in sites if split_of(site, SplitSettings(**SPLIT)) == split)


HELD_OUT, SHOP = site_in("test"), site_in("train")


def six(goods, tag):
    return [photo(goods, f"{tag}{n}") for n in range(6)]


def write_crawl(folder):
    with Crawl(folder / "pages.warc.gz") as crawl, Crawl(folder / "images.warc") as images:
        crawl.shop(f"{SHOP}/plain", "boots", six("boots", "plain"), title="Boots | Page 2")
        crawl.shop(f"{SHOP}/twin", "boots", six("boots", "plain")[::-1])
        failing = [
            photo("hats", "png", format="PNG"),
            photo("hats", "small", (100, 100)),
            photo("hats", "narrow", (304, 101)),
            photo("hats", "cut")[:-200],
            None,
            photo("hats", "ok0"),
        ]
        crawl.shop(f"{SHOP}/failing", "hats", six("hats", "ok") + failing)
        crawl.shop(f"{SHOP}/few", "belts", [*six("belts", "few")[:4], None, None])
        crawl.shop(f"{SHOP}/many", "rugs", [photo("rugs", n) for n in range(66)])
        crawl.shop(f"{SHOP}/explicit", "dresses", [*six("dresses", "x"), photo("explicit")])
        crawl.shop(f"{SHOP}/flaky", "lamps", [*six("lamps", "f"), photo("flaky")])
        crawl.shop(f"{SHOP}/other-goods", "sofas", six("apples", "o"))
        crawl.shop(f"{SHOP}/noai", "rings", head='<meta name="robots" content="noai">')
        crawl.shop(f"{SHOP}/unanswerable", "pens", title="Unanswerable Pens")
        crawl.shop(f"{SHOP}/one-alt", "mugs", alts=["Stoneware mugs"] * 6)
        crawl.page(f"{SHOP}/essay", "<title>On walking</title><p>We walked up the hill.</p>")

        crawl.shop(f"{HELD_OUT}/chairs", "chairs", six("chairs", "held"))
        crawl.shop(f"{SHOP}/leak", "chairs", six("chairs", "held")[:1] + six("chairs", "own"))
        crawl.shop(f"{SHOP}/leaks", "chairs", six("chairs", "held")[:2] + six("chairs", "b")[:4])

        far = six("tables", "far")
        names = ["moved", "twice", "revisited", "a b,é", "refused", "loop", "plain", "fifth"]
        crawl.page(
            f"{SHOP}/far", listing("tables", [f"https://CDN.example:443/{n}#x" for n in names])
        )
        images.redirect("https://cdn.example/moved", "/0")
        images.redirect("https://cdn.example/twice", "https://cdn.example/again")
        images.redirect("https://cdn.example/again", "https://other.example/1")
        images.redirect("https://cdn.example/loop", "https://cdn.example/loop2")
        images.redirect("https://cdn.example/loop2", "https://cdn.example/loop")
        images.response("https://cdn.example/0", far[0])
        images.response("https://other.example/1", far[1], "text/html")
        digest = images.response("https://cdn.example/2", far[2])
        crawl.revisit("https://cdn.example/revisited", digest, "https://cdn.example/unrecorded")
        images.response("https://cdn.example/a%20b%2C%C3%A9", far[3])
        noindex = [("X-Robots-Tag", "noindex")]
        images.response("https://cdn.example/refused", photo("tables", "no"), headers=noindex)
        images.response("https://cdn.example/plain", far[4])
        images.response("https://cdn.example/fifth", far[5])


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipe")
    write_crawl(folder)
    return folder


@pytest.fixture(scope="module")
def out(crawl, tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipe-out")
    imgsum.build(crawl, folder, scripted.settings(split=SPLIT), workers=2)
    return folder


def test_groups_kept_and_dropped(out):
    kept = ["plain", "failing", "many", "flaky", "one-alt", "leak", "far"]
    assert set(by_url(out, "groups")) == {f"{HELD_OUT}/chairs", *(f"{SHOP}/{n}" for n in kept)}
    assert drops(out, "group") == {
        f"{SHOP}/twin": "duplicate",
        f"{SHOP}/few": "too_few_images",
        f"{SHOP}/explicit": "unsafe",
        f"{SHOP}/other-goods": "ungrounded",
        f"{SHOP}/leaks": "too_few_images",
    }


def test_pages_dropped(out):
    expected = {
        f"{SHOP}/noai": "opted_out",
        f"{SHOP}/unanswerable": "text_unchecked",
        f"{SHOP}/essay": "not_shopping",
    }
    assert drops(out, "page") == expected
    assert {
        u: p["drop_reason"] for u, p in by_url(out, "pages").items() if p["drop_reason"]
    } == expected


def test_a_group_holds_the_original_bytes_in_page_order(out):
    group = by_url(out, "groups")[f"{SHOP}/plain"]
    assert (group["title"], group["summary"]) == ("Boots | Page 2", "boots")
    assert [image["bytes"] for image in group["images"]] == six("boots", "plain")
    assert group["image_urls"] == [f"{SHOP}/plain/{n}.jpg" for n in range(6)]
    assert group["image_sha256s"] == [hashlib.sha256(p).hexdigest() for p in six("boots", "plain")]
    expected = scripted.Vision(None).annotate(six("boots", "plain"))
    assert group["embeddings"] == [facts.embedding.tolist() for facts in expected]
    assert group["labels"][0][0] == "boots"


def test_a_failing_image_leaves_its_group(out):
    assert len(by_url(out, "groups")[f"{SHOP}/failing"]["images"]) == 6
    assert [drops(out, "image")[f"{SHOP}/failing/{n}.jpg"] for n in range(6, 12)] == [
        "not_jpeg",
        "image_too_small",
        "image_too_narrow",
        "image_broken",
        "not_in_crawl",
        "image_repeated",
    ]


def test_the_first_64_photos_are_kept(out):
    group = by_url(out, "groups")[f"{SHOP}/many"]
    assert group["image_urls"] == [f"{SHOP}/many/{n}.jpg" for n in range(64)]
    assert drops(out, "image")[f"{SHOP}/many/65.jpg"] == "group_full"


def test_unsafe_and_unchecked_photos_are_in_no_table(out):
    stored = {image["bytes"] for group in rows(out, "groups") for image in group["images"]}
    stored |= {pair["image"]["bytes"] for pair in rows(out, "alt_text")}
    assert not stored & {photo("explicit"), photo("flaky")}
    assert drops(out, "pair")[f"{SHOP}/explicit/6.jpg"] == "unsafe"
    assert drops(out, "image")[f"{SHOP}/flaky/6.jpg"] == "image_unchecked"


def test_images_are_found_in_other_files_behind_redirects_and_revisits(out):
    group = by_url(out, "groups")[f"{SHOP}/far"]
    assert [image["bytes"] for image in group["images"]] == six("tables", "far")
    assert "moved" in group["image_urls"][0]
    lost = {r for url, r in drops(out, "image").items() if "cdn.example" in url.lower()}
    assert lost == {"opted_out", "not_in_crawl"}


def test_training_loses_the_photos_of_held_out_groups(out):
    (held_out,) = [path.name for path in (out / "groups").glob("test-*")]
    assert held_out == "test-00000.parquet"
    leak = by_url(out, "groups")[f"{SHOP}/leak"]
    assert [image["bytes"] for image in leak["images"]] == six("chairs", "own")
    training = [pair for pair in rows(out, "alt_text") if pair["page_url"].startswith(f"{SHOP}/")]
    assert not {pair["image"]["bytes"] for pair in training} & set(six("chairs", "held"))


def test_each_photo_gives_at_most_one_pair(out):
    pairs = rows(out, "alt_text")
    assert len({pair["image_sha256"] for pair in pairs}) == len(pairs)
    first = next(pair for pair in pairs if pair["image_url"] == f"{SHOP}/plain/0.jpg")
    assert (first["caption"], first["page_url"]) == ("red leather boots", f"{SHOP}/plain")
    assert drops(out, "pair")[f"{SHOP}/one-alt/0.jpg"] == "caption_repeated"
    assert drops(out, "pair")[f"{SHOP}/other-goods/0.jpg"] == "ungrounded"


def test_nothing_vanishes(out):
    counts = json.loads((out / "manifest.json").read_text())["counts"]
    audit = rows(out, "audit")
    for kind, tally in counts.items():
        assert tally["found"] == tally["kept"] + sum(tally["dropped"].values()), kind
        assert sum(row["kind"] == kind for row in audit) == sum(tally["dropped"].values())
    assert counts["page"]["found"] == len(rows(out, "pages")) == 16
    assert counts["pair"]["kept"] == len(rows(out, "alt_text"))
    assert counts["image"]["kept"] == sum(len(group["images"]) for group in rows(out, "groups"))


def test_other_settings(crawl, tmp_path):
    settings = scripted.settings(
        strict=True,
        sites={"domains": [SHOP.upper()], "max_groups": 2},
        alt_text={"enabled": False},
        output={"other_pages": False, "shard_megabytes": 0.01},
    )
    manifest = imgsum.build(crawl, tmp_path, settings, workers=1)
    dropped = drops(tmp_path, "group")
    assert dropped[f"{SHOP}/failing"] == dropped[f"{SHOP}/flaky"] == "failing_image"
    assert len(rows(tmp_path, "groups")) == 2
    assert list(dropped.values()).count("site_cap") == 3
    assert len(list((tmp_path / "groups").iterdir())) == 2
    assert not rows(tmp_path, "alt_text")
    assert manifest.counts["page"].dropped["other_domain"] == 1
    assert f"{SHOP}/essay" not in by_url(tmp_path, "pages")


def test_a_blocked_url_takes_its_photo_from_under_every_other_url(crawl, out, tmp_path):
    again = shutil.copytree(out, tmp_path / "out")
    # Of a group that is itself dropped, as a duplicate.
    (tmp_path / "block.txt").write_text(f"{SHOP}/twin/0.jpg")
    settings = scripted.settings(split=SPLIT, block=str(tmp_path / "block.txt"))
    imgsum.build(crawl, again, settings, workers=1)
    group = by_url(again, "groups")[f"{SHOP}/plain"]
    assert [image["bytes"] for image in group["images"]] == six("boots", "plain")[:5]
