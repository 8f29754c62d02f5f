"""Whole builds from feeds, with the scripted back ends."""

import csv
import hashlib
import os
from itertools import combinations

import pyarrow.parquet as pq
import pytest

import imgsum
from imgsum.report.verify import verify
from tests.support import scripted
from tests.support.crawls import ADJECTIVES, photo
from tests.support.servers import Server, reply

GOODS = "boots", "hats", "sofas", "lamps", "mugs", "chairs"
SPLIT = {"validation": 0.35, "test": 0.15}


def write_feed(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("Title", "Image", "Category", "Brand", "Link"), *rows])
    return f"feed:{path}"


def product(goods, number, image, link=""):
    name = f"Zephyrine {ADJECTIVES[number]} {goods}".title()
    return name, image, f"Home > Indoors > {goods.title()}", "Zephyrine", link


def local_product(folder, goods, number, seed=None):
    path = folder / f"photos/{goods}-{number}.jpg"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(photo(goods, number if seed is None else seed))
    return product(goods, number, path.relative_to(folder))


def rows_of(out, table):
    return [
        row | {"split": path.name.partition("-")[0]}
        for path in sorted((out / table).glob("*.parquet"))
        for row in pq.read_table(path).to_pylist()
    ]


def build(inputs, out, **sections):
    return imgsum.build(inputs, out, scripted.settings(split=SPLIT, **sections), workers=1)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Six categories that all show one more photo, and rows that name other kinds of files."""
    folder = tmp_path_factory.mktemp("private-folder")
    rows = [local_product(folder / "shop", goods, n) for goods in GOODS for n in range(6)]
    (folder / "shared.jpg").write_bytes(photo("boots", 99))
    rows += [product(goods, 6, folder / "shared.jpg") for goods in GOODS]
    (folder / "notes.jpg").write_text("not for publication")
    os.mkfifo(folder / "pipe.jpg")
    others = "../notes.jpg", "../pipe.jpg", folder / "lost.jpg"
    rows += [product("boots", 7 + n, name) for n, name in enumerate(others)]
    rows.append(("", "photos/boots-0.jpg"))
    feed = write_feed(folder / "shop/My Products.csv", rows)
    return folder, feed, build(feed, folder / "out", recipe="full")


def test_a_category_is_a_group_and_a_row_a_pair(shop):
    folder, _, manifest = shop
    groups, pairs = rows_of(folder / "out", "groups"), rows_of(folder / "out", "alt_text")
    assert sorted(group["summary"] for group in groups) == sorted(GOODS)
    assert {pair["caption"] for pair in pairs} >= {f"red {goods}" for goods in GOODS}
    assert {group["summary_source"] for group in groups} == {"feed"}
    assert {pair["caption_source"] for pair in pairs} == {"name"}
    assert manifest.counts["pair"].found == manifest.counts["product"].found == 45
    (hats,) = [row for row in rows_of(folder / "out", "products") if row["caption"] == "red hats"]
    assert (hats["brand"], hats["category"]) == ("Zephyrine", "Indoors > Hats")
    assert (manifest.counts["record"].found, manifest.counts["record"].dropped) == (
        46,
        {"no_name": 1},
    )
    dropped = manifest.counts["pair"].dropped
    assert (dropped["not_jpeg"], dropped["file_missing"]) == (1, 2)


def assert_split_by_category(out):
    groups, others = rows_of(out, "groups"), rows_of(out, "alt_text") + rows_of(out, "products")
    split_of = {group["split_key"]: group["split"] for group in groups}
    assert len(set(split_of.values())) == 3
    assert all(row["split"] == split_of[row["split_key"]] for row in others)
    photos = {split: set() for split in split_of.values()}
    for row in groups + others:
        photos[row["split"]].update(row.get("image_sha256s") or [row["image_sha256"]])
    assert all(one.isdisjoint(other) for one, other in combinations(photos.values(), 2))
    assert [check.listed for check in verify(str(out), 0)[0] if check.problems] == []
    return split_of


def test_splits_go_by_category_also_in_an_export_with_a_removal(shop, tmp_path):
    out, url = shop[0] / "out", "feed://my-products.csv/photos/hats-0.jpg"
    (tmp_path / "block.txt").write_text(url)
    settings = {"split": {"test": 0.25}, "block": str(tmp_path / "block.txt")}
    imgsum.export(out, tmp_path / "export", settings, workers=1)
    before, after = map(assert_split_by_category, (out, tmp_path / "export"))
    assert all(after[key] == split for key, split in before.items() if split != "train")
    assert url in repr(rows_of(out, "groups"))
    assert url not in repr(rows_of(tmp_path / "export", "groups"))


def test_no_local_folder_is_published(shop):
    out = shop[0] / "out"
    published = [path for path in out.rglob("*.*") if not path.is_relative_to(out / "work")]
    assert {"report.html", "manifest.json"} < {path.name for path in published}
    for path in published:
        is_table = path.suffix == ".parquet"
        text = repr(pq.read_table(path).to_pylist()) if is_table else path.read_text()
        assert "private-folder" not in text and "not for publication" not in text, path


def test_a_rerun_sees_a_changed_photo_and_a_changed_row(tmp_path, capsys):
    """Neither file's size or time changes. A second feed has the same names for other photos."""
    feeds = [
        write_feed(folder / "p.csv", [local_product(folder, "hats", 0, seed)])
        for seed, folder in enumerate([tmp_path / "a", tmp_path / "b"])
    ]

    def overwrite(path, data):
        was = path.stat()
        path.write_bytes(data)
        os.utime(path, ns=(was.st_atime_ns, was.st_mtime_ns))

    def built():
        build(feeds, tmp_path / "out")
        return {
            row["original_sha256"]: row["caption"] for row in rows_of(tmp_path / "out", "alt_text")
        }

    first, second, new = (photo("hats", seed).ljust(5000, b"\0") for seed in (0, 1, 2))
    for name, data in (("a", first), ("b", second)):
        (tmp_path / name / "photos/hats-0.jpg").write_bytes(data)
    first_hash, second_hash, new_hash = (
        hashlib.sha256(d).hexdigest() for d in (first, second, new)
    )
    assert built() == built() == {first_hash: "red hats", second_hash: "red hats"}
    assert "is up to date" in capsys.readouterr().err
    overwrite(tmp_path / "a/photos/hats-0.jpg", new)
    overwrite(tmp_path / "b/p.csv", (tmp_path / "b/p.csv").read_bytes().replace(b"Red", b"Tan"))
    assert built() == {new_hash: "red hats", second_hash: "tan hats"}


