"""Exports of a crowd of photos that look alike, which no two searches sort in the same way."""

import tarfile
from pathlib import Path

import pytest

import imgsum
from imgsum.cli.main import main
from tests.support import scripted
from tests.support.crawls import Crawl, drops, notice, photo, rows
from tests.support.pictures import saved, template_shot


def tables(folder):
    shards = (path for table in ("groups", "alt_text") for path in folder.glob(f"{table}/*"))
    return {path.relative_to(folder): path.read_bytes() for path in shards}


def exported(sources, out):
    imgsum.export(sources, out, workers=1)
    return out


def built(crawl):
    imgsum.build(crawl.path, crawl.path.with_suffix(""), scripted.settings(), workers=1)
    return crawl.path.with_suffix("")


@pytest.fixture(scope="module")
def tins(tmp_path_factory):
    with Crawl(tmp_path_factory.mktemp("tins") / "tins.warc") as crawl:
        crawl.shop("https://elm.example/hats", "hats", [photo("hats", n) for n in range(6)])
        for page in range(45):
            shots = (template_shot(f"No. {page}{n}", 200) for n in range(6))
            photos = [saved(shot, exif=notice("tins#")) for shot in shots]
            crawl.shop(f"https://shop{page % 2}.example/{page}/tins", "tins", photos)
    return built(crawl)


def test_a_plain_export_keeps_every_row(tins, tmp_path):
    assert len(rows(tins, "groups")) > 1
    assert tables(exported(tins, tmp_path / "once")) == tables(tins)
    assert tables(exported(tmp_path / "once", tmp_path / "twice")) == tables(tins)


def test_a_merge_loses_only_the_other_datasets_copies(tins, tmp_path):
    with Crawl(tmp_path / "more.warc") as crawl:
        crawl.shop("https://fir.example/rugs", "rugs")
        smaller = [photo("hats", n, (140, 105)) for n in range(6)]
        crawl.shop("https://fir.example/hats", "hats", smaller)
    merged = exported([tins, built(crawl)], tmp_path / "merged")
    assert list(drops(merged, "group").values()) == ["duplicate"]
    assert [row for row in rows(merged, "groups") if row["summary"] != "rugs"] == rows(
        tins, "groups"
    )
    assert tables(exported(merged, tmp_path / "again")) == tables(merged)


@pytest.mark.parametrize("version", [1, 2])
def test_an_old_dataset_keeps_its_ids_and_splits(version, tmp_path):
    with tarfile.open(Path(__file__).parents[1] / f"released/format-{version}.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    old, new = tmp_path / "dataset", exported(tmp_path / "dataset", tmp_path / "new")
    assert tables(old).keys() == tables(new).keys()
    for table in ("groups", "alt_text"):
        assert {row["id"] for row in rows(new, table)} == {row["id"] for row in rows(old, table)}
    assert main(["verify", str(new)]) == 0
