import gzip
import html
import json
import random
import re
import tracemalloc
import zipfile
import zlib
from io import BytesIO

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st

from imgsum.schemas.crawl import Content, Part, Response
from imgsum.schemas.drops import Drop, Dropped
from imgsum.schemas.errors import ImgsumError
from imgsum.schemas.settings.input import InputSettings
from imgsum.sources.archive import read_part
from imgsum.sources.compression import zstd
from imgsum.sources.inputs import find_parts
from tests.support.archives import HTML, JPEG, PACKERS, pages, read, record, response
from tests.support.servers import gzip_bomb

URL = "http://shop.test/a/b"


@pytest.fixture(scope="module")
def items_of(tmp_path_factory):
    path = tmp_path_factory.mktemp("archives") / "a.warc"

    def items(data, wanted=lambda response: True, **settings):
        path.write_bytes(data)
        return list(read_part(Part(str(path), ""), InputSettings(**settings), wanted))

    return items


def intact(items):
    """With every byte, though a fault just after one may have it marked as truncated."""
    return [item for item in items if isinstance(item, Response) and item.body == HTML]


def whole(items):
    responses = [item for item in items if isinstance(item, Response) and not item.truncated]
    return [int(item.url.rpartition("/")[2]) for item in responses if item.body == HTML]


def faults(items):
    return [item.reason for item in items if isinstance(item, Dropped)]


def chunked(data):
    chunks = [data[at : at + 20] for at in range(0, len(data), 20)]
    return b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in [*chunks, b""])


def test_real_archives_give_what_is_expected(shared):
    folder = shared / "data/archives"
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        if "resource" in name:  # the answers count response records alone
            expected |= {"html_pages": 1, "titles": ["Example Domain"]}
        items = list(read_part(Part(str(folder / name), ""), InputSettings(), lambda _: True))
        responses = [item for item in items if isinstance(item, Response)]
        bodies = [item.body for item in responses if item.content is Content.PAGE]
        found = (re.search(rb"(?is)<title[^>]*>(.*?)</title", body) for body in bodies)
        titles = [" ".join(html.unescape(title[1].decode()).split()) for title in found if title]
        assert len(responses) >= expected["response_records"], name
        assert len(bodies) == expected["html_pages"], name
        assert sum(item.content is Content.IMAGE for item in responses) == expected["images"], name
        assert list(dict.fromkeys(filter(None, titles)))[:3] == expected["titles"], name
        assert faults(items) == [Drop.FILE_DAMAGED] * expected["damaged"], name


@pytest.mark.parametrize("packing", PACKERS)
def test_each_packing_gives_the_same_responses(items_of, packing):
    records = [record(URL, b"GET / HTTP/1.1\r\n\r\n", kind="request"), *pages(300)]
    items = items_of(PACKERS[packing](records))
    assert whole(items) == [item.ordinal for item in items] == list(range(300))
    assert (items[0].date, items[0].headers) == (
        "2025-09-01T00:00:00Z",
        [("content-type", "text/html")],
    )
    offset = None if "whole" in packing else len(PACKERS[packing](records[:-1]))
    assert items[-1].offset == offset


def test_zstd_with_a_dictionary(tmp_path):
    dictionary = zstd.train_dict(pages(200), 1024)
    stored = zstd.compress(dictionary.dict_content)
    frames = [zstd.compress(page, zstd_dict=dictionary) for page in pages(60)]
    head = b"\x5d\x2a\x4d\x18" + len(stored).to_bytes(4, "little") + stored
    (tmp_path / "a.warc.zst").write_bytes(head + b"".join(frames))
    assert whole(read(tmp_path, part_bytes=1024)) == list(range(60))


