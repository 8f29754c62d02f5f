"""A removal holds until it is lifted, and leaves no trace."""

import hashlib
import json
import shutil

import pytest

import imgsum
from imgsum.cli.main import main
from tests.support import scripted
from tests.support.crawls import Crawl, by_url, everything_in, listing, photo, rows

ALDER, BIRCH, CEDAR = (f"https://{name}.example" for name in ("alder", "birch", "cedar"))
FACE = photo("sofas", "face", (320, 240))
SHA256 = hashlib.sha256(FACE).hexdigest()
REQUESTS = f"*.birch.example\n{ALDER}/boots/?utm_source=mail asked in May\n{SHA256}\nelm.example\n"
TRACES = ["birch", f"{ALDER}/boots", "by-price", SHA256, f"{CEDAR}/sofas/0.jpg", "elm.example"]


def build(crawl, out, **settings):
    return imgsum.build(crawl, out, scripted.settings(**settings), workers=1)


def export(sources, out, **settings):
    imgsum.export(sources, out, settings, workers=1)
    return out


def sizes(folder):
    return {url: len(group["images"]) for url, group in by_url(folder, "groups").items()}


def traces_in(folder, *leave_out):
    stored = everything_in(folder, leave_out)
    return [trace for trace in TRACES if trace in stored]


LEFT = {f"{ALDER}/rugs": 6, f"{CEDAR}/sofas": 6}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """`whole` has everything, and `removed` is the same build after the requests."""
    folder = tmp_path_factory.mktemp("removals")
    with Crawl(folder / "crawl/birch.warc") as crawl:
        crawl.shop(f"{BIRCH}/hats", "hats")
    with Crawl(folder / "crawl/others.warc") as crawl:
        boots = crawl.shop(f"{ALDER}/boots", "boots")
        for sorting in ("boots?sort_by=price", "by-price"):
            crawl.page(f"{ALDER}/{sorting}", listing("boots", boots[::-1]))
        crawl.shop(f"{ALDER}/rugs", "rugs")
        crawl.shop(f"{CEDAR}/sofas", "sofas", [FACE, *(photo("sofas", n) for n in range(6))])
    (folder / "block.txt").write_text(REQUESTS)
    build(folder / "crawl", folder / "whole")
    shutil.copytree(folder / "whole", folder / "removed")
    build(folder / "crawl", folder / "removed", block=str(folder / "block.txt"))
    return folder


def test_a_build_names_nothing_that_was_removed(folder, capsys):
    assert traces_in(folder / "whole", "work") == TRACES[:-1]
    assert sizes(folder / "removed") == LEFT
    assert traces_in(folder / "removed", "work") == []
    assert main(["verify", str(folder / "removed")]) == 0
    assert main(["explain", str(folder / "removed"), f"{BIRCH}/hats"]) == 0
    assert "removed by a block list" in capsys.readouterr().out


def test_it_says_which_entries_matched_nothing(folder, capsys):
    build(folder / "crawl", folder / "removed", block=str(folder / "block.txt"))
    said = capsys.readouterr().err
    assert "Nothing to do" in said
    assert "1 of the block list's 4 entries matched nothing (line 4)" in said


def test_a_rebuild_remembers_until_an_entry_is_lifted(folder, tmp_path):
    out = shutil.copytree(folder / "removed", tmp_path / "out")
    build(folder / "crawl", out, output={"shard_megabytes": 1})
    assert sizes(out) == LEFT and traces_in(out, "work") == []
    (tmp_path / "lifted.txt").write_text("www.birch.example")
    build(folder / "crawl", out, unblock=str(tmp_path / "lifted.txt"))
    assert sizes(out) == LEFT | {f"{BIRCH}/hats": 6}
    (out / "removals.json").unlink()
    with pytest.raises(imgsum.ImgsumError, match=r"removals\.json is missing"):
        build(folder / "crawl", out)


