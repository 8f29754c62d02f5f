import asyncio
import gzip
import io
import json
import socket
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import cycle
from types import SimpleNamespace

import pytest
import trustme
from hypothesis import given
from hypothesis import strategies as st

from imgsum.fetch.blocking import BlockingFetcher
from imgsum.fetch.response import Response
from imgsum.fetch.site_rules import Robots, refusal, reservations
from imgsum.schemas.drops import Drop
from imgsum.schemas.fetch import Hop
from imgsum.schemas.settings.fetch import FetchSettings
from tests.support import servers
from tests.support.archives import JPEG
from tests.support.servers import Server, busy, in_turn, raw, redirect, reply

PHOTO = reply(JPEG)
TDMREP = "/.well-known/tdmrep.json"
QUICK = {"allow": ["127.0.0.0/8"], "rate": 1e6, "backoff": 0}


def get(*urls, accept="image/jpeg", **settings):
    with closing(BlockingFetcher(FetchSettings(**{**QUICK, **settings}))) as fetcher:
        return [fetcher.get(url, accept) for url in urls]


def failures(server, *paths, **settings):
    return [download.failure for download in get(*map(server.url, paths), **settings)]


def test_downloads_share_a_connection_and_say_who_asks():
    zipped = reply(gzip.compress(JPEG), headers={"Content-Encoding": "gzip", "X-Note": "a"})
    with Server({"/a": redirect("b%20c"), "/b%20c": zipped}) as server:
        first, gone = get(server.url("/a#top"), server.url("/gone"), contact="me@lab.test")
    assert (first.url, first.final_url) == (server.url("/a#top"), server.url("/b%20c"))
    assert (first.status, first.body, first.failure) == (200, JPEG, None)
    assert ("x-note", "a") in first.headers
    assert first.hops == (Hop(server.url("/a"), 302, server.url("/b%20c")),)
    assert (gone.failure, gone.status, gone.detail) == (Drop.FETCH_REFUSED, 404, "HTTP 404")
    assert [seen.path for seen in server.requests] == ["/robots.txt", TDMREP, *server.paths]
    assert len({seen.connection for seen in server.requests}) == 1
    agent = server.requests[0].headers["User-Agent"]
    assert agent.startswith("imgsum/") and "me@lab.test" in agent


