"""What a run may replace, and what it must leave to its user."""

import hashlib
import os
import shutil
import tarfile
from pathlib import Path

import pytest

import imgsum
from imgsum.cli.main import main
from imgsum.pipeline import install
from tests.support import scripted
from tests.support.crawls import Crawl, contents, photo, rows
from tests.support.names import names  # noqa: F401 - no name leaves loopback

SHARD = "groups/train-00000.parquet"


def build(inputs, out, overwrite=False, **sections):
    return imgsum.build(inputs, out, scripted.settings(**sections), workers=1, overwrite=overwrite)


def export(sources, out, **options):
    return imgsum.export(sources, out, workers=1, **options)


def held(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def edit(path):
    path.write_bytes(path.read_bytes() + b"my edit")
    return path.read_bytes()


@pytest.fixture
def rugs(tmp_path):
    """Another crawl, under the same file names."""
    for name in "ab":
        with Crawl(tmp_path / f"other/crawl/{name}.warc.gz") as crawl:
            crawl.shop(f"https://{name}.example/rugs", "rugs")
    return tmp_path / "other/crawl"


def test_other_inputs_are_refused_until_it_is_overwritten(small, built, rugs, tmp_path, capsys):
    (tmp_path / "s.toml").write_text(scripted.LANGUAGE_TOML + scripted.VISION_TOML)
    flags, before = ["--out", str(built), "--config", str(tmp_path / "s.toml")], held(built)
    for inputs in (rugs, small / "crawl/a.warc.gz"):
        assert main(["build", str(inputs), *flags]) == 2
        said = capsys.readouterr().err
        assert "other inputs" in said and "--overwrite" in said and said.count("\n") == 1
    assert held(built) == before
    shutil.rmtree(built / "work")
    assert main(["build", str(rugs), *flags, "--overwrite", "--workers", "1"]) == 0
    assert {group["summary"] for group in rows(built, "groups")} == {"rugs"}
    assert main(["scan", str(rugs), *flags, "--overwrite", "--workers", "1"]) == 0
    assert not (built / "groups").exists() and not (built / "report.html").exists()


def test_a_moved_crawl_is_the_same_and_its_dataset_may_be_exported_again(small, built, tmp_path):
    first = export(built, tmp_path / "release")
    moved = shutil.copytree(small / "crawl", tmp_path / "moved", copy_function=shutil.copy)
    (moved / "a.warc.gz").rename(moved / "renamed.warc.gz")
    build(moved, built, groups={"max_images": 5})
    again = export(built.rename(tmp_path / "elsewhere"), tmp_path / "release")
    assert again.id == first.id and again.counts["image"].kept == 15


def test_an_export_knows_its_sources_by_more_than_their_names(built, rugs, tmp_path):
    release, namesake = tmp_path / "release", tmp_path / "other/out"
    export(built, release)
    build(rugs, namesake)
    with pytest.raises(imgsum.UsageError, match=r"an export of other datasets.*--overwrite"):
        export(namesake, release)
    with pytest.raises(imgsum.UsageError, match="holds an export"):
        build(rugs, release)
    assert export(namesake, release, overwrite=True).counts["group"].kept == 2


def test_an_export_never_writes_where_it_reads(built, tmp_path):
    (tmp_path / "link").symlink_to(built)
    linked = tmp_path / "linked"
    shutil.copytree(built, linked, copy_function=os.symlink)
    inner = shutil.copytree(built, linked / "inner")
    before = held(built)
    for source, out in [
        (built, tmp_path / "link"),
        (tmp_path / "link", built),
        (built, tmp_path / "link/groups/new"),
        (linked, built),
        (inner, linked),
    ]:
        with pytest.raises(imgsum.UsageError, match=r"to (be )?export"):
            export(source, out, overwrite=True)
    assert held(built) == before


def test_a_users_files_and_edits_survive(small, built, capsys):
    added = ["audit/notes.txt", "groups/mine/x.json", "pages/00007.parquet", "my.partial-results"]
    mine = {name: name.encode() for name in [*added, "work/.partial-notes"]}
    for name, data in [*mine.items(), ("alt_text/train-00000.tar", b"in the way")]:
        (built / name).parent.mkdir(exist_ok=True)
        (built / name).write_bytes(data)
    mine |= {name: edit(built / name) for name in ("README.md", "report.html")}
    shard = edit(built / SHARD)
    for format in ("webdataset", "parquet"):
        build(small / "crawl", built, output={"format": format})
        assert mine.items() <= held(built).items()
        (line,) = (line for line in capsys.readouterr().err.splitlines() if "README" in line)
        assert "README.new.md" in line and ("set-aside" in line) == (format == "webdataset")
    assert sorted(held(built / "set-aside").values()) == sorted([shard, b"in the way"])
    assert not list(built.glob("*/*.tar")) and not (built / "croissant.new.json").exists()
    assert main(["explain", str(built), "https://alder.example/boots"]) == 0

    sofa = hashlib.sha256(photo("sofas", "https://cedar.example/sofas1")).hexdigest()
    (built.parent / "block.txt").write_text(sofa)
    (built / "README.new.md").rename(built / "README.md")
    edit(built / SHARD)
    build(small / "crawl", built, block=str(built.parent / "block.txt"))
    assert list(held(built / "set-aside").values()) == [b"in the way"]
    assert b"my edit" not in (built / "report.html").read_bytes()
    assert not list(built.glob("*.new.*"))

    report = edit(built / "report.html")  # which no longer holds the photo
    build(small / "crawl", built, release={"creator": "A"})
    assert (built / "report.html").read_bytes() == report
    imgsum.scan(small / "crawl", built, scripted.settings(), workers=1, overwrite=True)
    assert build(small / "crawl", built).counts["image"].kept == 17


def test_a_run_that_is_killed_while_it_installs_recovers(small, built, rugs, monkeypatch):
    card, move, moves = edit(built / "README.md"), install._move, iter(range(3))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(install, "_move", lambda *to: 1 / 0 if next(moves, -1) < 0 else move(*to))
        build(small / "crawl", built, output={"format": "tfrecord"})
    assert not (built / "manifest.json").exists()
    with pytest.raises(imgsum.UsageError, match="other inputs"):
        build(rugs, built)
    build(small / "crawl", built)
    assert contents(built) == contents(small / "out") and main(["verify", str(built)]) == 0
    assert (built / "README.md").read_bytes() == card and not (built / "set-aside").exists()


@pytest.mark.parametrize("version", [1, 2])
def test_an_old_formats_card_is_replaced_unless_it_was_edited(version, tmp_path):
    with tarfile.open(Path(__file__).parents[1] / f"released/format-{version}.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    dataset = tmp_path / "dataset"
    card, croissant = edit(dataset / "README.md"), (dataset / "croissant.json").read_bytes()
    os.utime(dataset / "README.md", (0, (dataset / "manifest.json").stat().st_mtime + 60))
    imgsum.build(tmp_path / "crawl.warc.gz", dataset, tmp_path / "settings.toml", workers=1)
    assert (dataset / "README.md").read_bytes() == card
    assert croissant in held(dataset / "set-aside").values()
    assert sorted(path.name for path in dataset.glob("*.new.*")) == ["README.new.md"]
    assert main(["verify", str(dataset)]) == 0