def test_an_export_remembers_for_itself_and_for_merges(folder, tmp_path):
    release = export(folder / "whole", tmp_path / "release", block=str(folder / "block.txt"))
    assert sizes(release) == LEFT and traces_in(release) == []
    assert sizes(export(folder / "whole", release, output={"shard_megabytes": 1})) == LEFT
    merged = export([folder / "whole", release], tmp_path / "merged")
    assert sizes(merged) == LEFT and traces_in(merged) == []
    assert main(["verify", str(merged)]) == 0


def test_a_release_without_pixels_loses_a_photo_and_its_pair(folder, tmp_path):
    bare = export(folder / "whole", tmp_path / "bare", output={"pixels": False})
    release = export(bare, tmp_path / "release", block=str(folder / "block.txt"))
    assert {g["url"]: len(g["image_urls"]) for g in rows(release, "groups")} == LEFT
    assert len(rows(release, "alt_text")) == 12 and traces_in(release) == []


def test_an_export_of_format_2_goes_on_only_with_its_list(folder, tmp_path):
    block = str(folder / "block.txt")
    out = export(folder / "whole", tmp_path, block=block)
    (out / "removals.json").unlink()
    manifest = json.loads((out / "manifest.json").read_text())
    manifest["settings"]["block"] = "block.txt"
    manifest |= {"format_version": 2, "removals": 0, "fingerprint": "", "source_ids": []}
    manifest |= {"sources": ["whole"], "inputs": ["birch.warc", "others.warc"]}
    (out / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(imgsum.ImgsumError, match="give it once more with --block"):
        export(folder / "whole", out)
    assert sizes(export(folder / "whole", out, block=block)) == LEFT


def test_a_later_copy_under_another_url_goes_too(folder, tmp_path):
    with Crawl(tmp_path / "later.warc") as crawl:
        photos = [photo("sofas", "face", (240, 180)), *(photo("sofas", -n) for n in range(1, 6))]
        urls = crawl.shop("https://fir.example/sofas", "sofas", photos)
    build(crawl.path, tmp_path / "later")
    merged = export([folder / "removed", tmp_path / "later"], tmp_path / "merged")
    assert by_url(merged, "groups")["https://fir.example/sofas"]["image_urls"] == urls[1:]


def test_an_export_that_is_stopped_leaves_no_trace_and_does_not_forget(
    folder, tmp_path, monkeypatch
):
    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("imgsum.pipeline.publishing.install", stop)
        export(folder / "whole", tmp_path, block=str(folder / "block.txt"))
    assert traces_in(tmp_path) == []
    assert sizes(export(folder / "whole", tmp_path)) == LEFT


@pytest.mark.parametrize("was_stopped", [False, True])
def test_the_list_of_an_earlier_release_is_remembered(folder, tmp_path, was_stopped):
    """Those kept its text in work/, and no removals.json."""
    out = shutil.copytree(folder / "whole", tmp_path / "out")
    manifest = json.loads((out / "manifest.json").read_text())
    manifest["settings"]["block"] = "gone.txt"
    (out / "manifest.json").write_text(json.dumps(manifest | {"fingerprint": ""}))
    if was_stopped:
        (out / "manifest.json").unlink()
    (out / "work/block").mkdir()
    (out / "work/block/0.txt").write_text(REQUESTS)
    build(folder / "crawl", out)
    assert sizes(out) == LEFT and len(rows(out, "alt_text")) == 12


def test_a_blocked_photo_goes_at_every_size_of_its_url(tmp_path):
    """The two files do not look alike, so only their URLs tie them together."""
    with Crawl(tmp_path / "sizes.warc") as crawl:
        for page, size, image in (("sofas", 320, FACE), ("sale", 160, photo("sofas", "crop"))):
            urls = [f"{CEDAR}/face.jpg?width={size}", *(f"{CEDAR}/{page}{n}.jpg" for n in range(5))]
            crawl.page(f"{CEDAR}/{page}", listing("sofas", urls))
            for n, url in enumerate(urls):
                crawl.response(url, photo("sofas", f"{page}{n}") if n else image)
    (tmp_path / "block.txt").write_text(SHA256)
    build(crawl.path, tmp_path / "out", block=str(tmp_path / "block.txt"))
    assert sizes(tmp_path / "out") == {f"{CEDAR}/sofas": 5, f"{CEDAR}/sale": 5}
