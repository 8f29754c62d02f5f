"""The command as a user meets it."""

import json
import subprocess
import sys
from collections import Counter

import pytest

from imgsum.cli.main import main
from tests.support import scripted
from tests.support.crawls import Crawl, rows


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Crawl("crawl.warc") as crawl:
        crawl.shop("https://alder.example/boots")
    (tmp_path / "notes.warc").write_text("Remember the milk.\n")
    (tmp_path / "typo.toml").write_text("[images]\nmin_sid = 3\n")
    (tmp_path / "model.toml").write_text('[language]\nbackend = "locale"\n')
    (tmp_path / "scripted.toml").write_text(scripted.LANGUAGE_TOML)
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos/holiday.jpg").touch()
    return tmp_path


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("build missing.warc --out out", "missing.warc"),
        ("build *.warc.gz --out out", "*.warc.gz"),
        ("build notes.warc --out out", "notes.warc"),
        ("build crawl.warc --out photos", "holds other data (holiday.jpg)"),
        ("build crawl.warc --out notes.warc", "is a file"),
        ("build crawl.warc", "--out"),
        ("build crawl.warc --out out --config typo.toml", "min_sid"),
        ("build crawl.warc --out out --config none.toml", "none.toml"),
        ("build crawl.warc --out out --config model.toml", "language.backend"),
        ("build crawl.warc --out out --block none.txt", "none.txt"),
        ("build crawl.warc --out out --workers 0", "workers"),
        ("build crawl.warc --out out --max-files 0", "max_files"),
        ("build crawl.warc --out out --format csv", "csv"),
        ("build crawl.warc --out out --fetch-allow lan", "lan"),
        ("build crawl.warc --out out --fetsh", "--fetsh"),
        ("scan crawl.warc --out out --fetch", "--fetch"),
        ("scan crawl.warc --out out --runner=Flunk", "Flunk"),
        ("scan crawl.warc --out out --direct_num_workers=two", "direct_num_workers"),
        ("bild", "bild"),
    ],
)
def test_a_wrong_call_gets_one_line_before_any_work(here, capsys, call, cause):
    assert main(call.split()) == 2
    out, err = capsys.readouterr()
    assert not out
    assert cause in err
    assert len(err.splitlines()) == 1
    assert not (here / "out").exists()


def test_scan_prints_its_funnel_and_keeps_progress_apart(here, capsys):
    call = "scan crawl.warc --out out --config scripted.toml --runner DirectRunner"
    assert main(call.split()) == 0
    out, err = capsys.readouterr()
    assert out.split() == ["found", "kept", "dropped", "pages", "1", "1"]
    assert "Scanning" in err
    assert [page["summary"] for page in rows("out", "pages")] == ["boots"]


def test_every_real_archive_gives_its_pages_and_damage_is_named(shared, here, capsys):
    folder = shared / "data/archives"
    expected = json.loads((folder / "expected.json").read_text())
    # The list counts only response records. This file holds a page as a resource record.
    expected["webrecorder-resource.warc.gz"] |= {"html_pages": 1, "titles": ["Example Domain"]}
    assert main(["scan", str(folder), "--out", "out", "--config", "scripted.toml"]) == 0
    pages = rows("out", "pages")
    found = Counter(page["file"].rpartition("/")[2] for page in pages)
    assert found == +Counter({name: file["html_pages"] for name, file in expected.items()})
    out = capsys.readouterr().out
    audited = {row["url"] for row in rows("out", "audit") if row["reason"] == "file_damaged"}
    for name, file in expected.items():
        titles = {page["title"] for page in pages if page["file"].endswith(f"/{name}")}
        assert titles >= set(file["titles"])
        assert (f"{folder / name}\n" in out) == (str(folder / name) in audited) == file["damaged"]


def test_help_loads_no_heavy_library():
    code = (
        "import sys\nfrom imgsum.cli.main import main\n"
        "try: main(['--help'])\nfinally: print(*sys.modules, file=sys.stderr)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "build" in done.stdout
    assert not {"apache_beam", "torch", "numpy", "pydantic", "pyarrow"} & set(done.stderr.split())


def test_importing_imgsum_leaves_a_programs_logging_alone():
    code = (
        "import logging, imgsum\n"
        "imgsum.build, imgsum.Settings\n"
        "loggers = [logging.root, *logging.root.manager.loggerDict.values()]\n"
        "filters = [f for logger in loggers for f in getattr(logger, 'filters', [])]\n"
        "print([f for f in filters if f.__module__.startswith('imgsum')], logging.root.handlers)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout == "[] []\n"


def test_without_the_cloud_extras_a_wrong_call_still_gets_one_line(tmp_path):
    code = (
        "import sys\n"
        "sys.modules.update(dict.fromkeys(['apitools', 'boto3', 'google.cloud', 'google.auth']))\n"
        "from imgsum.cli.main import main\n"
        "sys.exit(main(['build', 'missing.warc', '--out', 'out']))"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1), done.stderr
