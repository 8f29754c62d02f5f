import gzip
import os
import zipfile

import pytest
from apache_beam.io.filesystem import FileMetadata
from apache_beam.io.localfilesystem import LocalFileSystem

from imgsum.schemas.errors import ImgsumError, UsageError
from imgsum.schemas.settings.input import InputSettings
from imgsum.sources.archive import read_part
from imgsum.sources.inputs import _rank, find_parts
from tests.support.archives import PACKERS, pages, read, record

WARC = PACKERS["gzip"](pages(2))
WET = gzip.compress(record("", b"", kind="warcinfo") + record("x", b"text", kind="conversion"))
WAT = gzip.compress(record("x", b'{"Container":{},"Envelope":{}}', kind="metadata"))


@pytest.fixture
def crawl(tmp_path, monkeypatch):
    files = {
        "a.warc.gz": WARC,
        "deep [1]/b c.warc.gz": WARC,
        "deep [1]/unnamed": WARC,
        ".hidden/c.warc.gz": WARC,
        "._a.warc.gz": b"\0\5\26\7",
        "text/a.warc.wet.gz": WET,
        "text/a.warc.wat.gz": WAT,
        "other/notes.txt": b"A record starts like this:\n" + pages(1)[0],
        "other/page.warc.gz": b"<html>Access denied</html>",
        "other/empty": b"",
        "other/photo.jpg": bytes(range(255, 0, -1)),
    }
    for name, data in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    with zipfile.ZipFile(tmp_path / "other/book.zip", "w") as book:
        book.writestr("a.txt", "a")
    (tmp_path / "deep [1]/loop").symlink_to(tmp_path)
    (tmp_path / "nothing").mkdir()
    monkeypatch.chdir(tmp_path)
    return tmp_path


def found(*inputs, **settings):
    return [os.path.relpath(part.path) for part in find_parts(inputs, InputSettings(**settings))]


def test_a_folder_gives_its_archives_and_what_is_named_like_one(crawl):
    assert found(".") == [
        "a.warc.gz",
        "deep [1]/b c.warc.gz",
        "deep [1]/unnamed",
        "other/page.warc.gz",
    ]
    assert read(crawl)[-1].url == str(crawl / "other/page.warc.gz")


def test_globs_and_repeats(crawl):
    (crawl / "link.warc.gz").symlink_to("a.warc.gz")
    assert found("a.warc.gz", "*.gz", f"file://{crawl}/a.warc.gz") == ["a.warc.gz"]
    assert found("*/b*", "deep [1]/unnamed") == ["deep [1]/b c.warc.gz", "deep [1]/unnamed"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("missing.warc", "missing.warc does not exist"),
        ("*.wacz", "matches no file"),
        ("nothing", "nothing holds no WARC, ARC or WACZ file"),
        ("other", "other holds no WARC, ARC or WACZ file"),
        ("text", "WET or WAT file, which holds no pages"),
        ("text/a.warc.wet.gz", "WET or WAT file, which holds no pages"),
        ("text/a.warc.wat.gz", "WET or WAT file, which holds no pages"),
        ("other/notes.txt", "is not a WARC, ARC or WACZ file"),
        ("other/page.warc.gz", "is not a WARC, ARC or WACZ file"),
        ("other/book.zip", "is not a WARC, ARC or WACZ file"),
        ("other/photo.jpg", "is not a WARC, ARC or WACZ file"),
        ("other/empty", "is empty"),
        ("", "empty string"),
        ("commoncrawl:latest", "like commoncrawl:CC-MAIN-2025-38"),
        ("ftp://127.0.0.1/a.warc", "ftp://"),
        ("http://", "http://"),
    ],
)
def test_a_wrong_input_gets_one_line(crawl, caplog, name, message):
    with pytest.raises(UsageError, match=message) as error:
        found("a.warc.gz", name)
    assert "\n" not in str(error.value) and not caplog.text


