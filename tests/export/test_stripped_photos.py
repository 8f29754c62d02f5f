"""Photos' private metadata and opt-outs, through a build, a release and older formats."""

import hashlib
import io
import tarfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from PIL import Image

import imgsum
from imgsum.extract.images.image import read_photo, scaled_down, without_notices
from imgsum.schemas.drops import Drop
from imgsum.schemas.settings.images import ImageLimits
from imgsum.storage.packs import PackWriter
from imgsum.transforms.resize import ResizeCache, ResizeRequest
from tests.export.test_export import FETCH, TABLES, export
from tests.extract.test_jpeg import with_segment
from tests.support import scripted
from tests.support.crawls import Crawl, by_url, drops, listing, photo, rows
from tests.support.pictures import data_mining
from tests.support.servers import Server, reply

NOAI = [("X-Robots-Tag", "noai")]


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def private(seed):
    return with_segment(0xFE, b"SECRET", photo("boots", seed)) + b"SECRET"


def reserved(data):
    return with_segment(0xE1, b"http://ns.adobe.com/xap/1.0/\0" + data_mining("PROHIBITED"), data)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Of the boots' photos, 6 to 8 have a size that opts out. A second page shows photo 6 too."""
    folder = tmp_path_factory.mktemp("stripped")
    with Server({f"/{n}.jpg": reply(private(n)) for n in range(9)}) as host:
        urls = [host.url(f"/{n}.jpg") for n in range(9)]
        markup = listing("boots", urls)
        for n in 6, 7:
            markup = markup.replace(f'/{n}.jpg"', f'/{n}.jpg" srcset="/thumb{n}.jpg 0.5x"')
        with Crawl(folder / "crawl.warc") as crawl:
            crawl.page(host.url("/boots"), markup)
            crawl.page(host.url("/sale"), listing("boots", urls[6:7], alts=["Tall winter boots"]))
            for n, url in enumerate(urls):
                crawl.response(url, private(n))
            crawl.response(host.url("/thumb6.jpg"), photo(size=(80, 60)), headers=NOAI)
            crawl.response(host.url("/thumb7.jpg"), reserved(photo(size=(80, 60))))
            crawl.response(host.url("/8-80x60.jpg"), photo(size=(80, 60)), headers=NOAI)
        imgsum.build(crawl.path, folder / "out", scripted.settings(), workers=1)
        yield SimpleNamespace(out=folder / "out", urls=urls)


def test_published_photos_are_stripped_and_have_both_hashes(built):
    (group,) = rows(built.out, "groups")
    bare = [photo("boots", n) for n in range(6)]
    assert [image["bytes"] for image in group["images"]] == bare
    assert group["image_sha256s"] == list(map(sha256, bare))
    assert group["original_sha256s"] == [sha256(private(n)) for n in range(6)]


def test_an_opt_out_on_one_size_refuses_the_photo_on_every_page(built):
    assert list(drops(built.out, "image").values()) == ["opted_out"] * 3
    assert {pair["image_url"] for pair in rows(built.out, "alt_text")} == set(built.urls[:6])
    pairs = [row for row in rows(built.out, "audit") if row["kind"] == "pair"]
    assert [row["reason"] for row in pairs] == ["opted_out"] * 4


def test_a_release_of_stripped_photos_is_restored(built, tmp_path):
    release = export(built.out, "--no-pixels", tmp_path / "release")
    restored = export(release, *FETCH, tmp_path / "restored")
    assert [rows(restored, t) for t in TABLES] == [rows(built.out, t) for t in TABLES]


@pytest.mark.parametrize("format", [1, 2])
def test_an_export_strips_an_older_dataset_and_blocks_by_either_hash(format, tmp_path):
    with tarfile.open(Path(__file__).parents[1] / f"released/format-{format}.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    old = by_url(tmp_path / "dataset", "groups")
    files = {
        pair["image_url"]: pair["image"]["bytes"] for pair in rows(tmp_path / "dataset", "alt_text")
    }
    bare = {url: read_photo(data, ImageLimits()).jpeg for url, data in files.items()}
    first, second = (group["image_urls"][0] for group in old.values())
    (tmp_path / "block.txt").write_text(f"{sha256(files[first])}\n{sha256(bare[second])}")
    out = export(tmp_path / "dataset", "--block", tmp_path / "block.txt", tmp_path / "out")
    pairs = rows(out, "alt_text")
    assert {pair["image_url"] for pair in pairs} == files.keys() - {first, second}
    for pair in pairs:
        before, after = (
            Image.open(io.BytesIO(d)) for d in (files[pair["image_url"]], pair["image"]["bytes"])
        )
        assert "comment" in before.info and "comment" not in after.info
        assert before.tobytes() == after.tobytes()
        assert pair["original_sha256"] == sha256(files[pair["image_url"]])


@pytest.mark.parametrize(
    ("stored", "published", "side", "reason"),
    [
        (private(0), private(0), 160, None),
        (private(0), photo("boots", 0), 160, None),
        (private(0), without_notices(scaled_down(private(0), 80)[0]), 80, None),
        (private(0), photo("blurred by a step"), 160, Drop.PHOTO_CHANGED),
        (reserved(private(0)), reserved(private(0)), 160, Drop.OPTED_OUT),
    ],
    ids=["old", "new", "old and scaled", "edited", "old and reserved"],
)
def test_the_published_hash_may_be_of_either_format(stored, published, side, reason, tmp_path):
    with PackWriter(str(tmp_path), "in") as pack:
        span = pack.add(stored)
    request = ResizeRequest(
        "", span, sha256(published), side, sha256(stored), blurs=False, was_blurred=False
    )
    with PackWriter(str(tmp_path), "out") as pack:
        (found,) = ResizeCache(str(tmp_path), "", None, exact=True).annotate([request], pack)
    assert found.reason == reason
    assert reason or b"SECRET" not in (tmp_path / "out").read_bytes()
