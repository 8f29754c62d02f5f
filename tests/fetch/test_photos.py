"""One product's candidates, and its shop's rules."""

import hashlib
import io
from contextlib import suppress

import pytest
from PIL import Image

from imgsum.fetch.lanes import fetch_lanes
from imgsum.schemas.drops import Drop
from imgsum.schemas.fetch import Lane, PhotoTask
from tests.support.crawls import photo
from tests.support.fetching import quick
from tests.support.servers import RULES_PATHS, Server, busy, in_turn, redirect, reply

PHOTO = reply(photo())
SHOPIFY = "/cdn/shop/files/a.jpg"


def image(side, kind):
    file = io.BytesIO()
    Image.new("RGB", (side, side)).save(file, kind)
    return file.getvalue()


def fetch(server, *paths, pages=(), sha256=None, **settings):
    task = PhotoTask(list(map(server.url, paths)), list(pages), sha256)
    results = fetch_lanes([Lane(server.host, [task], 0)], quick(retries=0, **settings))
    return next(result for result in results if result.downloads or result.pages)


@pytest.mark.parametrize(
    ("first", "failure", "goes_on"),
    [
        (busy(404), Drop.FETCH_REFUSED, True),
        (busy(403), Drop.FETCH_REFUSED, True),
        (busy(500), Drop.FETCH_SERVER_ERROR, True),
        (reply(b"<html>Sign in"), Drop.NOT_JPEG, True),
        (reply(image(200, "webp")), Drop.NOT_JPEG, True),
        (reply(image(40, "jpeg")), None, True),
        (PHOTO, None, False),
        (reply(photo(), headers={"X-Robots-Tag": "noai"}), Drop.OPTED_OUT, False),
    ],
)
def test_the_next_candidate_is_tried_unless_the_owner_refused(first, failure, goes_on):
    with Server({"/a": first}, fallback=PHOTO) as server:
        tried = fetch(server, "/a", "/b", "/c").downloads
    assert [download.failure for download in tried] == [failure, None][: 1 + goes_on]
    assert server.paths == ["/a", "/b"][: 1 + goes_on]


def test_a_format_that_would_be_dropped_is_abandoned_at_its_first_bytes():
    start = image(200, "webp").ljust(2000)

    def never_ends(handler):
        handler.head(200, {"Content-Length": 10**7})
        with suppress(OSError):
            handler.wfile.write(start)
        handler.pause(None)

    with Server({"/a": never_ends, "/b": reply(start)}) as server:
        (dropped,) = fetch(server, "/a").downloads
        (taken,) = fetch(server, "/b", convert=True).downloads
    assert (dropped.failure, dropped.detail, taken.body) == (Drop.NOT_JPEG, "WebP", start)


def test_a_cdn_that_refuses_its_parameters_gets_the_pages_own_url():
    sizes = [f"{SHOPIFY}?width={width}" for width in (100, 200)]
    with Server({sizes[1]: PHOTO}) as server:
        tried = fetch(server, *sizes).downloads
    assert server.paths == [f"{SHOPIFY}?width=800", *sizes]
    assert (tried[-1].url, tried[-1].requested) == (server.url(sizes[1]), None)


def test_a_rewritten_url_does_not_get_round_robots_txt():
    with Server({"/robots.txt": reply(b"User-agent: *\nDisallow: /*.jpg$")}) as server:
        (download,) = fetch(server, SHOPIFY).downloads
    assert (download.failure, server.paths) == (Drop.FETCH_ROBOTS, [])


@pytest.mark.parametrize(("known", "got"), [("own", "own"), ("cdn", "cdn"), ("gone", "cdn")])
def test_a_known_hash_decides_between_the_cdns_photo_and_the_pages(known, got):
    routes = {SHOPIFY: reply(photo("own")), f"{SHOPIFY}?width=800": reply(photo("cdn"))}
    with Server(routes) as server:
        result = fetch(server, SHOPIFY, sha256=hashlib.sha256(photo(known)).hexdigest())
    assert [(d.url, d.body) for d in result.downloads] == [(server.url(SHOPIFY), photo(got))]


def test_only_a_restore_asks_for_what_format_2_asked():
    own, former = f"{SHOPIFY}?width=100&height=100&crop=center", f"{SHOPIFY}?width=800"
    with Server({former: reply(photo("released"))}, fallback=PHOTO) as server:
        fetch(server, own)
        assert former not in server.paths
        result = fetch(server, own, sha256=hashlib.sha256(photo("released")).hexdigest())
    assert [(d.url, d.body) for d in result.downloads] == [(server.url(own), photo("released"))]


NO_TRAINING = reply(b"User-agent: *\nContent-Signal: ai-train=no")
RESERVED = reply(b'[{"location": "/boots", "tdm-reservation": 1}]')


@pytest.mark.parametrize(
    ("routes", "verdict"),
    [
        ({"/robots.txt": NO_TRAINING}, Drop.OPTED_OUT),
        ({"/robots.txt": in_turn(busy(500), NO_TRAINING)}, Drop.OPTED_OUT),
        ({"/robots.txt": reply(b"User-agent: imgsum\nDisallow: /")}, Drop.FETCH_ROBOTS),
        ({RULES_PATHS[1]: RESERVED}, Drop.OPTED_OUT),
        ({"/robots.txt": reply(b"User-agent: *\nDisallow: /cart\nCrawl-delay: 999")}, None),
        ({RULES_PATHS[1]: busy(500)}, None),
        ({"/robots.txt": in_turn(busy(500), busy(404)), RULES_PATHS[1]: busy(500)}, None),
        ({"/robots.txt": in_turn(busy(500), busy(500), NO_TRAINING)}, Drop.OPTED_OUT),
    ],
)
def test_a_shops_rules_bind_its_photos_on_another_host(routes, verdict):
    with Server(routes, host="127.0.0.2") as shop, Server(fallback=PHOTO) as cdn:
        result = fetch(cdn, "/a", pages=[shop.url("/boots")])
    assert [(row.url, row.failure) for row in result.pages] == [(shop.url("/boots"), verdict)]
    assert (shop.paths, cdn.paths) == ([], [] if verdict else ["/a"])


def test_a_tdmrep_json_that_fails_for_good_costs_no_photo():
    with Server(host="127.0.0.2") as barred, Server(fallback=PHOTO) as server:
        server.routes[RULES_PATHS[1]] = redirect(barred.url("/"))
        (download,) = fetch(server, "/a", allow=["127.0.0.1"]).downloads
    assert (download.body, barred.requests) == (photo(), [])


def test_a_shop_that_fails_keeps_its_photos_for_later_and_one_that_is_gone_has_no_rules():
    with Server(fallback=busy(500), host="127.0.0.2") as shop, Server(fallback=PHOTO) as cdn:
        held = fetch(cdn, "/a", pages=[shop.url("/boots")])
        taken = fetch(cdn, "/b", pages=["https://gone.test/boots"])
    assert [d.failure for d in held.downloads] == [Drop.FETCH_ROBOTS_UNREACHABLE]
    assert (cdn.paths, held.pages, taken.pages) == (["/b"], [], [])