@pytest.mark.parametrize(
    "data",
    [
        b"a.warc.gz\ndeep [1]/b c.warc.gz\n",
        gzip.compress(b"deep [1]/b c.warc.gz\n./a.warc.gz\na.warc.gz", mtime=0),
        b'\xef\xbb\xbf  a.warc.gz \r\n\r\n# more\r\n"deep [1]\\b c.warc.gz",\r\n',
        "a.warc.gz\rdeep [1]/b c.warc.gz\r".encode("utf-16"),
    ],
)
def test_path_lists_as_people_save_them(crawl, monkeypatch, data):
    (crawl / "list").write_bytes(data)
    monkeypatch.chdir("nothing")
    assert found("../list") == ["../a.warc.gz", "../deep [1]/b c.warc.gz"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a.warc.gz\n\nphoto.jpg", "line 3: 'photo.jpg' names no WARC"),
        (b"crawl-data/a.warc.wet.gz", "line 1: .* holds no pages"),
        (b"a.warc.gz\nb.warc.gz", "b.warc.gz', which does not exist"),
        (gzip.compress(b"a.warc.gz\n" * 50_000, mtime=0)[:-20], "is damaged"),
        (b"a.warc.gz\n\x81.warc.gz", "list as text: save it as UTF-8"),
    ],
    ids=["other", "wet", "missing", "cut", "no text"],
)
def test_a_wrong_list_is_refused(crawl, data, message):
    (crawl / "list").write_bytes(data)
    with pytest.raises(UsageError, match=message):
        found("list")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("shift", range(4))
def test_a_long_list_is_read_wherever_its_characters_fall(crawl, encoding, shift):
    text = f"a.warc.gz\n#{' ' * shift}я{'🐁' * 20_000}\n"
    (crawl / "list").write_bytes(text.encode(encoding))
    assert found("list") == ["a.warc.gz"]


def test_windows_samples_the_same_files(monkeypatch):
    elsewhere = _rank("s3://shops/a.warc.gz", 0)[0]
    with monkeypatch.context() as windows:
        windows.setattr(os, "sep", "\\")
        rank = _rank("C:\\crawl\\a.warc.gz", 0)[0]
    assert rank == elsewhere


def test_common_crawl_paths_resolve_against_the_base(crawl):
    (crawl / "crawl-data").symlink_to(crawl)
    (crawl / "nothing/list").write_text("crawl-data/a.warc.gz")
    assert found("nothing/list", commoncrawl_url=f"{crawl}/") == ["crawl-data/a.warc.gz"]


def test_a_sample_is_seeded_and_grows(crawl):
    for index in range(30):
        (crawl / f"nothing/{index}.warc.gz").write_bytes(WARC)
    few, more = found("nothing", max_files=5), found("nothing", max_files=12)
    assert (len(few), len(more)) == (5, 12)
    assert set(few) < set(more)
    assert more == sorted(more) != found("nothing", max_files=12, seed=1)


def test_the_stamp_follows_the_file(crawl):
    before = find_parts(["a.warc.gz"], InputSettings())
    assert find_parts(["."], InputSettings())[:1] == before
    os.utime("a.warc.gz", ns=(1, 1))
    assert find_parts(["a.warc.gz"], InputSettings())[0].stamp != before[0].stamp


class Bucket(LocalFileSystem):
    """Beam finds a file system by its subclasses. This one lists like an object store."""

    @classmethod
    def scheme(cls):
        return "bucket"

    def has_dirs(self):
        return False

    def exists(self, path):
        return os.path.isfile(path.removeprefix("bucket://"))

    def metadata(self, path):
        status = os.stat(path.removeprefix("bucket://"))
        return FileMetadata(path, status.st_size, status.st_mtime)

    def _list(self, prefix):
        paths = (f"bucket://{top[2:]}/{name}" for top, _, names in os.walk(".") for name in names)
        return (self.metadata(path) for path in paths if path.startswith(prefix))

    def open(self, path, *arguments, **options):
        return super().open(path.removeprefix("bucket://"), *arguments, **options)


@pytest.mark.parametrize("name", ["deep", "deep/", "deep/*.gz", "deep/b c.warc.gz", "deep/list"])
def test_a_beam_file_system(crawl, name):
    (crawl / "deep [1]").rename("deep")
    (crawl / "deep/list").write_text("b c.warc.gz")
    (part,) = find_parts([f"bucket://{name}"], InputSettings())
    assert part.path == "bucket://deep/b c.warc.gz"
    assert len(read(f"bucket://{name}")) == 2
    with pytest.raises(UsageError, match="matches no file"):
        found("bucket://absent")


def test_a_buckets_file_that_is_replaced(crawl):
    path = (crawl / "a.warc.gz").rename(crawl / "nothing/a [1].warc.gz")
    (part,) = find_parts(["bucket://nothing/*"], InputSettings())
    assert len(list(read_part(part, InputSettings(), bool))) == 2
    path.write_bytes(WARC * 2)
    with pytest.raises(ImgsumError, match="changed during the run"):
        next(read_part(part, InputSettings(), bool))