@pytest.mark.parametrize(
    ("route", "failure"),
    [
        (servers.redirect_loop, Drop.FETCH_REDIRECTS),
        (redirect("file:///a.jpg"), Drop.FETCH_BAD_URL),
        (redirect("http://[/"), Drop.FETCH_BAD_URL),
        (reply(status=302), Drop.FETCH_REFUSED),
        (servers.bomb, Drop.FETCH_TOO_LARGE),
        (servers.flood, Drop.FETCH_TOO_LARGE),
        (raw(b"HTTP/1.1 200 OK\r\nContent-Length: 99999999999\r\n\r\n"), Drop.FETCH_TOO_LARGE),
        (servers.cut(JPEG), Drop.FETCH_CONNECTION),
        (reply(gzip.compress(JPEG, mtime=0)[:-9]), Drop.FETCH_CONNECTION),
        (
            raw(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n9\r\nab"),
            Drop.FETCH_CONNECTION,
        ),
        (raw(b"\xff\x1b[2J not HTTP\r\n"), Drop.FETCH_CONNECTION),
        (raw(b""), Drop.FETCH_CONNECTION),
        (busy(429), Drop.FETCH_THROTTLED),
        (busy(503, 0), Drop.FETCH_THROTTLED),
        (busy(503), Drop.FETCH_SERVER_ERROR),
        (busy(500), Drop.FETCH_SERVER_ERROR),
        (reply(JPEG, headers={"X-Robots-Tag": "noai, max-image-preview:large"}), Drop.OPTED_OUT),
        (reply(JPEG, headers={"Content-Usage": "train-ai=n"}), Drop.OPTED_OUT),
        (reply(JPEG, headers={"TDM-Reservation": "1"}), Drop.OPTED_OUT),
        (raw(b"HTTP/1.1 200 OK\r\nA b\r\nX-Robots-Tag: noai\r\n\r\n" + JPEG), Drop.OPTED_OUT),
    ],
)
def test_a_fault_has_its_reason_and_spares_the_next_url(route, failure):
    with Server({"/bad": route, "/good": PHOTO}) as server:
        bad, good = get(server.url("/bad"), server.url("/good"), max_bytes=2 << 20)
    assert (bad.failure, bad.body, good.body) == (failure, b"", JPEG)
    assert bad.detail.isprintable()


@pytest.mark.parametrize(
    "route", [servers.stall, servers.drip, servers.drip_headers, servers.endless_hints]
)
def test_the_deadline_ends_any_download(route):
    with (
        Server({"/a": route}) as server,
        closing(BlockingFetcher(FetchSettings(**QUICK, deadline=0.3))) as fetcher,
    ):
        assert fetcher.get(server.url("/a"), "*/*", obey_robots=False).failure is Drop.FETCH_TIMEOUT
    assert [seen.path for seen in server.requests] == ["/a"]


@pytest.mark.parametrize(
    ("status", "headers", "failure"),
    [(404, {}, Drop.FETCH_REFUSED), (200, {"X-Robots-Tag": "noai"}, Drop.OPTED_OUT)],
)
def test_an_unwanted_body_that_never_comes_does_not_change_the_reason(status, headers, failure):
    def head_only(handler):
        handler.head(status, {"Content-Length": 10, **headers})
        handler.pause(None)

    with Server({"/a": head_only}) as server:
        assert failures(server, "/a", deadline=0.9) == [failure]


def test_a_refused_connection_names_its_cause():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        (download,) = get(f"http://127.0.0.1:{bound.getsockname()[1]}/a", retries=0)
    assert download.failure is Drop.FETCH_ROBOTS_UNREACHABLE
    assert download.detail.endswith("Connection refused")


def test_the_deadline_covers_all_redirects():
    with Server({"/a": reply(status=302, headers={"Location": "/a"}, delay=0.2)}) as server:
        assert failures(server, "/a", deadline=0.5) == [Drop.FETCH_TIMEOUT]


@pytest.mark.parametrize(
    "route",
    [
        in_turn(servers.cut(JPEG), busy(500), PHOTO),
        raw(b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.0 200 OK\r\n\r\n" + JPEG),
        reply(JPEG, headers={"Content-Encoding": "gzip"}),
    ],
)
def test_odd_servers_still_give_their_image(route):
    with Server({"/a": route}) as server:
        assert get(server.url("/a"))[0].body == JPEG


@given(st.lists(st.binary(min_size=1, max_size=40)), st.lists(st.integers(1, 30), min_size=1))
def test_a_chunked_body_is_read_wherever_its_bytes_are_parted(chunks, sizes):
    data = b"HTTP/1.1 100 Go on\n\nHTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
    data += b"".join(b"%X ;a=b\r\n%s\r\n" % (len(chunk), chunk) for chunk in chunks)
    arriving, sizes = io.BytesIO(data + b"0\r\nTrailer: a\r\n\r\n"), cycle(sizes)

    async def receive():
        return arriving.read(next(sizes))

    response = Response(SimpleNamespace(receive=receive))
    assert asyncio.run(response.read_head()) == (200, [("transfer-encoding", "chunked")])
    assert b"".join(iter(lambda: asyncio.run(response.read()), b"")) == b"".join(chunks)
    assert response.leaves_connection_usable


def test_a_connection_closed_while_idle_costs_no_retry():
    hangs_up = raw(b"HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\na")
    with Server(fallback=hangs_up) as server:
        assert failures(server, "/a", "/b", retries=0) == [None, None]


def test_retry_after_pauses_the_whole_host():
    routes = {"/a": busy(429, 1), "/b": PHOTO, "/c": busy(503, 86_400)}
    with Server(routes) as server:
        found = failures(server, "/a", "/b", "/c", "/b", retries=0)
    assert found == [Drop.FETCH_THROTTLED, None, Drop.FETCH_THROTTLED, Drop.FETCH_THROTTLED]
    assert server.paths == ["/a", "/b", "/c"]
    assert server.requests[3].time - server.requests[2].time >= 1


def test_a_host_that_keeps_failing_is_given_up_on_for_a_while():
    settings = FetchSettings(**QUICK, retries=0, give_up_after=3, give_up_for=0.5)
    with (
        Server({"/bad": busy(500), "/good": PHOTO}) as server,
        closing(BlockingFetcher(settings)) as fetcher,
    ):
        paths = ["/bad", "/bad", "/good", "/bad", "/bad", "/bad", "/good"]
        downloads = [fetcher.get(server.url(path), "image/jpeg") for path in paths]
        assert (server.paths, downloads[-1].failure) == (paths[:-1], Drop.FETCH_SERVER_ERROR)
        time.sleep(0.5)
        assert fetcher.get(server.url("/good"), "image/jpeg").body == JPEG


def test_robots_txt_holds_for_redirect_targets_too():
    rules = b"\xef\xbb\xbfUser-agent: IMGSUM\nDisallow: /*.jpg$\nAllow: /ok*.jpg$\n"
    rules += b"\nUser-agent: *\nDisallow: /"
    with (
        Server({"/robots.txt": redirect("/r"), "/r": reply(rules)}, fallback=PHOTO) as cdn,
        Server({"/a": redirect(cdn.url("/a.jpg"))}, host="127.0.0.2") as shop,
    ):
        downloads = get(shop.url("/a"), cdn.url("/b.jpg"), cdn.url("/ok.jpg"))
    assert [download.failure for download in downloads] == [Drop.FETCH_ROBOTS] * 2 + [None]
    assert cdn.paths == ["/r", "/ok.jpg"]


@pytest.mark.parametrize(
    ("route", "failure"),
    [
        (busy(403), None),
        (servers.redirect_loop, None),
        (servers.bomb, None),
        (reply(b"<html>\xff</html>"), None),
        (reply(b"User-agent: *\nDisallow: /\n" + b"#" * 600_000), Drop.FETCH_ROBOTS),
        (reply(b"User-agent: *\nCrawl-delay: 3600"), Drop.FETCH_ROBOTS),
        (reply(b"User-agent: *\nContent-Signal: ai-train=no\nAllow: /"), Drop.OPTED_OUT),
        (busy(500), Drop.FETCH_ROBOTS_UNREACHABLE),
        (busy(429), Drop.FETCH_ROBOTS_UNREACHABLE),
        (raw(b""), Drop.FETCH_ROBOTS_UNREACHABLE),
    ],
)
def test_robots_txt_that_is_absent_permits_and_one_that_is_unreachable_forbids(route, failure):
    with Server({"/robots.txt": route}, fallback=PHOTO) as server:
        assert failures(server, "/a", "/b", retries=0) == [failure] * 2
    assert server.paths == ([] if failure else ["/a", "/b"])


def test_crawl_delay_is_kept_until_patience_ends():
    rules = reply(b"User-agent: *\nCrawl-delay: 0.1")
    with Server({"/robots.txt": rules}, fallback=PHOTO) as server:
        found = failures(server, *["/a"] * 7, patience=0.55)
    assert found == [None] * 5 + [Drop.FETCH_THROTTLED] * 2
    assert server.requests[-1].time - server.requests[0].time >= 0.55


def test_the_first_matching_reservation_decides():
    rules = [
        {"location": "/photos/free/", "tdm-reservation": 0},
        {"location": "/photos/*.jpg$", "tdm-reservation": 1},
    ]
    with Server({TDMREP: reply(json.dumps(rules).encode())}, fallback=PHOTO) as server:
        found = failures(server, "/photos/a.jpg", "/photos/free/a.jpg", "/a.jpg")
    assert found == [Drop.OPTED_OUT, None, None]
    assert "/photos/a.jpg" not in server.paths


WORDS = ["User-agent:", "*", "imgsum", "Disallow:", "Crawl-delay:", "Request-rate:", "Visit-time:"]
WORDS += ["\n", "/", "$", "%", "//[", "nan", "-1", "1/0", "\ud800", "?", ";"]


@given(st.lists(st.sampled_from(WORDS)).map("".join), st.lists(st.sampled_from(WORDS)).map("".join))
def test_no_rules_file_can_raise(text, path):
    url = f"http://a.test/{path.encode(errors='replace').decode()}"
    robots = Robots(f"User-agent: *\n{text}".encode(errors="surrogatepass"))
    assert robots.allows(url) in (True, False) and robots.crawl_delay >= 0
    assert not refusal(reservations(json.dumps([{"location": text}, text]).encode()), url)


@pytest.mark.parametrize(
    ("agent", "ours"), [("ImgSum", True), ("imgsum/0.1", True), ("img", False), ("imgsum2", False)]
)
def test_a_group_is_ours_only_by_the_whole_name(agent, ours):
    assert Robots(f"User-agent: {agent}\r\nDisallow: /".encode()).allows("/a") != ours


def test_a_pattern_full_of_wildcards_does_not_hang():
    assert Robots(b"User-agent: *\nDisallow: /" + b"*a" * 50 + b"b$").allows("/" + "a" * 5000)


def test_noindex_counts_for_an_image_but_not_for_a_page():
    with Server({"/a": reply(b"a", headers={"X-Robots-Tag": "noindex"})}) as server:
        assert failures(server, "/a") == [Drop.OPTED_OUT]
        assert failures(server, "/a", accept="text/html") == [None]


def test_loopback_is_refused_before_any_connection(names):
    names["inside.test"] = ["127.0.0.1"]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        hosts = ["127.0.0.1", "0x7f.1", "[::ffff:127.0.0.1]", "inside.test"]
        urls = [f"http://{host}:{listener.getsockname()[1]}/a" for host in hosts]
        assert {download.failure for download in get(*urls, allow=[])} == {
            Drop.FETCH_ADDRESS_REFUSED
        }
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize("path", ["/a", "/robots.txt", TDMREP])
def test_no_redirect_leaves_the_allowed_networks(path):
    with (
        Server(fallback=PHOTO, host="127.0.0.2") as inside,
        Server({"/a": PHOTO} | {path: redirect(inside.url("/a"))}) as outside,
    ):
        # A tdmrep.json that cannot be had means that the site does not use the protocol.
        expected = None if path == TDMREP else Drop.FETCH_ADDRESS_REFUSED
        assert failures(outside, "/a", allow=["127.0.0.1"]) == [expected]
    assert inside.requests == []


def test_the_address_really_connected_to_is_checked(monkeypatch):
    connect = socket.socket.connect
    with Server(fallback=PHOTO, host="127.0.0.2") as inside:
        monkeypatch.setattr(
            socket.socket, "connect", lambda s, _: connect(s, inside.server_address)
        )
        (download,) = get(f"http://127.0.0.1:{inside.port}/a", allow=["127.0.0.1"])
    assert (download.failure, inside.requests) == (Drop.FETCH_ADDRESS_REFUSED, [])


def test_a_name_is_looked_up_once_and_each_permitted_address_is_tried(names, monkeypatch):
    names["shop.test"] = ["127.0.1.1", "127.0.0.3", "127.0.0.4"]
    hangs_up = raw(b"HTTP/1.0 200 OK\r\n\r\na")
    with Server(fallback=hangs_up, host="127.0.0.4") as server, Server() as proxy:
        monkeypatch.delenv("no_proxy")
        monkeypatch.setenv("http_proxy", proxy.base)
        urls = [f"http://{name}:{server.port}/a" for name in ["shop.test", "gone.test"] * 2]
        downloads = get(*urls, allow=["127.0.0.0/24"], backoff=60)
    assert [download.failure for download in downloads] == [None, Drop.FETCH_DNS] * 2
    assert (names.asked, proxy.requests) == (["shop.test", "gone.test"], [])


def test_ipv6_is_tried_when_every_ipv4_address_fails(names):
    names["shop.test"] = [f"127.0.2.{index}" for index in range(1, 7)] + ["::1"]
    with Server(fallback=PHOTO, host="::1") as server:
        (download,) = get(f"http://shop.test:{server.port}/a", allow=["127.0.0.0/8", "::1"])
    assert download.body == JPEG


def test_a_location_that_is_not_utf8_is_followed_byte_for_byte():
    moved = raw(b"HTTP/1.1 302 Found\r\nLocation: /caf\xe9.jpg?q=\xff\r\n\r\n")
    with Server({"/a": moved, "/caf%E9.jpg?q=%FF": PHOTO}) as server:
        assert get(server.url("/a"))[0].body == JPEG


def test_a_look_up_that_hangs_ends_at_the_deadline(monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: released.wait() and [])
    assert get("http://slow.test/a", deadline=0.1)[0].failure is Drop.FETCH_DNS
    released.set()


def test_certificates_are_checked(names, monkeypatch, tmp_path):
    names["shop.test"] = names["other.test"] = ["127.0.0.1"]
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("shop.test").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    large = JPEG * 500
    with Server({"/a": reply(large), "/slow": servers.drip}, tls=context) as server:
        shop, other = (f"https://{name}:{server.port}" for name in names)
        assert get(f"{shop}/a")[0].failure is Drop.FETCH_TLS
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        downloads = get(f"{shop}/a", f"{other}/a", f"{shop}/slow", deadline=1)
    assert [download.failure for download in downloads] == [
        None,
        Drop.FETCH_TLS,
        Drop.FETCH_TIMEOUT,
    ]
    assert downloads[0].body == large


def test_threads_share_a_hosts_rules_and_limits():
    settings = FetchSettings(**{**QUICK, "rate": 50})
    with (
        Server(fallback=reply(JPEG, delay=0.06)) as server,
        closing(BlockingFetcher(settings)) as fetcher,
        ThreadPoolExecutor(8) as pool,
    ):
        downloads = list(pool.map(fetcher.get, [server.url("/a")] * 8, ["image/jpeg"] * 8))
    assert [download.body for download in downloads] == [JPEG] * 8
    assert len(server.requests) == 10
    assert max(seen.in_flight for seen in server.requests) <= settings.lanes
