"""What a second run in one folder does again, and what it leaves alone."""

import hashlib
import json
import shutil

import pytest

import imgsum
from imgsum.storage.lock import locked
from tests.support import scripted
from tests.support.crawls import Crawl, by_url, contents, drops, photo, rows


def markers(folder):
    return {path: path.stat().st_mtime_ns for path in (folder / "work").rglob("*.done")}


def stages_done_since(before, folder):
    """Less the last job, which every run does again."""
    new = markers(folder).items() - before.items()
    return {path.parent.name.rpartition("-")[0] or path.parent.name for path, _ in new}


def test_a_finished_build_has_nothing_to_do_even_without_its_work_folder(small, built, capsys):
    shutil.rmtree(built / "work")
    manifest = imgsum.build(small / "crawl", built, scripted.settings())
    assert manifest.counts["group"].kept == 3
    assert "Nothing to do" in capsys.readouterr().err
    with pytest.raises(imgsum.UsageError, match="other inputs or settings"):
        imgsum.build(small / "crawl", built, scripted.settings(strict=True))


def test_a_lost_shard_is_written_again(small, built, asked):
    next((built / "groups").iterdir()).unlink()
    imgsum.build(small / "crawl", built, scripted.settings(), workers=1)
    assert contents(built) == contents(small / "out")
    assert not asked()


def test_only_an_added_file_is_scanned_and_only_its_photos_are_annotated(small, built, asked):
    with Crawl(built.parent / "more.warc") as crawl:
        crawl.shop("https://damson.example/rugs", "rugs")
    before = markers(built)
    imgsum.build([small / "crawl", crawl.path], built, scripted.settings(), workers=1)
    new = [path for path, _ in markers(built).items() - before.items()]
    assert sum("work/scan/" in str(path) for path in new) == 1
    assert sum("work/probe/" in str(path) for path in new) == 1
    assert sum(line.startswith("photo") for line in asked()) == 6
    assert len(rows(built, "groups")) == 4


def test_a_changed_threshold_asks_no_back_end_and_leaves_no_old_rows(small, built, asked):
    before = markers(built)
    imgsum.build(small / "crawl", built, scripted.settings(safety={"threshold": 0.0}), workers=1)
    assert stages_done_since(before, built) == {"annotate"}
    assert not asked()
    assert not rows(built, "groups")
    assert len(list((built / "work/stages").glob("annotate-*"))) == 1


def test_a_block_list_redoes_only_the_last_jobs(small, built, asked):
    sofa = photo("sofas", "https://cedar.example/sofas1")
    block = built.parent / "block.txt"
    block.write_text(
        "# requests\nWWW.Alder.example\nhttp://birch.example/hats/0.jpg\n"
        f"{hashlib.sha256(sofa).hexdigest()}\ncedar.example/sofas/2.jpg\n"
    )
    before = markers(built)
    imgsum.build(small / "crawl", built, scripted.settings(block=str(block)), workers=1)
    assert stages_done_since(before, built) == {"removals"}
    assert not asked()
    assert drops(built, "group") == {
        "": "blocked",
        "https://cedar.example/sofas": "too_few_images",
    }
    assert len(by_url(built, "groups")["https://birch.example/hats"]["images"]) == 5
    assert len(rows(built, "alt_text")) == 5 + 4


def test_retry_failed_asks_again_only_about_what_failed(tmp_path, asked, monkeypatch):
    with Crawl(tmp_path / "crawl.warc") as crawl:
        lamps = [*(photo("lamps", n) for n in range(5)), photo("flaky")]
        crawl.shop("https://alder.example/lamps", "lamps", lamps)
    imgsum.build(crawl.path, tmp_path / "out", scripted.settings(), workers=1)
    asked()
    monkeypatch.setenv("SCRIPTED_RECOVERED", "1")
    imgsum.build(crawl.path, tmp_path / "out", scripted.settings(), workers=1, retry_failed=True)
    assert asked() == [f"photo {hashlib.sha256(photo('flaky')).hexdigest()}"]
    assert len(rows(tmp_path / "out", "groups")[0]["images"]) == 6


def test_two_jobs_cannot_write_one_folder(small, built):
    with locked(str(built / "work")), pytest.raises(imgsum.ImgsumError, match="another imgsum job"):
        imgsum.build(small / "crawl", built, scripted.settings(strict=True))


def test_a_scan_never_replaces_a_dataset(small, built):
    with pytest.raises(imgsum.UsageError, match="holds a built dataset"):
        imgsum.scan(small / "crawl", built, scripted.settings())


@pytest.mark.parametrize("name", ["manifest.json", "work/imgsum.json"])
def test_a_newer_format_is_refused(small, built, name):
    stored = json.loads((built / name).read_text())
    (built / name).write_text(json.dumps(stored | {"format_version": 99}))
    with pytest.raises(imgsum.UsageError, match="newer imgsum"):
        imgsum.build(small / "crawl", built, scripted.settings(strict=True))


def test_a_job_that_is_redone_outdates_the_later_ones(small, built, capsys):
    shutil.rmtree(built / "work/cache")
    shutil.rmtree(next((built / "work/stages").glob("photos-*")))
    imgsum.build(small / "crawl", built, scripted.settings(release={"creator": "A"}), workers=1)
    assert "redoing" not in capsys.readouterr().err
    assert contents(built) == contents(small / "out")
