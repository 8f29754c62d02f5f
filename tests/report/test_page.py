import base64
import hashlib
import io
import itertools
import json
import random
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image
from selectolax.lexbor import LexborHTMLParser

import imgsum
from imgsum.filters.grounding import NO_GOODS
from imgsum.report import thumbnails
from imgsum.report.examples import marks
from imgsum.report.overview import Overview
from imgsum.report.page import report_page
from imgsum.report.thumbnails import thumbnail
from imgsum.schemas.drops import Drop, Dropped, Kind
from imgsum.schemas.manifest import Tally
from imgsum.schemas.samples import Photo, Span
from imgsum.schemas.settings import Settings
from imgsum.schemas.vision import Grounding
from imgsum.storage.manifest import read_manifest
from imgsum.transforms.survey import findings
from imgsum.transforms.survey.findings import Example, Findings
from imgsum.transforms.survey.folds import Fold, Scope
from imgsum.transforms.survey.scores import scores_of
from tests.report import shops
from tests.support import scripted
from tests.support.crawls import Crawl, photo, rows


def markup(folder):
    return (folder / "report.html").read_text()


def texts(folder, selector):
    nodes = LexborHTMLParser(markup(folder)).css(selector)
    return [" ".join(node.text().split()) for node in nodes]


def pictures(folder, jpeg):
    sizes = (thumbnail(jpeg, is_small) for is_small in (False, True))
    return any(base64.b64encode(small).decode() in markup(folder) for small in sizes)


def test_the_funnel_is_the_manifests(parquet):
    counts = json.loads((parquet / "manifest.json").read_text())["counts"]
    shown = [re.match(r"(\d+) kept of (\d+)", text).groups() for text in texts(parquet, ".step p")]
    kinds = ("page", "group", "image", "pair")
    assert shown == [(str(counts[kind]["kept"]), str(counts[kind]["found"])) for kind in kinds]
    for kind in kinds:
        for reason, count in counts[kind]["dropped"].items():
            assert texts(parquet, f"#{kind}-{reason} summary b") == [str(count)]


def test_table_one_is_that_of_the_shards(parquet):
    groups = [row for row in rows(parquet, "groups") if row["url"] != shops.MUGS]
    sizes = [size for row in groups for size in zip(row["widths"], row["heights"], strict=True)]
    summaries = [row["summary"] for row in groups]
    assert texts(parquet, "tbody tr:first-child td") == [
        "3",
        f"{sum(width / height for width, height in sizes) / len(sizes):.3f}",
        "120",
        "160",
        f"{len(''.join(summaries)) / 3:.2f}",
        f"{len(' '.join(summaries).split()) / 3:.2f}",
        f"{len(sizes) / 3:.2f}",
        str(len(set(" ".join(summaries).split()))),
    ]
    assert texts(parquet, "tbody tr:nth-child(2) td")[0] == "2,018,239"


def test_a_group_shows_its_removed_words_and_its_grounding(parquet):
    cards = LexborHTMLParser(markup(parquet)).css("#groups .card")
    (boots,) = (card for card in cards if card.css_first("h3").text() == "leather boots")
    assert boots.css_first(".source").text() == "Leather Boots | Free Shipping"
    assert "Free Shipping" in "".join(node.text() for node in boots.css("del"))
    assert boots.css_first(".words mark").text() == "boots"
    assert len(boots.css("img")) == 7
    assert [node.text() for node in boots.css("p.name")][:2] == [
        "Red Leather Boots",
        "Blue Leather Boots",
    ]


def test_near_misses_come_nearest_first(parquet):
    assert texts(parquet, "#image-image_too_small .detail .data") == ["100x120", "40x40"]
    assert texts(parquet, "#group-ungrounded .card:has(.near) h3") == ["chairs"]
    assert texts(parquet, "#group-ungrounded .count") == ["All 3."]
    assert all(pictures(parquet, photo) for photo in shops.PHOTOS[shops.CHAIRS])


