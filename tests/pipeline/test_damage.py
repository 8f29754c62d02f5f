"""Damage to the work folder is noticed and redone, and never reaches the dataset."""

import os
import shutil

import pytest

import imgsum
from imgsum.cli.main import main
from tests.support import scripted
from tests.support.crawls import Crawl, contents, photo, rows


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def zero(path):
    path.write_bytes(bytes(path.stat().st_size))


def cut(path):
    path.write_bytes(path.read_bytes()[:-9])


def empty(path):
    path.write_bytes(b"")


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("probe/*.pack", flip_a_bit),
        ("probe/*.pack", os.remove),
        ("cache/vision-*/*.pack", zero),
        ("cache", shutil.rmtree),
        ("stages/annotate-*/*.samples.parquet", flip_a_bit),
        ("stages/*/*.parquet", cut),
        ("scan/*/*.parquet", zero),
        ("**/*.done", empty),
        ("imgsum.json", empty),
    ],
)
def test_the_next_build_gives_the_same_rows(small, built, pattern, damage):
    paths = list((built / "work").glob(pattern))
    assert paths
    for path in paths:
        damage(path)
    imgsum.build(small / "crawl", built, scripted.settings(release={"creator": "A"}), workers=1)
    assert contents(built) == contents(small / "out")


@pytest.mark.parametrize("table", ["groups", "pages", "audit"])
def test_verify_finds_a_flipped_bit_and_the_same_command_mends_it(small, built, table, capsys):
    flip_a_bit(path := next((built / table).iterdir()))
    assert main(["verify", str(built)]) == 1
    assert f"{path.name} has changed" in capsys.readouterr().out
    imgsum.build(small / "crawl", built, scripted.settings(), workers=1)
    assert main(["verify", str(built)]) == 0


def test_a_file_that_changed_unnoticed_never_lends_a_url_anothers_photo(tmp_path, monkeypatch):
    monkeypatch.setattr("imgsum.sources.stamps._END_BYTES", 0)  # as if only its middle changed

    def write(order):
        with Crawl(tmp_path / "crawl.warc") as crawl:
            urls = crawl.shop("https://alder.example/boots", "boots", [None] * 6)
            for n in order:
                crawl.response(urls[n], photo("boots", n))
        os.utime(crawl.path, (0, 0))
        return crawl.path

    imgsum.scan(write(range(6)), tmp_path / "out", scripted.settings(), workers=1)
    imgsum.build(write(reversed(range(6))), tmp_path / "out", scripted.settings(), workers=1)
    (group,) = rows(tmp_path / "out", "groups")
    assert [image["bytes"] for image in group["images"]] == [photo("boots", n) for n in range(6)]


def test_an_empty_block_flag_is_refused(small, tmp_path, capsys):
    assert main(["build", str(small / "crawl"), "--out", str(tmp_path), "--block", ""]) == 2
    assert "block = ''" in capsys.readouterr().err


def test_a_files_name_cannot_command_the_terminal_or_the_card(small, tmp_path, capsys):
    path = tmp_path / "a\x1b[31m\u202e.warc.gz"
    path.write_bytes((small / "crawl/a.warc.gz").read_bytes()[:-99])
    (tmp_path / "settings.toml").write_text(scripted.LANGUAGE_TOML + scripted.VISION_TOML)
    where = ["--out", str(tmp_path / "out"), "--config", str(tmp_path / "settings.toml")]
    assert main(["build", str(path), *where]) == 0
    said = "".join(capsys.readouterr()) + (tmp_path / "out/README.md").read_text()
    assert "x1b" in said and said.replace("\n", "").isprintable()


def test_many_tiny_files_leave_few_in_pages_and_audit(tmp_path):
    for n in range(60):
        with Crawl(tmp_path / f"crawl/{n}.warc") as crawl:
            crawl.page(f"https://news.example/{n}", "<title>News</title><p>It rained.")
    imgsum.scan(tmp_path / "crawl", tmp_path / "out", scripted.settings(), workers=1)
    for table in ("pages", "audit"):
        assert len(list((tmp_path / "out" / table).iterdir())) == 1
        assert len(rows(tmp_path / "out", table)) == 60
