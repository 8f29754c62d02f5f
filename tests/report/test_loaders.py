"""The card and croissant.json, through the libraries that they are for."""

import json
import shutil

import mlcroissant
import pytest
from PIL import Image

from tests.report import shops
from tests.support.crawls import by_url, rows


def test_datasets_gives_the_splits_that_have_rows_with_decoded_images(datasets, parquet):
    groups = datasets.load_dataset(str(parquet), "groups")
    assert groups.num_rows == {"train": 3, "validation": 1}
    assert [image.size for image in groups["validation"][0]["images"]][-2:] == [
        (160, 120),
        (320, 240),
    ]
    pairs = datasets.load_dataset(str(parquet), "alt_text")
    assert sum(pairs.num_rows.values()) == len(rows(parquet, "alt_text"))
    assert isinstance(pairs["train"][0]["image"], Image.Image)


def test_a_shard_alone_has_decoded_images_too(datasets, parquet):
    pattern = str(parquet / "groups" / "train-*")
    groups = datasets.load_dataset("parquet", data_files=pattern, split="train")
    assert isinstance(groups[0]["images"][0], Image.Image)


def test_a_rebuild_is_not_read_from_the_old_cache(datasets, published, blocked):
    def photos():
        groups = datasets.load_dataset(str(published), "groups", split="train")
        return sum(map(len, groups["image_urls"]))

    before = photos()
    shutil.rmtree(published)
    shutil.copytree(blocked, published)
    assert photos() == before - 1


def test_datasets_reads_a_release_without_pixels(datasets, no_pixels):
    row = datasets.load_dataset(str(no_pixels), split="validation")[0]
    assert row == by_url(no_pixels, "groups")[shops.MUGS]
    assert "images" not in row


def test_datasets_reads_webdataset_groups_of_unequal_size(datasets, webdataset):
    groups = datasets.load_dataset(str(webdataset), "groups", split="train")
    sizes = [sum(isinstance(value, Image.Image) for value in row.values()) for row in groups]
    assert sizes == [len(row["npy"]) for row in groups]
    assert sorted(sizes) == [5, 5, 7]
    pair = datasets.load_dataset(str(webdataset), "alt_text", split="train")[0]
    assert (pair["jpg"].width, pair["txt"]) == (pair["json"]["width"], pair["json"]["caption"])


@pytest.mark.parametrize("build", ["tfrecord", "nothing_kept"])
def test_datasets_never_takes_pages_or_audit_for_the_data(datasets, build, request):
    with pytest.raises(FileNotFoundError):
        datasets.load_dataset(str(request.getfixturevalue(build)))


def test_the_card_says_what_the_dataset_is(any_build):
    card = (any_build / "README.md").read_text()
    assert "| 3 | 1 | 0 |" in card
    assert "shops.warc.gz" in card and "split.validation = 0.3" in card
    assert "remain the property of their owners" in card
    assert str(any_build.parents[1]) not in card


def test_croissant_validates_and_names_every_shard(any_build):
    metadata = mlcroissant.Dataset(any_build / "croissant.json").metadata
    assert not metadata.issues.errors
    named = [path for files in metadata.file_sets for path in any_build.glob(files.includes[0])]
    shards = json.loads((any_build / "manifest.json").read_text())["shards"]
    assert sorted(named) == [any_build / shard["path"] for shard in shards]


def test_croissant_validates_when_nothing_was_kept(nothing_kept):
    assert mlcroissant.Dataset(nothing_kept / "croissant.json").metadata.record_sets == []


@pytest.mark.parametrize("build", ["parquet", "no_pixels"])
def test_mlcroissant_reads_the_rows(build, request):
    folder = request.getfixturevalue(build)
    dataset = mlcroissant.Dataset(folder / "croissant.json")
    records = {record["groups/url"].decode(): record for record in dataset.records("groups")}
    stored = by_url(folder, "groups")
    assert records.keys() == stored.keys()
    mugs = records[shops.MUGS]
    assert (mugs["groups/split"], mugs["groups/summary"]) == (b"validation", b"mugs")
    assert mugs["groups/embeddings"] == stored[shops.MUGS]["embeddings"]
    pairs = list(dataset.records("alt_text"))
    assert len(pairs) == len(rows(folder, "alt_text"))
    if build == "parquet":
        assert [image.width for image in mugs["groups/images"]] == mugs["groups/widths"]
        assert pairs[0]["alt_text/image"].width == pairs[0]["alt_text/width"]