def test_the_marks_of_an_ungrounded_group_add_up_to_its_reason(parquet):
    card = LexborHTMLParser(markup(parquet)).css_first("#group-ungrounded .card")
    assert '"chairs" fits 1 of its photos' in card.css_first(".detail").text()
    assert [mark.text() for mark in card.css(".fit")] == [*["Misfit"] * 5, "Fits"]


def test_a_high_fit_is_no_mark_on_a_photo_that_grounding_refused():
    photos = [Photo("", "", 9, 9, Span("", 0, 0), fit=0.9)] * 2
    for grounding, expected in (
        (Grounding("boots", 1, 2, "embedding", matches=[False, True]), ["Misfit", "Fits"]),
        (Grounding(None, 0, 2, "label"), ["Misfit", "Misfit"]),
        (Grounding(None, 0, 2, NO_GOODS), [None, None]),
        (Grounding("boots", 2, 2, "label"), ["Fit: 0.90", "Fit: 0.90"]),
    ):
        marked = marks(Example("", photos=photos, grounding=grounding))
        assert [mark and mark.text for mark in marked] == expected


def test_reasons_read_as_plain_words(parquet):
    assert "The text does not name what the photos show −3" in texts(parquet, "#funnel li")
    assert not [
        text
        for text in texts(parquet, "#funnel li, .reason, .why")
        if re.search(r" [a-z]+_[a-z]+[ ;.]", text)
    ]


def test_the_largest_sites_are_those_of_the_shards(parquet):
    sites = Counter(row["site"] for row in rows(parquet, "alt_text"))
    largest = sorted(sites.items(), key=lambda item: (-item[1], item[0]))
    names = (text.split()[0] for text in texts(parquet, "#pair-sites .data"))
    assert list(zip(names, map(int, texts(parquet, "#pair-sites b")), strict=True)) == largest


def test_a_full_build_says_where_its_texts_are_from_and_what_would_keep_a_product(full):
    assert {"Made from the heading", "Made from the breadcrumb"} == set(
        texts(full, "#groups .from")
    )
    named = sum(row["caption_source"] == "name" for row in rows(full, "alt_text"))
    assert f"the product's name ({named})" in texts(full, "#pairs .heading .note")[0]
    (remedy,) = texts(full, "#product-too_few_images .remedy")
    assert "+1 product in all" in remedy and "--fetch" in remedy


def test_no_photo_is_shown_that_is_unsafe_unchecked_or_of_an_unsafe_group(parquet):
    assert shops.DRESSES in {row["page_url"] for row in rows(parquet, "alt_text")}
    for jpeg in (*shops.PHOTOS[shops.DRESSES], shops.UNCHECKED):
        assert not pictures(parquet, jpeg)
    assert f"{shops.DRESSES}/6.jpg" not in markup(parquet)
    assert texts(parquet, "#group-unsafe .url") == [shops.DRESSES]


def test_nothing_blocked_is_shown(parquet, blocked):
    urls = [*shops.BLOCK_LIST[:4], f"{shops.SOFAS}/1.jpg"]
    photos = [shops.BLOCKED_KEPT, shops.BLOCKED_REJECT, *shops.PHOTOS[shops.RUGS]]
    assert all(url in markup(parquet) for url in urls[:4])
    assert all(pictures(parquet, photo) for photo in photos)
    described = [(blocked / name).read_text() for name in ("README.md", "croissant.json")]
    assert not [url for url in urls if url in markup(blocked) + "".join(described)]
    assert not any(pictures(blocked, photo) for photo in photos)
    assert pictures(blocked, shops.PHOTOS[shops.BOOTS][1])