def test_arc(items_of):
    block = b"HTTP/1.0 200 OK\nContent-Type: text/html\n\n" + HTML
    line = b"http://shop.test/a b/%d 192.0.2.1 20080430204825 text/html %d\n"
    start = b"filedesc://a.arc 0.0.0.0 20080430204825 text/plain 4\n1 0\n"
    records = [
        line % (index, len(block) + error) + block + b"\n" for index, error in enumerate([0, -9, 0])
    ]
    items = items_of(start + b"".join(records))
    assert (whole(items), faults(items)) == ([0, 1, 2], [Drop.FILE_DAMAGED])
    assert (items[0].url, items[0].date) == ("http://shop.test/a b/0", "2008-04-30T20:48:25Z")


def test_wacz_whole_and_damaged(items_of):
    package = BytesIO()
    with zipfile.ZipFile(package, "w") as zipped:
        zipped.writestr("archive/a.warc.gz", PACKERS["gzip"](pages(2)))
        zipped.writestr("archive/b.warc", pages(3)[2], zipfile.ZIP_DEFLATED)
        zipped.writestr("pages/pages.jsonl", "{}")
    items = items_of(package.getvalue())
    assert (whole(items), faults(items)) == ([0, 1, 2], [])
    data = package.getvalue()
    for damaged, kept in [
        (data[:-40], [0, 1]),
        (data[:300] + data[310:], [0]),
        (data[:100] + bytes(10) + data[110:], [1, 2]),
    ]:
        items = items_of(damaged)
        assert (whole(items), set(faults(items))) == (kept, {Drop.FILE_DAMAGED})


@pytest.mark.parametrize(
    "claim",
    [
        "",
        "Content-Encoding: gzip\r\n",
        "Content-Encoding: BR\r\nTransfer-Encoding: chunked\r\n",
        "Content-Encoding: zstd\r\nContent-Length: 5\r\n",
    ],
)
@pytest.mark.parametrize("frame", [bytes, chunked])
@pytest.mark.parametrize(
    "encode",
    [bytes, gzip.compress, zstd.compress, lambda data: gzip.compress(gzip.compress(data), mtime=0)],
)
def test_bytes_are_trusted_over_headers(items_of, claim, frame, encode):
    headers = f"Content-Type: text/html\r\n{claim}"
    records = [response(URL, frame(encode(body)), headers=headers) for body in (HTML, JPEG)]
    assert [(item.content, item.body, item.truncated) for item in items_of(b"".join(records))] == [
        (Content.PAGE, HTML, False),
        (Content.IMAGE, JPEG, False),
    ]


@pytest.mark.parametrize(
    "encode", [brotli.compress, zlib.compress, lambda data: zlib.compress(data, wbits=-15), bytes]
)
@pytest.mark.parametrize("name", ["br", "deflate"])
@pytest.mark.parametrize("body", [HTML, b"Warning: line 3\n" + HTML, JPEG + bytes(5000)])
def test_encodings_without_a_magic_number(items_of, encode, name, body):
    headers = f"Content-Type: text/html\r\nContent-Encoding: {name}\r\n"
    (item,) = items_of(response(URL, encode(body), headers=headers))
    assert (item.body, item.truncated) == (body, False)
    assert (item.content is Content.IMAGE) == body.startswith(JPEG)


@pytest.mark.parametrize(
    ("options", "content", "target"),
    [
        ({"headers": "content-type: Application/XHTML+xml; a=b\r\n"}, Content.PAGE, None),
        ({"headers": ""}, Content.PAGE, None),
        ({"headers": "Content-Type: text/plain\r\n"}, Content.OTHER, None),
        ({"headers": "Content-Type: image/svg+xml\r\n"}, Content.IMAGE, None),
        ({"status": 404, "body": JPEG}, Content.OTHER, None),
        ({"status": "100 Continue\r\n\r\nHTTP/2 200"}, Content.PAGE, None),
        ({"status": 301}, Content.OTHER, None),
        (
            {"status": 301, "headers": "Location:\r\n ../é.jpg\r\n"},
            Content.REDIRECT,
            "http://shop.test/%C3%A9.jpg",
        ),
        (
            {"status": 302, "headers": "Location: /c\r\n", "kind": "revisit"},
            Content.REDIRECT,
            "http://shop.test/c",
        ),
        (
            {"kind": "revisit", "fields": "WARC-Refers-To-Target-URI: <http://a.test/>\r\n"},
            Content.REVISIT,
            "http://a.test/",
        ),
    ],
)
def test_content(items_of, options, content, target):
    (item,) = items_of(response(f"<{URL}>", **options))
    assert (item.url, item.content, item.target) == (URL, content, target)