def test_photos_are_fetched_unless_the_linked_shop_refuses(tmp_path):
    photos = {f"/{g}{n}.jpg": reply(photo(g, n)) for g in GOODS[:2] for n in range(5)}
    refusal = {"/robots.txt": reply(b"User-agent: *\nDisallow: /\n")}
    with Server(photos) as host, Server(refusal, host="127.0.0.2") as refusing:
        rows = [product("boots", n, host.url(f"/boots{n}.jpg")) for n in range(5)]
        rows = [(name, url, "Boots > Sale", *rest) for name, url, _, *rest in rows]
        rows += [
            product("hats", n, host.url(f"/hats{n}.jpg"), refusing.url(f"/{n}")) for n in range(5)
        ]
        fetch = {"enabled": True, "allow": ["127.0.0.0/8"], "rate": 1000.0}
        manifest = build(write_feed(tmp_path / "p.csv", rows), tmp_path / "out", fetch=fetch)
    (group,) = rows_of(tmp_path / "out", "groups")
    assert (group["title"], group["summary"], group["summary_source"]) == ("Sale", "boots", "feed")
    assert (manifest.counts["pair"].kept, manifest.counts["pair"].dropped) == (
        5,
        {"fetch_robots": 5},
    )
    assert not any("hats" in path for path in host.paths)


def test_a_wrong_call_writes_nothing(tmp_path):
    (tmp_path / "p.csv").write_text("a,b\n1,2\n")
    calls = {"feed:": "right after", "feed:lost.csv": "does not exist"}
    calls |= {f"FEED:{tmp_path}/p.csv": "It has: a, b", f"{tmp_path}/p.csv": "feed:FILE"}
    for name, message in calls.items():
        with pytest.raises(imgsum.UsageError, match=message):
            build(name, tmp_path / "out")
    assert not (tmp_path / "out").exists()