def test_nothing_of_the_builders_own_is_shown(tmp_path):
    with Crawl(tmp_path / "secret folder/cut.warc.gz") as crawl:
        crawl.shop(shops.BOOTS)
    crawl.path.write_bytes(crawl.path.read_bytes()[:-300])
    (labels := tmp_path / "secret folder/labels.txt").touch()
    settings = scripted.settings(
        fetch={"contact": "secret@example.org"},
        vision={"model": str(labels.parent / "weights"), "vocabulary": str(labels)},
    )
    imgsum.build(crawl.path, tmp_path / "out", settings, workers=1)
    assert texts(tmp_path / "out", "#record-file_damaged .url") == ["cut.warc.gz"]
    assert "labels.txt" in markup(tmp_path / "out")
    for name in ("report.html", "README.md", "croissant.json"):
        assert "secret" not in (tmp_path / "out" / name).read_text()


class Careless(imgsum.GroupStep):
    def process(self, group):
        if group.summary == "mugs":
            Path("/home/secret folder/models/weights.bin").read_bytes()


def test_neither_a_copy_of_a_blocked_photo_nor_the_folder_in_an_error_is_shown(tmp_path):
    large, copy = (photo("kettles", "wanted", size) for size in ((320, 240), (160, 120)))
    with Crawl(tmp_path / "crawl.warc.gz") as crawl:
        crawl.shop(shops.BOOTS, "kettles", [large, *shops.photos("kettles", "kept")])
        crawl.shop(shops.SOFAS, "sofas", [copy, *shops.photos("kettles", "other")])
        crawl.shop(shops.MUGS, "mugs")
        crawl.shop(shops.RUGS, "rugs", shops.PHOTOS[shops.RUGS])
    (block := tmp_path / "block.txt").write_text(hashlib.sha256(large).hexdigest())
    out = tmp_path / "out"
    imgsum.build(
        crawl.path, out, scripted.settings(block=str(block)), steps=[Careless()], workers=1
    )
    assert not pictures(out, large) and not pictures(out, copy)
    assert texts(out, "#group-ungrounded .card h3") == ["rugs"]
    assert "directory: 'weights.bin' (" in texts(out, "#group-step_failed .detail")[0]
    assert "secret" not in markup(out)


@pytest.mark.parametrize(
    ("detail", "shown"),
    [
        ("/data/my crawl/a.warc.gz has no record", "a.warc.gz has no record"),
        ("in gs://bucket/crawl/a.warc", "in a.warc"),
        ("cannot load 'C:\\Users\\me\\a.bin' or '~/me/b.bin'", "cannot load 'a.bin' or 'b.bin'"),
        ("1/2 of https://shop.example/a/b and/or 3 / 4 or 5/6",) * 2,
    ],
)
def test_an_errors_paths_lose_their_folders(detail, shown):
    fold = Fold(Scope("", None, Settings(), thresholds={}, advice=()))
    fold._reject(Dropped(Kind.RECORD, "", Drop.RECORD_UNREADABLE), Example("", detail=detail))
    assert fold.findings.listed("rejects/record/record_unreadable")[0].detail == shown


def test_an_export_of_tasks_counts_them_and_offers_no_flag(parquet):
    manifest = read_manifest(str(parquet)).model_copy(update={"tasks": {"caption": 1200}})
    found = Findings(Counter({f"{findings.SCORED}pair/fit/None/0.5": 1}))
    tree = LexborHTMLParser(report_page(Overview("tasks", manifest, found), None))
    assert "1,200 caption" in tree.css_first("#build").text() and not tree.css(".score")


def test_a_release_without_pixels_has_no_pictures(no_pixels):
    assert "data:image" not in markup(no_pixels)
    assert "leather boots" in texts(no_pixels, "#groups h3")


def test_the_report_is_the_same_for_any_worker_count_and_format(parquet, tfrecord):
    def body(folder):
        return markup(folder).partition("<main>")[2].partition('<section id="build">')[0]

    assert "leather boots" in body(parquet)
    assert body(parquet) == body(tfrecord)


