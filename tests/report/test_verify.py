import hashlib
import json
import shutil
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from imgsum.report.copies import Copies, StoredPhoto
from imgsum.storage import files
from tests.cloud import stores
from tests.cloud.seal import sealed
from tests.report import shops
from tests.support.crawls import by_url, photo
from tests.support.scripted import vector

TRAIN = "groups/train-00000.parquet"


@contextmanager
def manifest_of(folder):
    manifest = json.loads((folder / "manifest.json").read_text())
    yield manifest
    (folder / "manifest.json").write_text(json.dumps(manifest))


def rewrite(folder, path, change):
    """As a faulty build would have written it: the manifest has the new checksum."""
    table = pq.read_table(folder / path)
    pq.write_table(pa.Table.from_pylist(change(table.to_pylist()), table.schema), folder / path)
    data = (folder / path).read_bytes()
    with manifest_of(folder) as manifest:
        (shard,) = (shard for shard in manifest["shards"] if shard["path"] == path)
        shard |= {"bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()}


@pytest.fixture
def problems(command, published):
    def run():
        code, out, err = command("verify", published)
        assert code == 1 and err.count("\n") == 1
        return out

    return run


def test_a_sound_build_passes_and_has_no_resized_copy(command, any_build):
    code, out, err = command("verify", any_build)
    assert (code, err, out.count("  ok: ")) == (0, "", 3)
    assert "0 of the 6 held-out photos " in out


def test_a_resized_copy_in_training_is_reported(command, published):
    small = shops.PHOTOS[shops.HATS][6]
    leak = {"image": {"bytes": small, "path": None}, "image_url": "https://cdn.example/small.jpg"}
    leak |= {"image_sha256": hashlib.sha256(small).hexdigest()}
    rewrite(published, "alt_text/train-00000.parquet", lambda rows: [rows[0] | leak, *rows[1:]])
    _, out, _ = command("verify", published)
    assert "1 of the 6 held-out photos " in out
    assert f"320x240 {shops.MUGS}/5.jpg" in out and "160x120 https://cdn.example/small.jpg" in out


@pytest.mark.parametrize("build", ["blocked", "nothing_kept"])
def test_other_sound_builds_pass(command, build, request):
    assert command("verify", request.getfixturevalue(build))[0] == 0


def test_a_release_without_pages_and_audit_passes(command, published):
    shutil.rmtree(published / "audit")
    shutil.rmtree(published / "pages")
    (published / "groups" / ".DS_Store").touch()
    code, out, _ = command("verify", f"{published}/", "--copy-sample", 2)
    assert code == 0 and "there is no audit/" in out and "of a random 2 held-out" in out


def test_a_missing_and_an_extra_shard(problems, published):
    (published / TRAIN).rename(published / "groups/train-00007.parquet")
    assert f"{TRAIN} is missing" in problems()
    assert "groups/train-00007.parquet is not in the manifest" in problems()


@pytest.mark.parametrize("damage", ["flip", "cut", "empty"])
def test_a_changed_shard_in_every_format(command, any_build, tmp_path, damage):
    folder = shutil.copytree(any_build, tmp_path / "copy", ignore=shutil.ignore_patterns("work"))
    (path,) = folder.glob("groups/train-*")
    data = bytearray(path.read_bytes())
    data[600] ^= 1
    path.write_bytes(data[: {"flip": None, "cut": len(data) // 2, "empty": 0}[damage]])
    code, out, _ = command("verify", folder)
    assert code == 1 and f"{path.name} has changed" in out


def test_lost_rows(problems, published):
    rewrite(published, TRAIN, lambda rows: rows[1:])
    assert f"{TRAIN} has 2 rows, and the manifest says 3" in problems()
    assert "images: 23 were kept, and the shards hold" in problems()


def test_counts_that_do_not_add_up(problems, published):
    with manifest_of(published) as manifest:
        manifest["counts"]["group"]["dropped"]["ungrounded"] += 1
    assert "groups: 9 found, 4 kept, 6 dropped" in problems()
    assert "groups dropped as ungrounded: 4, and audit/ lists 3" in problems()


def test_a_site_in_two_splits(problems, published):
    site = by_url(published, "groups")[shops.MUGS]["site"]
    rewrite(published, TRAIN, lambda rows: [rows[0] | {"site": site}, *rows[1:]])
    assert f"the site {site} is in validation and in train" in problems()


def test_a_held_out_photo_among_the_training_pairs(problems, published):
    leak = {"image_sha256": hashlib.sha256(shops.SHARED).hexdigest()}
    rewrite(published, "alt_text/train-00000.parquet", lambda rows: [rows[0] | leak, *rows[1:]])
    assert "a photo of a held-out row" in problems()


@pytest.mark.parametrize("flags", [["--copy-sample", "-1"], ["--fast"]])
def test_a_wrong_call(command, parquet, flags):
    code, out, err = command("verify", parquet, *flags)
    assert (code, out) == (2, "") and flags[0] in err


def test_copies_need_the_same_shape_and_are_found_in_any_batch():
    def stored(split, name, width=200):
        return StoredPhoto(split, f"{split}/{name}", name, width, 100, vector(name), None)

    copies = Copies(most=2, by_pixels=False)
    copies.see([stored("test", "a"), stored("test", "b"), stored("validation", "c")])
    copies.see([stored("train", "b", width=100), stored("train", "a")])
    for number in range(600):
        copies.see([stored("train", "c" if number == 300 else str(number))])
    copies.finish()
    assert (copies.compared, copies.is_sample) == (2, True)
    ((held_out, training),) = copies.closest
    assert (held_out.url, training.url) == ("validation/c", "train/c")


def test_pixels_tell_a_copy_from_goods_that_only_look_alike():
    def stored(split, name, seed, size):
        embedding = vector("mugs") + 0.5 * vector(name)
        jpeg = photo("mugs", seed, size) if seed else b"damaged"
        return StoredPhoto(split, name, name, *size, embedding / np.linalg.norm(embedding), jpeg)

    copies = Copies(most=10, by_pixels=True)
    copies.see([stored("test", "a", 1, (400, 300)), stored("test", "b", 2, (400, 300))])
    alike = stored("train", "b", 3, (400, 300))
    copies.see([stored("train", "small", 1, (160, 120)), alike, stored("train", "c", 0, (40, 30))])
    copies.finish()
    assert [(copy.held_out.url, copy.training.url) for copy in copies.closest] == [("a", "small")]


@pytest.mark.parametrize("store", [stores.s3, stores.gcs])
def test_verify_and_explain_read_a_bucket(command, webdataset, store):
    with sealed(), store() as bucket:
        root = f"{bucket.use().url}/dataset"
        for path in filter(Path.is_file, webdataset.rglob("*")):
            files.write(f"{root}/{path.relative_to(webdataset)}", path.read_bytes())
        for name, *rest in (["verify"], ["explain", shops.BOOTS]):
            assert command(name, root, *rest, *bucket.flags) == command(name, webdataset, *rest)
