import io

import numpy as np
import pyarrow.parquet as pq
import pytest
from apache_beam.io.tfrecordio import _TFRecordUtil
from hypothesis import given, settings
from hypothesis import strategies as st

from imgsum.schemas.errors import ImgsumError
from imgsum.schemas.manifest import AddedColumn, Shard
from imgsum.schemas.shards import PIXEL_COLUMNS, columns_of, shard_schema
from imgsum.storage.shards import FORMATS, read_shard
from imgsum.storage.shards.tfrecord import read_examples, write_tfrecord

ADDED = [
    AddedColumn(of="photo", name="corners", type="int", is_list=True),
    AddedColumn(of="photo", name="sharp", type="bool"),
]


def group(name, text="boots", photos=2, dimensions=3):
    return {
        **dict.fromkeys(["url", "site", "title", "summary", "grounded_word"], text),
        **dict.fromkeys(["image_urls", "image_sha256s"], [text] * photos),
        "id": name,
        "images": [{"bytes": bytes([n, 255]), "path": f"{n}.jpg"} for n in range(photos)],
        "widths": list(range(photos)),
        "heights": [2**31 - 1] * photos,
        "embeddings": [np.full(dimensions, n + 0.5, np.float32) for n in range(photos)],
        "labels": [["ankle boots", "shoes"][:n] for n in range(photos)],
        "grounded_photos": 0,
        **dict.fromkeys(["product_names", "captions"], [None, text, ""][:photos]),
        "product_prices": [19.99, None, 12345.67][:photos],
        "currency": text or None,
        "fits": [0.25] * photos if dimensions else None,
        "unsafe_scores": [0.5, None, 0.0][:photos],
        "faces": [2, None, 0][:photos],
        "text_shares": [0.125, None, 0.0][:photos] if dimensions else None,
        "date": None,
        "language": "fr",
        "original_sha256s": [text] * photos,
        "corners": [[1, None], None, []][:photos],
        "sharp": [True, None, False][:photos],
    }


def pair(name, text="boots", photos=1, dimensions=3):
    texts = ["page_url", "site", "alt", "caption", "image_url", "image_sha256", "grounded_word"]
    return {
        **dict.fromkeys(texts, text),
        "id": name,
        "image": {"bytes": b"\xff\xd8", "path": "0.jpg"},
        "width": 200,
        "height": 101,
        "embedding": np.full(dimensions, 0.25, np.float32),
        "labels": ["ankle boots", "shoes"][: photos - 1],
        "fit": None,
        "unsafe_score": 0.5,
        "faces": [2, None, 0][photos - 1],
        "text_share": 0.125,
        "date": text,
        "language": "ja",
        "original_sha256": text,
        "corners": [[1, None], None, []][photos - 1],
        "sharp": [True, None, False][photos - 1],
    }


def written(folder, format, table, rows, pixels=True):
    suffix, write = FORMATS[format]
    with open(folder / f"shard{suffix}", "wb") as file:
        write(file, shard_schema(table, pixels, ADDED), rows)
    return Shard(f"shard{suffix}", table, "train", len(rows), 0, "")


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(("table", "make"), [("groups", group), ("alt_text", pair)])
@settings(max_examples=20)
@given(st.text(), st.integers(1, 3), st.sampled_from([0, 4]), st.booleans())
def test_rows_come_back_the_same(
    tmp_path_factory, format, table, make, text, photos, dimensions, pixels
):
    folder = tmp_path_factory.getbasetemp()
    made = [make("a", text, photos, dimensions), make("b", dimensions=dimensions)]
    rows = [{name: row[name] for name in columns_of(table, pixels, ADDED)} for row in made]
    shard = written(folder, format, table, rows, pixels)
    expected = [{k: v for k, v in row.items() if k not in PIXEL_COLUMNS} for row in rows]
    np.testing.assert_equal(list(read_shard(str(folder), shard, added=ADDED)), expected)
    if pixels:
        first = next(read_shard(str(folder), shard, without=()))
        jpegs = [bytes([n, 255]) for n in range(photos)]
        assert first["images"] == jpegs if table == "groups" else first["image"] == b"\xff\xd8"


@pytest.mark.parametrize("format", FORMATS)
def test_a_cut_shard_is_named(tmp_path, format):
    shard = written(tmp_path, format, "groups", [group("a")])
    path = tmp_path / shard.path
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(ImgsumError, match=f"cannot read .*{shard.path}"):
        list(read_shard(str(tmp_path), shard))


def test_beam_reads_the_tfrecord_framing_and_photos_keep_their_order():
    write_tfrecord(file := io.BytesIO(), shard_schema("groups"), [group("a"), group("b")])
    file.seek(0)
    assert len(list(iter(lambda: _TFRecordUtil.read_record(file), None))) == 2
    file.seek(0)
    assert list(next(read_examples(file))["images"]) == [b"\0\xff", b"\1\xff"]


def test_no_row_group_but_the_last_has_one_row_however_large_the_photos(tmp_path):
    large = {"images": [{"bytes": bytes(5_000_000), "path": "0.jpg"}] * 2}
    shard = written(tmp_path, "parquet", "groups", [group(str(n)) | large for n in range(5)])
    stored = pq.read_metadata(tmp_path / shard.path)
    assert [stored.row_group(n).num_rows for n in range(stored.num_row_groups)] == [2, 2, 1]


def test_a_step_s_own_language_column_in_an_old_dataset_is_read_as_stored(tmp_path):
    shard = written(tmp_path, "parquet", "groups", [group("a") | {"language": None}])
    own = [AddedColumn(of="group", name="language", type="str")]
    assert [row["language"] for row in read_shard(str(tmp_path), shard)] == ["en"]
    assert [row["language"] for row in read_shard(str(tmp_path), shard, added=own)] == [None]
