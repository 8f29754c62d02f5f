import os

import pytest

from imgsum.schemas.crawl import Content
from imgsum.schemas.errors import ImgsumError
from imgsum.schemas.settings.input import InputSettings
from imgsum.sources.archive import read_part
from imgsum.sources.inputs import find_parts
from tests.support.archives import HTML, JPEG, PACKERS, pages, read, record, response
from tests.support.servers import Server, file

URL = "https://shop.test/a/b"
CHANGED = "changed during the run: the same command reads the new file"


def read_records(tmp_path, *records):
    (tmp_path / "a.warc").write_bytes(b"".join(records))
    return read(tmp_path / "a.warc")


def test_resource_records_of_the_web_are_captures(tmp_path):
    def resource(url, body, media_type):
        return record(url, body, kind="resource", fields=f"Content-Type: {media_type}\r\n")

    page, photo, wrapped = read_records(
        tmp_path,
        resource("metadata://crawler/log.html", HTML, "text/html"),
        resource(URL, HTML, "text/html; charset=koi8-r"),
        resource(f"urn:view:{URL}", JPEG, "image/jpeg"),
        resource(f"<{URL}.jpg>", JPEG, "application/octet-stream"),
        resource(URL, b"HTTP/1.1 200 OK\r\n\r\n" + HTML, "application/http; msgtype=response"),
    )
    assert (page.content, page.body) == (Content.PAGE, HTML)
    assert page.headers == [("content-type", "text/html; charset=koi8-r")]
    assert (photo.content, photo.url, photo.body) == (Content.IMAGE, f"{URL}.jpg", JPEG)
    assert (wrapped.content, wrapped.body) == (Content.PAGE, HTML)


@pytest.mark.parametrize(
    ("location", "target"),
    [
        (b"/gr\xfcn.jpg?f\xe4rg=1", "https://shop.test/gr%FCn.jpg?f%E4rg=1"),
        (b"\x83\x65.jpg", "https://shop.test/a/%83e.jpg"),
        ("grün.jpg\u00a0".encode(), "https://shop.test/a/gr%C3%BCn.jpg%C2%A0"),
        (b"..\\p\\1.jpg", "https://shop.test/p/1.jpg"),
        (b"p//1.jpg", "https://shop.test/a/p//1.jpg"),
        (b"///cdn.test/1.jpg", "https://cdn.test/1.jpg"),
        (b"http://no host/", None),
    ],
)
def test_a_redirect_leads_where_a_browser_would_go(tmp_path, location, target):
    (item,) = read_records(
        tmp_path, record(URL, b"HTTP/1.1 301 X\r\nLocation: %s\r\n\r\n" % location)
    )
    assert item.target == target


def test_a_records_own_url_keeps_bytes_that_are_not_utf8(tmp_path):
    (item,) = read_records(tmp_path, response(f"{URL}~").replace(b"~", b"\xfc"))
    assert item.url == f"{URL}%FC"


@pytest.mark.parametrize(
    ("declared", "identified", "body", "content"),
    [
        ("text/plain", "text/html", b"<p>Kettles", Content.PAGE),
        ("text/html", "application/pdf", b"%PDF-1.4", Content.OTHER),
        ("text/html", "application/rss+xml", b"<rss>", Content.OTHER),
        ("text/html", "text/plain", b"Kettles <b>now</b>", Content.PAGE),
        ("text/html", "text/x-php", HTML, Content.PAGE),
    ],
)
def test_the_type_that_the_crawler_identified(tmp_path, declared, identified, body, content):
    fields = f"WARC-Identified-Payload-Type: {identified}\r\n"
    capture = response(URL, body, headers=f"Content-Type: {declared}\r\n", fields=fields)
    assert [item.content for item in read_records(tmp_path, capture)] == [content]


def test_a_file_that_is_replaced_before_or_while_it_is_read(tmp_path):
    path, settings = tmp_path / "a.warc", InputSettings()
    path.write_bytes(b"".join(pages(3)))
    os.utime(path, (1, 1))
    (part,) = find_parts([str(path)], settings)
    started = read_part(part, settings, bool)
    next(started)
    path.write_bytes(b"".join(pages(3, "shoe.test")))
    for reading in (started, read_part(part, settings, bool)):
        with pytest.raises(ImgsumError, match=CHANGED):
            next(reading)


def test_a_remote_file_that_is_replaced():
    settings = InputSettings()
    with Server({"/a": file(PACKERS["gzip"](pages(3)))}) as server:
        (part,) = find_parts([server.url("/a")], settings)
        server.routes["/a"] = file(PACKERS["gzip"](pages(3, "shoe.test")))
        with pytest.raises(ImgsumError, match=CHANGED):
            next(read_part(part, settings, bool))


@pytest.mark.parametrize("packing", ["plain", "gzip"])
def test_a_file_that_is_touched_or_appended_to_is_read_on(tmp_path, packing):
    path, settings = tmp_path / "a.warc", InputSettings()
    path.write_bytes(first := PACKERS[packing](pages(30)))
    (part,) = find_parts([str(path)], settings)
    started = read_part(part, settings, bool)
    urls = [next(started).url]
    os.utime(path, (1, 1))
    urls += [item.url for item in started]
    with path.open("ab") as end:
        end.write(PACKERS[packing](pages(1, "shoe.test")))
    assert len(urls) == 30
    assert [item.url for item in read_part(part, settings, bool)][:30] == urls
    path.write_bytes(first[:-1])
    with pytest.raises(ImgsumError, match=CHANGED):
        next(read_part(part, settings, bool))


def test_a_served_file_that_is_appended_to_is_read_on():
    settings, first = InputSettings(), PACKERS["gzip"](pages(30))
    with Server({"/a": file(first)}) as server:
        (part,) = find_parts([server.url("/a")], settings)
        server.routes["/a"] = file(first + PACKERS["gzip"](pages(1, "shoe.test")))
        assert len(list(read_part(part, settings, bool))) == 31


def test_a_new_file_with_the_old_size_and_time_gets_a_new_stamp(tmp_path):
    path, stamps = tmp_path / "a.warc", set()
    for host in ("shop.test", "shoe.test"):
        path.write_bytes(b"".join(pages(3, host)))
        os.utime(path, (1, 1))
        stamps.add(find_parts([str(path)], InputSettings())[0].stamp)
    assert len(stamps) == 2