def test_a_build_that_kept_nothing_says_what_to_do(nothing_kept):
    assert "hold no images" in texts(nothing_kept, ".notice")[0]
    assert texts(nothing_kept, "nav a") == ["Keep more", "Rejects", "Build"]
    for part in ("#advice", "#image-not_in_crawl", "#group-too_few_images"):
        assert texts(nothing_kept, f"{part} pre") == ["--fetch"]
    assert (
        "1 lost photos mostly because the crawl does not hold the image"
        in texts(nothing_kept, "#group-too_few_images .why")[0]
    )
    assert len(texts(nothing_kept, "#image-not_in_crawl .reject")) == 6


@pytest.mark.parametrize("length", [5, 9999])
def test_the_fullest_report_is_under_10_mb_and_says_what_it_leaves_out(parquet, length):
    text = "<" * length
    own = json.dumps({f"{n}{text}": text for n in range(20)})
    photo = Photo("", "hash", 1, 1, Span("", 0, 0), labels=[text] * 5, fit=0.1)
    photos = [replace(photo, name=text, caption=f"a{text}", step_columns=own)]
    plain = Example(text, "https://" + text[:900], text, text, detail=text, labels=[text])
    pair = replace(plain, photo_count=1, photos=photos, step_columns=own)
    group = replace(pair, photo_count=500, photos=photos * findings.PHOTOS_SHOWN)
    full = Findings()
    for number in range(60):
        full.offer("groups", (0, str(number)), lambda: group)
        full.offer("alt_text", (0, str(number)), lambda: pair)
        full.offer("rejects/group/ungrounded", (0, str(number)), lambda: group)
        full.offer("rejects/pair/ungrounded", (0, str(number)), lambda: pair)
        for kind, reason in itertools.product(Kind, Drop):
            full.offer(f"rejects/{kind}/{reason}", (1, str(number)), lambda: plain)
    for score, number in itertools.product(
        scores_of(read_manifest(str(parquet)).added_columns), range(100)
    ):
        full.sums[key := f"{findings.SCORED}{score.key}/{number / 100}"] = 999
        full.offer(f"bin/{key}", (0, ""), lambda: replace(pair, photos=photos * 4, score=0.5))
    for kind, what in itertools.product(Kind, ("sites", "texts")):
        full.rank_counts(f"{kind}/{what}", ((f"{text}{n}", 9) for n in range(999)))
    counts = dict.fromkeys(Kind, Tally(found=10**9, kept=999, dropped=dict.fromkeys(Drop, 999)))
    counts |= dict.fromkeys((Kind.RECORD, Kind.VIEW), Tally())  # No kind really has every reason.
    manifest = read_manifest(str(parquet)).model_copy(update={"counts": counts})
    largest = "A" * (thumbnails.MAX_BYTES * 4 // 3 + 30)
    small = "A" * (thumbnails.MAX_SMALL_BYTES * 4 // 3 + 30)

    def pictures_of(some, is_small):
        return [small if is_small else largest] * len(some)

    page = report_page(Overview("full", manifest, full), pictures_of)
    assert len(page.encode()) < 10_000_000
    tree = LexborHTMLParser(page)
    assert f"A random {len(tree.css('#groups .card'))} of 999" in tree.css_first("#groups").text()
    assert tree.css_first("#groups .own").text().startswith("0<")
    for reason in ("#group-ungrounded", "#pair-not_in_crawl"):
        shown = len(tree.css(f"{reason} article"))
        assert shown, reason
        assert tree.css_first(f"{reason} .count").text().startswith(f"{shown} of 999")


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
def test_a_thumbnail_of_noise_with_damaged_exif_is_small(mode):
    noise = Image.frombytes(mode, (200, 200), random.Random(0).randbytes(200 * 200 * len(mode)))
    noise.save(jpeg := io.BytesIO(), "JPEG", quality=100, exif=b"Exif\0\0not exif")
    small = thumbnail(jpeg.getvalue())
    assert len(small) <= thumbnails.MAX_BYTES
    assert Image.open(io.BytesIO(small)).width >= 48