def test_a_revisit_needs_no_http_head(items_of):
    (item,) = items_of(record(URL, b"", kind="revisit", fields="WARC-Payload-Digest: sha1:A\r\n"))
    assert (item.content, item.digest) == (Content.REVISIT, "sha1:A")


def test_ordinals_do_not_depend_on_the_bodies_asked_for(items_of):
    data = response(URL, b"\x1f\x8b\x08 corrupt") + record(URL, b"no head") + b"".join(pages(2))
    assert faults(items_of(data)) == [Drop.RECORD_UNREADABLE] * 2
    items = items_of(data, lambda response: response.ordinal == 3)
    assert [item.body for item in items if isinstance(item, Response)] == [None, None, HTML]
    assert items[-1] == items_of(data)[-1]


NOISE = b"<p>" + random.Random(0).randbytes(40_000).hex().encode()


@pytest.mark.parametrize(
    ("body", "header", "fields"),
    [
        (NOISE[:9000], "", "WARC-Truncated: length\r\n"),
        (NOISE[:9000], "Content-Length: 80003\r\n", ""),
        (chunked(NOISE)[:9000], "Transfer-Encoding: chunked\r\n", ""),
        (gzip.compress(NOISE, mtime=0)[:9000], "Content-Encoding: gzip\r\n", ""),
        (brotli.compress(NOISE, quality=4)[:9000], "Content-Encoding: br\r\n", ""),
    ],
    ids=["declared", "length", "chunked", "gzip", "brotli"],
)
def test_truncated_pages_are_marked(items_of, body, header, fields):
    (item,) = items_of(response(URL, body, headers=header, fields=fields))
    assert item.truncated
    assert NOISE.startswith(item.body) and len(item.body) > 5000


@pytest.mark.parametrize("packing", PACKERS)
@pytest.mark.parametrize("error", [-700, -2, 9, 700, 5000, 10**6])
def test_a_wrong_length_loses_nothing(items_of, packing, error):
    records = pages(4)
    records[1] = response("http://shop.test/1", error=error)
    items = items_of(PACKERS[packing](records))
    assert faults(items) == [Drop.FILE_DAMAGED]
    assert [item.body for item in items if isinstance(item, Response)] == [HTML] * 4


@pytest.mark.parametrize("packing", PACKERS)
def test_an_absurd_length_loses_no_other_record(items_of, packing):
    items = items_of(PACKERS[packing]([response(URL, error=10**15), *pages(3)]))
    assert (whole(items), faults(items)) == ([0, 1, 2], [Drop.FILE_DAMAGED])


@pytest.mark.parametrize("packing", ["plain", "gzip", "zstd"])
@pytest.mark.parametrize("place", [0, 2, 4])
@pytest.mark.parametrize("junk", [b"junk", bytes(200_000)], ids=["short", "long"])
def test_junk_between_records_is_passed(items_of, packing, place, junk):
    members = [PACKERS[packing]([page]) for page in pages(4)]
    members.insert(place, junk)
    items = items_of(b"".join(members))
    assert (whole(items), faults(items)) == ([0, 1, 2, 3], [Drop.FILE_DAMAGED])


@given(st.sampled_from(list(PACKERS)), st.integers(0), st.binary(max_size=9), st.integers(0, 60))
def test_damage_spoils_only_the_records_that_it_touches(items_of, packing, place, junk, lost):
    data = PACKERS[packing](pages(8))
    # The first bytes say what format the file is in, so junk there may spell another.
    place = 4 + place % (len(data) - 4)
    items = items_of(data[:place] + junk + data[place + lost :])
    assert all(isinstance(item, Response | Dropped) for item in items)
    assert "whole" in packing or len(intact(items)) >= 6


