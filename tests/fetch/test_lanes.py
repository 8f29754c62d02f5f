import threading
import time
from contextlib import ExitStack
from itertools import islice

import pytest
from pydantic import ValidationError
from warcio.archiveiterator import ArchiveIterator

from imgsum.fetch.fetcher import Fetcher
from imgsum.fetch.lanes import fetch_lanes, host_limits
from imgsum.fetch.warc_writer import write_downloads
from imgsum.filters.urls import url_key
from imgsum.schemas.crawl import Content
from imgsum.schemas.drops import Drop
from imgsum.schemas.fetch import HostLimits, Lane
from imgsum.schemas.settings.fetch import FetchSettings
from tests.support.archives import JPEG, read
from tests.support.servers import Server, busy, in_turn, raw, redirect, reply

PHOTO = reply(JPEG)


def quick(**settings):
    return FetchSettings(**{"allow": ["127.0.0.0/8"], "rate": 1e6, "backoff": 0, **settings})


def lane(server, count, interval=0.0, name=""):
    return Lane(server.host, [server.url(f"/{name}{index}") for index in range(count)], interval)


def test_a_listed_domain_covers_its_subdomains():
    hosts = {"*.CDN.test": {"lanes": 8, "rate": 80}, "eu.cdn.test": {"cap": 0}}
    settings = FetchSettings(lanes=2, rate=4, cap=100, hosts=hosts)
    assert host_limits("mycdn.test", settings) == HostLimits(2, 0.5, 100)
    assert host_limits("cdn.test", settings) == HostLimits(8, 0.1, 100)
    assert host_limits("a.eu.cdn.test", settings) == HostLimits(8, 0.1, 0)


@pytest.mark.parametrize(
    "settings",
    [{"allow": ["lan"]}, {"hosts": {"https://a.test/": {}}}, {"contact": "a\r\nb"}, {"rate": 0}],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(ValidationError, match=next(iter(settings))):
        FetchSettings(**settings)


def test_each_request_of_a_lane_keeps_its_interval():
    with Server({"/0": redirect("/1"), "/2": in_turn(busy(500), PHOTO)}, fallback=PHOTO) as server:
        downloads = list(fetch_lanes([lane(server, 3, 0.05)], quick()))
    assert [download.body for download in downloads] == [JPEG] * 3
    assert server.paths == ["/0", "/1", "/1", "/2", "/2"]
    assert server.requests[-1].time - server.requests[1].time >= 5 * 0.05 - 0.02
    assert {seen.in_flight for seen in server.requests} == {1}
    assert server.requests[-1].headers["Accept"].startswith("image/jpeg,")


def test_lanes_are_served_at_once():
    together = threading.Barrier(6, timeout=20)

    def meet(handler):
        together.wait()
        PHOTO(handler)

    with Server({"/0": meet}) as server:
        downloads = list(fetch_lanes([lane(server, 1)] * 6, quick(lanes=6)))
    assert [download.body for download in downloads] == [JPEG] * 6


def test_huge_and_waiting_lanes_hold_up_no_other_even_on_one_thread():
    with (
        Server(fallback=PHOTO, host="127.0.0.2") as huge,
        Server({"/0": busy(429, 50)}, host="127.0.0.3") as throttled,
        Server(fallback=PHOTO, host="127.0.0.4") as slow,
        Server(fallback=PHOTO) as small,
    ):
        lanes = [lane(huge, 5000), lane(throttled, 9), *[lane(slow, 9, 50)] * 6, lane(small, 3)]
        first = [download.url for download in islice(fetch_lanes(lanes, quick(threads=1)), 100)]
    assert set(lane(small, 3).urls) <= set(first)


def test_redirects_into_one_host_keep_its_limits():
    with ExitStack() as stack:
        cdn = stack.enter_context(Server(fallback=reply(JPEG, delay=0.03)))
        shops = [
            stack.enter_context(Server({"/0": redirect(cdn.url("/a"))}, host=f"127.0.1.{index}"))
            for index in range(1, 9)
        ]
        settings = quick(hosts={cdn.host: {"lanes": 1, "rate": 20}})
        downloads = list(fetch_lanes([lane(shop, 1) for shop in shops], settings))
        (barred,) = fetch_lanes([lane(shops[0], 1)], quick(hosts={cdn.host: {"cap": 0}}))
    assert [download.body for download in downloads] == [JPEG] * 8
    assert [seen.in_flight for seen in cdn.requests] == [1] * 10
    assert cdn.requests[-1].time - cdn.requests[1].time >= 8 / 20 - 0.02
    assert barred.failure is Drop.FETCH_HOST_CAP


def test_fetching_waits_for_a_slow_consumer_and_ends_with_it():
    before = set(threading.enumerate())
    with Server(fallback=PHOTO) as server:
        downloads = fetch_lanes([lane(server, 500), lane(server, 500, name="b")], quick())
        next(downloads)
        time.sleep(0.3)
        assert len(server.paths) <= 5
        downloads.close()
    for thread in set(threading.enumerate()) - before:
        thread.join(20)
        assert not thread.is_alive()


def test_a_bad_stretch_of_urls_does_not_condemn_a_host():
    with Server({f"/{index}": busy(500) for index in range(12)}, fallback=PHOTO) as server:
        downloads = list(fetch_lanes([lane(server, 200)], quick(retries=0)))
    assert sorted(download.url for download in downloads) == sorted(lane(server, 200).urls)
    assert sum(download.failure is None for download in downloads) == 188


def test_a_fault_in_a_thread_reaches_the_caller(monkeypatch):
    monkeypatch.setattr(Fetcher, "steps", None)
    assert list(fetch_lanes([], quick())) == []
    with pytest.raises(TypeError):
        list(fetch_lanes([Lane("a.test", ["http://a.test/"], 0)], quick()))


def test_the_written_archive_leads_from_the_asked_url_to_the_image(tmp_path):
    odd = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n"
    odd += b"Set-Cookie: a=b\r\nX-A: \xff\r\n b\r\n\r\n"
    routes = {
        "/a%20b": raw("HTTP/1.1 301 Moved\r\nLocation: /é\r\n\r\n".encode()),
        "/%C3%A9": raw(odd + b"%x\r\n%s\r\n0\r\n\r\n" % (len(JPEG), JPEG)),
    }
    with Server(routes) as server, open(tmp_path / "a.warc.gz", "wb") as file:
        urls = [server.url("/a b"), server.url("/gone"), "no url"]
        outcomes = write_downloads(fetch_lanes([Lane(server.host, urls, 0)], quick()), file)
    assert [(outcome.url, outcome.failure) for outcome in outcomes] == list(
        zip(urls, [None, Drop.FETCH_REFUSED, Drop.FETCH_BAD_URL], strict=True)
    )
    hop, image = read(tmp_path)
    assert (url_key(hop.url), hop.target) == (url_key(urls[0]), image.url)
    assert (image.content, image.body, image.truncated) == (Content.IMAGE, JPEG, False)
    assert "set-cookie" not in dict(image.headers)
    with open(tmp_path / "a.warc.gz", "rb") as file:
        records = ArchiveIterator(file, check_digests="raise")
        assert [record.content_stream().read() for record in records][1:] == [b"", JPEG]
