import hashlib
import tarfile
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import imgsum
from imgsum.storage.shards import tfrecord, webdataset
from tests.report import shops
from tests.report.test_verify import manifest_of
from tests.support import scripted


class Words(imgsum.GroupStep):
    columns = {"words": int}

    def process(self, group):
        return {"words": len(group.summary.split())}


def drop_column(folder, table, column):
    """The manifest gets the new checksum, as if a faulty build had written the file."""
    path = min((folder / table).iterdir())
    pq.write_table(pq.read_table(path).drop_columns(column), path)
    data = path.read_bytes()
    with manifest_of(folder) as manifest:
        for file in manifest["shards"] + manifest.get("files", []):
            if folder / file["path"] == path:
                file |= {"bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()}


@pytest.mark.parametrize(
    ("table", "column"),
    [
        ("groups", "summary"),
        ("groups", "image_urls"),
        ("groups", "images"),
        ("alt_text", "embedding"),
        ("alt_text", "fit"),
        ("pages", "title"),
        ("audit", "reason"),
    ],
)
def test_parquet(command, published, table, column):
    drop_column(published, table, column)
    code, out, _ = command("verify", published, "--copy-sample", 0)
    assert code == 1 and f"it lacks the column {column}\n" in out


@pytest.mark.parametrize(("version", "column"), [(1, "labels"), (2, "fits")])
def test_released_formats(command, tmp_path, version, column):
    with tarfile.open(Path(__file__).parents[1] / f"released/format-{version}.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    drop_column(tmp_path / "dataset", "groups", column)
    assert f"it lacks the column {column}\n" in command("verify", tmp_path / "dataset")[1]


@pytest.mark.parametrize(
    ("format", "module", "writer"),
    [("tfrecord", tfrecord, "_example"), ("webdataset", webdataset, "_members")],
)
def test_a_users_column_in_the_other_formats(
    command, crawl, tmp_path, monkeypatch, format, module, writer
):
    write = getattr(module, writer)

    def faulty(row, schema):
        at = schema.get_field_index("words")
        return write(row, schema.remove(at) if at >= 0 else schema)

    monkeypatch.setattr(module, writer, faulty)
    settings = scripted.settings(split=shops.SPLIT, output={"format": format})
    imgsum.build(crawl, tmp_path / "out", settings, workers=1, steps=[Words()])
    code, out, _ = command("verify", tmp_path / "out")
    assert code == 1 and "it lacks the column words\n" in out