@given(st.sampled_from(["gzip", "zstd", "whole gzip"]), st.integers(0, 10**6))
def test_a_cut_file_is_reported(items_of, packing, place):
    borders = [len(PACKERS[packing](pages(count))) for count in range(1, 5)]
    place %= borders[-1]
    items = items_of(PACKERS[packing](pages(4))[:place])
    if "whole" not in packing:
        assert len(intact(items)) >= sum(border <= place for border in borders)
    assert (Drop.FILE_DAMAGED in faults(items)) == ("whole" in packing or place not in borders)


def test_a_page_from_corrupt_data_is_never_passed_as_whole(items_of):
    body = NOISE * 5
    data = PACKERS["gzip"]([response(URL, body)])
    for place in range(1000, len(data), len(data) // 25):
        items = items_of(data[:place] + b"\0" + data[place:] + PACKERS["gzip"](pages(1)))
        assert all(item.truncated for item in items[:-1] if isinstance(item, Response))
        assert (whole(items), faults(items)[0]) == ([0], Drop.FILE_DAMAGED)


@pytest.mark.parametrize("name", ["gzip", "br", "zstd", "stored"])
def test_bombs_are_dropped_in_little_memory(items_of, name):
    zeros = bytes(32 << 20)
    body = {
        "gzip": gzip_bomb,
        "br": lambda: brotli.compress(zeros, quality=4),
        "zstd": lambda: zstd.compress(zeros),
        "stored": lambda: zeros,
    }[name]()
    data = PACKERS["zstd"](
        [response(URL, body, headers=f"Content-Encoding: {name}\r\n"), *pages(1)]
    )
    tracemalloc.start()
    items = items_of(data, max_body_bytes=2 << 20)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (items[0].url, faults(items), whole(items)) == (URL, [Drop.RECORD_TOO_LARGE], [0])
    assert peak < 16 << 20


def test_a_file_that_has_gone_is_a_failure(tmp_path):
    with pytest.raises(ImgsumError, match=r"gone\.warc: No such file"):
        list(read_part(Part(str(tmp_path / "gone.warc"), ""), InputSettings(), bool))


@pytest.mark.parametrize("packing", ["plain", "gzip", "zstd"])
@pytest.mark.parametrize("damaged", [False, True])
def test_parts_give_each_record_once_though_bodies_hold_archives(tmp_path, packing, damaged):
    noise = random.Random(1).randbytes
    inner = [response(f"http://inner.test/{index}", noise(3000)) for index in range(90)]
    records = [response(f"http://shop.test/{index}", noise(20_000)) for index in range(60)]
    records[20] = response(URL, PACKERS[packing](inner))
    records[59] = response(URL, PACKERS[packing](inner[:5]))
    data = bytearray(PACKERS[packing](records))
    if damaged:
        del data[900_000:900_500]
    (tmp_path / "a.warc").write_bytes(data)

    def seen(items):
        responses = [item for item in items if isinstance(item, Response)]
        sound = [
            item for item in responses if not (damaged and 860_000 < (item.offset or 9e5) < 1e6)
        ]
        return faults(items)[:1], [(item.url, item.offset, item.body) for item in sound]

    expected = seen(read(tmp_path))
    assert expected[0] == [Drop.FILE_DAMAGED] * damaged
    assert len(expected[1]) >= 50 if damaged else len(expected[1]) == 60
    assert not any("inner" in url for url, _, _ in expected[1])
    for part_bytes in (7_000, 100_000):
        parts = find_parts([str(tmp_path)], InputSettings(part_bytes=part_bytes))
        assert len(parts) >= 7
        assert sum(part.size for part in parts) == len(data)
        assert seen(read(tmp_path, part_bytes=part_bytes)) == expected


def test_a_file_compressed_whole_is_one_part(tmp_path):
    records = [response(URL, random.Random(index).randbytes(9000)) for index in range(9)]
    (tmp_path / "a.warc.gz").write_bytes(PACKERS["whole gzip"](records))
    assert len(find_parts([str(tmp_path)], InputSettings(part_bytes=1024))) == 1
