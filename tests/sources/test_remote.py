import gzip
import random
import time
import zipfile
from email.utils import formatdate
from functools import partial
from io import BytesIO

import pytest

from imgsum.schemas.crawl import Part
from imgsum.schemas.errors import ImgsumError, UsageError
from imgsum.schemas.settings.input import InputSettings
from imgsum.sources.archive import read_part
from imgsum.sources.inputs import find_parts
from imgsum.sources.remote import retry_after
from tests.support.archives import PACKERS, pages, read, response
from tests.support.servers import CRAWL, Server, busy, file, in_turn, mirror, stall

BODIES = [b"<p>" + random.Random(index).randbytes(30_000) for index in range(10)]
WARC = PACKERS["gzip"]([response("http://shop.test/", body) for body in BODIES])


def stream(server, **settings):
    settings = InputSettings(**{"backoff": 0, **settings})
    return [item.body for item in read_part(Part(server.url("/a"), ""), settings, bool)]


def test_a_crawl_by_name_over_connections_that_keep_breaking():
    with mirror([WARC] * 3, serve=partial(file, break_after=50_000)) as server:
        name = f"commoncrawl:{CRAWL.lower()}"
        items = read(name, commoncrawl_url=server.base, max_files=2, backoff=0, retries=1)
    assert [item.body for item in items] == BODIES * 2


def test_a_whole_crawl_is_listed_in_a_few_requests():
    with mirror([PACKERS["gzip"](pages(1))] * 90_000) as server:
        parts = find_parts([f"commoncrawl:{CRAWL}"], InputSettings(commoncrawl_url=server.base))
    assert len(parts) == 90_000
    assert len(server.requests) <= 3


def test_an_unknown_crawl_or_a_wrong_base_is_refused(tmp_path):
    (tmp_path / "list").write_text("crawl-data/a.warc.gz")
    with mirror([WARC]) as server:
        for name in ("commoncrawl:CC-MAIN-1999-01", tmp_path / "list", server.url("/a.warc.gz")):
            with pytest.raises(UsageError, match="HTTP 404"):
                read(name, commoncrawl_url=server.base)


def test_a_file_is_streamed_in_one_request():
    with Server({"/a": file(WARC)}) as server:
        assert stream(server) == BODIES
    assert server.paths == ["/a"]


def test_a_busy_server_gets_longer_and_longer_pauses():
    with Server({"/a": in_turn(busy(503), busy(503), busy(429, 1), file(WARC))}) as server:
        assert stream(server, backoff=0.05) == BODIES
    first, second, third, fourth = (seen.time for seen in server.requests)
    assert second - first >= 0.05 and third - second >= 0.1 and fourth - third >= 1


def test_a_stalled_server_without_ranges():
    route = in_turn(file(WARC, break_after=70_000), stall, file(WARC, ranges=False))
    with Server({"/a": route}) as server:
        assert stream(server, timeout=0.3) == BODIES
    assert server.requests[-1].headers["Range"] == "bytes=70000-"


@pytest.mark.parametrize(
    ("route", "message"),
    [
        (busy(503), "HTTP 503"),
        (busy(404), "HTTP 404"),
        (in_turn(file(WARC, break_after=70_000), busy(503)), "HTTP 503"),
        (in_turn(file(WARC, break_after=70_000), file(WARC + WARC)), "changed while"),
    ],
)
def test_a_file_that_cannot_be_read_fails_the_job(route, message):
    with Server({"/a": route}) as server, pytest.raises(ImgsumError, match=message) as error:
        stream(server, retries=2)
    assert not isinstance(error.value, UsageError)


def test_a_remote_wacz_and_its_stamp():
    package = BytesIO()
    with zipfile.ZipFile(package, "w") as zipped:
        zipped.writestr("archive/a.warc.gz", WARC)
    with Server({"/a": file(package.getvalue())}) as server:
        assert [item.body for item in read(server.url("/a"))] == BODIES
        (before,) = find_parts([server.url("/a")], InputSettings())
        server.routes["/a"] = file(WARC)
        assert find_parts([server.url("/a")], InputSettings())[0].stamp != before.stamp


def test_retry_after():
    assert retry_after(" 120") == 120
    assert 50 < retry_after(formatdate(time.time() + 60, usegmt=True)) <= 60
    for value in (None, "soon", "-5", "²", formatdate(0), "1 Jan 99999999999 00:00 GMT"):
        assert retry_after(value) == 0


def test_403_from_common_crawl_means_wait_and_from_others_no():
    def throttling(data):
        return in_turn(*[busy(403)] * 7, file(data))

    with mirror([WARC], serve=throttling) as server:
        options = {"commoncrawl_url": server.base, "backoff": 0, "contact": "me@lab.test"}
        assert [item.body for item in read(f"commoncrawl:{CRAWL}", **options)] == BODIES
    assert all("me@lab.test" in seen.headers["User-Agent"] for seen in server.requests)
    with Server({"/a": throttling(WARC)}) as server, pytest.raises(ImgsumError, match="HTTP 403"):
        stream(server)
    assert server.paths == ["/a"]


def test_a_month_of_the_news_crawl():
    folder = "/crawl-data/CC-NEWS/2025/09"
    routes = {
        f"{folder}/warc.paths.gz": file(gzip.compress(f"{folder[1:]}/a.warc.gz".encode())),
        f"{folder}/a.warc.gz": file(WARC),
    }
    with Server(routes) as server:
        for name in ("CC-NEWS-2025-09", "cc-news/2025/9/"):
            assert len(read(f"commoncrawl:{name}", commoncrawl_url=server.base)) == len(BODIES)
        with pytest.raises(UsageError, match="like commoncrawl:CC-NEWS-2025-09"):
            read("commoncrawl:CC-NEWS", commoncrawl_url=server.base)
