"""Copies, conversion and records that are too expensive, through real builds."""

import hashlib
import io

import pytest
from PIL import Image

import imgsum
from benchmarks.placeholders import graphic
from imgsum.schemas.vision import PhotoFacts
from tests.support import scripted
from tests.support.crawls import Crawl, by_url, drops, photo, rows
from tests.support.pictures import picture, saved

ALDER, BIRCH, CEDAR, DAMSON, ELDER, FIR, GORSE = (
    f"https://{name}.example/boots"
    for name in ("alder", "birch", "cedar", "damson", "elder", "fir", "gorse")
)


class SeesBoots(scripted.Vision):
    """These photos have no notice that says what they show."""

    def _facts(self, photo):
        return PhotoFacts(scripted.vector("boots"), labels=["boots"], label_scores=[0.9])


def shown(seed, size=(400, 300), format="JPEG", **options):
    return saved(picture(seed, size), format, **options)


def half(seed, format="JPEG"):
    return shown(seed, (200, 150), format, quality=60)


def five(first):
    return [shown(seed) for seed in range(first, first + 5)]


SHOPS = {
    ALDER: [half(0), *five(0), shown(1, quality=95)],
    BIRCH: five(10),
    CEDAR: [half(10), half(11, "PNG"), *five(20)],
    DAMSON: [half(seed) for seed in range(20, 25)],
    ELDER: [
        *(shown(30 + n, format=format) for n, format in enumerate(["PNG", "WEBP", "AVIF"] * 2)),
        saved(graphic(0), "PNG"),
        shown(37, format="GIF"),
    ],
    FIR: [shown(40), shown(41), *five(50)],
    GORSE: [half(40), half(41), *five(60)],
}


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    with Crawl(tmp_path_factory.mktemp("photos") / "a.warc") as crawl:
        for url, photos in SHOPS.items():
            crawl.shop(url, "boots", photos, title="Leather Boots")
    return crawl.path


@pytest.fixture(scope="module")
def out(crawl):
    block = crawl.with_name("block.txt")
    block.write_text(f"{FIR}/0.jpg\n{hashlib.sha256(shown(41)).hexdigest()}\n")
    settings = scripted.settings(
        vision={"backend": "tests.pipeline.test_photos:SeesBoots"},
        images={"convert": True},
        split={"test_sites": ["birch.example"]},
        block=str(block),
    )
    imgsum.build(crawl, crawl.with_name("out"), settings, workers=1)
    return crawl.with_name("out")


def kept(out, shop):
    return [int(url[len(shop) + 1 : -4]) for url in by_url(out, "groups")[shop]["image_urls"]]


def lost(out, kind, shop):
    found = drops(out, kind).items()
    return {int(url[len(shop) + 1 : -4]): why for url, why in found if url.startswith(f"{shop}/")}


def test_of_copies_in_a_group_the_largest_stays(out):
    assert kept(out, ALDER) == [1, 2, 3, 4, 5]
    assert lost(out, "image", ALDER) == {0: "image_repeated", 6: "image_repeated"}


def test_of_pairs_and_groups_that_are_copies_the_largest_stays(out):
    assert lost(out, "pair", DAMSON) == dict.fromkeys(range(5), "duplicate")
    assert lost(out, "pair", ALDER)[0] == "duplicate"
    assert drops(out, "group") == {DAMSON: "duplicate"}


def test_training_loses_copies_of_held_out_photos(out):
    assert kept(out, BIRCH) == [0, 1, 2, 3, 4] and kept(out, CEDAR) == [2, 3, 4, 5, 6]
    for kind in "image", "pair":
        assert lost(out, kind, CEDAR) == {0: "held_out_photo", 1: "held_out_photo"}


def test_a_copy_of_a_blocked_photo_is_blocked(out):
    blocked = [row for row in rows(out, "audit") if row["reason"] == "blocked"]
    assert sorted(row["page_url"] for row in blocked) == [FIR] * 4 + [GORSE] * 4
    assert not {0, 1} & {*kept(out, FIR)}


def test_converted_photos_are_published_as_jpeg_with_both_hashes(out):
    group = by_url(out, "groups")[ELDER]
    stored = [image["bytes"] for image in group["images"]]
    assert [Image.open(io.BytesIO(data)).format for data in stored] == ["JPEG"] * 6
    assert group["image_sha256s"] == [hashlib.sha256(data).hexdigest() for data in stored]
    assert group["original_sha256s"] == [hashlib.sha256(d).hexdigest() for d in SHOPS[ELDER][:6]]
    assert lost(out, "image", ELDER) == {6: "not_a_photo", 7: "not_jpeg"}


def test_without_conversion_the_audit_names_formats_and_the_gain_is_counted(crawl, tmp_path):
    settings = scripted.settings(vision={"backend": "tests.pipeline.test_photos:SeesBoots"})
    manifest = imgsum.build(crawl, tmp_path, settings, workers=1)
    assert manifest.recoverable["convert/groups"] == 1
    formats = {row["detail"] for row in rows(tmp_path, "audit") if row["reason"] == "not_jpeg"}
    assert formats == {"PNG", "WebP", "AVIF", "GIF"}


# Every child imports it at its start. It stands in for faults in the C code of two libraries.
FAULTS = """
import ctypes, re, simplejpeg
from imgsum.tasks import scan

def read_or_reject(url, *args, read=scan.read_or_reject, **options):
    if "crash" in url:
        ctypes.string_at(0)
    return read(url, *args, **options)

def decode_jpeg(data, decode=simplejpeg.decode_jpeg, **options):
    if simplejpeg.decode_jpeg_header(data)[:2] == (133, 177):
        re.match("(a+)+$", "a" * 99 + "b")
    return decode(data, **options)

scan.read_or_reject, simplejpeg.decode_jpeg = read_or_reject, decode_jpeg
"""


def test_records_that_kill_or_stall_their_worker_are_audited(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(FAULTS)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    with Crawl(tmp_path / "a.warc") as crawl:
        crawl.shop("https://crash.example/hats", "hats")
        crawl.shop(ALDER, photos=[photo(size=(177, 133)), *(photo(seed=n + 1) for n in range(5))])
    settings = scripted.settings(records={"max_cpu_seconds": 2.0})
    imgsum.build(crawl.path, tmp_path / "out", settings, workers=1)

    audit = rows(tmp_path / "out", "audit")
    assert {(r["url"], r["detail"]) for r in audit if r["reason"] == "too_expensive"} == {
        ("https://crash.example/hats", "its process was ended by SIGSEGV"),
        (f"{ALDER}/0.jpg", "it took more than 2 s of CPU time"),
    }
    assert kept(tmp_path / "out", ALDER) == [1, 2, 3, 4, 5]
