import asyncio
import gc
import selectors
import signal
import socket
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import islice

import pytest
from pydantic import ValidationError

from imgsum.fetch.fetcher import Fetcher
from imgsum.fetch.lanes import fetch_lanes
from imgsum.fetch.politeness import FEW_LANES, host_limits
from imgsum.schemas.drops import TRANSIENT, Drop
from imgsum.schemas.fetch import HostLimits, Lane, PhotoTask
from imgsum.schemas.settings.fetch import FetchSettings
from tests.support import servers
from tests.support.archives import JPEG
from tests.support.fetching import PHOTO, downloads_of, lane, quick
from tests.support.servers import Server, busy, in_turn, redirect, reply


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
        downloads = list(downloads_of([lane(server, 3, 0.05)], quick()))
    assert [download.body for download in downloads] == [JPEG] * 3
    assert server.paths == ["/0", "/1", "/1", "/2", "/2"]
    assert server.requests[-1].time - server.requests[1].time >= 5 * 0.05 - 0.02
    assert {seen.in_flight for seen in server.requests} == {1}
    assert server.requests[-1].headers["Accept"].startswith("image/jpeg,")


@pytest.mark.parametrize("on_a_cdn", [False, True])
def test_a_long_fetch_asks_the_shop_again(on_a_cdn, monkeypatch):
    for module in ("lanes", "fetcher"):
        monkeypatch.setattr(f"imgsum.fetch.{module}.RULES_SECONDS", 0)
    with Server(fallback=PHOTO) as cdn, Server(fallback=PHOTO, host="127.0.0.2") as shop:
        host = cdn if on_a_cdn else shop

        def photo_then_refusal(*arguments):
            shop.routes["/robots.txt"] = reply(b"User-agent: *\nDisallow: /mugs")
            PHOTO(*arguments)

        host.routes["/0"] = photo_then_refusal
        tasks = [PhotoTask([host.url(f"/{n}")], [shop.url("/mugs")]) for n in range(3)]
        results = list(fetch_lanes([Lane(host.host, tasks, 0.0)], quick()))
    assert host.paths == ["/0"]
    assert [row.failure for result in results for row in result.pages][-1] is Drop.FETCH_ROBOTS


def test_lanes_are_served_at_once():
    together = threading.Barrier(6, timeout=20)

    def meet(handler):
        together.wait()
        PHOTO(handler)

    with Server({"/0": meet}) as server:
        downloads = list(downloads_of([lane(server, 1)] * 6, quick(lanes=6)))
    assert [download.body for download in downloads] == [JPEG] * 6


def test_huge_and_waiting_lanes_hold_up_no_other_even_one_download_at_a_time():
    with (
        Server(fallback=PHOTO, host="127.0.0.2") as huge,
        Server({"/0": busy(429, 50)}, host="127.0.0.3") as throttled,
        Server(fallback=PHOTO, host="127.0.0.4") as slow,
        Server(fallback=PHOTO) as small,
    ):
        lanes = [lane(huge, 5000), lane(throttled, 9), *[lane(slow, 9, 50)] * 6, lane(small, 3)]
        first = [download.url for download in islice(downloads_of(lanes, quick(threads=1)), 100)]
    assert {small.url(f"/{index}") for index in range(3)} <= set(first)


def test_redirects_into_one_host_keep_its_limits():
    with ExitStack() as stack:
        cdn = stack.enter_context(Server(fallback=reply(JPEG, delay=0.03)))
        shops = [
            stack.enter_context(Server({"/0": redirect(cdn.url("/a"))}, host=f"127.0.1.{index}"))
            for index in range(1, 9)
        ]
        settings = quick(hosts={cdn.host: {"lanes": 1, "rate": 20}})
        downloads = list(downloads_of([lane(shop, 1) for shop in shops], settings))
        (barred,) = downloads_of([lane(shops[0], 1)], quick(hosts={cdn.host: {"cap": 0}}))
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


def test_ctrl_c_hangs_up_on_a_download_in_flight():
    hung_up = threading.Event()

    def interrupt(handler):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        handler.rfile.read()
        hung_up.set()

    with Server({"/0": interrupt}) as server:
        with pytest.raises(KeyboardInterrupt):
            list(fetch_lanes([lane(server, 2)], quick(deadline=600)))
        assert hung_up.wait(20)
    assert server.paths == ["/0"]


def test_a_caller_may_have_an_event_loop_of_its_own():
    async def notebook_cell():
        return list(downloads_of([lane(server, 2)], quick()))

    with Server(fallback=PHOTO) as server:
        assert [download.body for download in asyncio.run(notebook_cell())] == [JPEG] * 2


def test_threads_bounds_the_downloads_in_flight():
    with Server(fallback=reply(JPEG, delay=0.02)) as server:
        downloads = list(downloads_of([lane(server, 2)] * 12, quick(lanes=12, threads=3)))
    assert [download.body for download in downloads] == [JPEG] * 24
    assert max(seen.in_flight for seen in server.requests) <= 3


def test_downloads_leave_half_of_the_open_files_to_other_work(monkeypatch):
    monkeypatch.setattr("imgsum.fetch.connections._most_open_files", lambda: 6)
    with Server(fallback=reply(JPEG, delay=0.02)) as server:
        downloads = list(downloads_of([lane(server, 2)] * 12, quick(lanes=12)))
    assert [download.body for download in downloads] == [JPEG] * 24
    assert max(seen.in_flight for seen in server.requests) <= 3


def test_a_bad_stretch_of_urls_does_not_condemn_a_host():
    with Server({f"/{index}": busy(500) for index in range(12)}, fallback=PHOTO) as server:
        downloads = list(downloads_of([lane(server, 200)], quick(retries=0)))
    assert len({download.url for download in downloads}) == len(downloads) == 200
    assert sum(download.failure is None for download in downloads) == 188


def test_a_fault_in_a_lane_reaches_the_caller(monkeypatch):
    monkeypatch.setattr(Fetcher, "get", None)
    assert list(downloads_of([], quick())) == []
    with pytest.raises(TypeError):
        list(downloads_of([Lane("a.test", [PhotoTask(["http://a.test/"])], 0)], quick()))


def named(server, names, count, photos):
    names.update({f"shop{n}.test": [server.host] for n in range(count)})
    urls = {name: [f"http://{name}:{server.port}/{n}" for n in range(photos)] for name in names}
    return [
        Lane(name, [PhotoTask([url]) for url in own], 0, server.host) for name, own in urls.items()
    ]


def test_the_names_on_one_address_share_its_limits(names):
    with Server(fallback=reply(JPEG, delay=0.02)) as server:
        downloads = list(downloads_of(named(server, names, 24, 1), quick(rate=100)))
    assert [download.body for download in downloads] == [JPEG] * 24
    assert server.requests[-1].time - server.requests[0].time >= 0.6
    assert max(seen.in_flight for seen in server.requests) <= 2


def test_an_address_can_be_given_other_limits(names):
    together = threading.Barrier(6, timeout=20)

    def meet(handler):
        together.wait()
        PHOTO(handler)

    with Server({"/0": meet}) as server:
        lanes = named(server, names, 6, 1)
        raised = list(downloads_of(lanes, quick(hosts={server.host: {"lanes": 6}})))
        barred = list(downloads_of(lanes, quick(hosts={server.host: {"cap": 0}})))
    assert [download.body for download in raised] == [JPEG] * 6
    assert {download.failure for download in barred} == {Drop.FETCH_HOST_CAP}


@pytest.mark.parametrize("route", [busy(403), busy(430), busy(403, 0), busy(429, 86_400)])
@pytest.mark.parametrize("count", [2, 100])
def test_a_host_that_keeps_refusing_is_left_alone_and_loses_no_url_for_good(route, count):
    with Server(
        {"/robots.txt": busy(404), servers.RULES_PATHS[1]: busy(404)}, fallback=route
    ) as host:
        lanes = [lane(host, count), lane(host, count, name="b")]
        downloads = list(downloads_of(lanes, quick()))
    assert [download.failure for download in downloads] == [Drop.FETCH_THROTTLED] * 2 * count
    assert len(host.paths) <= 2 * 10 + 1  # two lanes' refusals that overlap count as one


def test_a_platform_that_refuses_under_every_name_is_left_alone(names):
    with Server({"/0": busy(403)}) as server:
        downloads = list(downloads_of(named(server, names, 60, 1), quick()))
    assert len(server.paths) <= 12
    assert sum(download.failure in TRANSIENT for download in downloads) >= 48


def test_one_forbidden_file_or_shop_condemns_no_other(names):
    def by_name(handler):
        is_forbidden = handler.headers["Host"].startswith("shop0.") or handler.path == "/3"
        (busy(403) if is_forbidden else PHOTO)(handler)

    with Server(fallback=by_name) as server:
        downloads = list(downloads_of(named(server, names, 2, 30), quick()))
    found = Counter((download.url[7:12], download.failure) for download in downloads)
    assert found == {
        ("shop0", Drop.FETCH_THROTTLED): 30,
        ("shop1", Drop.FETCH_REFUSED): 1,
        ("shop1", None): 29,
    }


@pytest.mark.parametrize(
    "routes",
    [
        lambda: {"/1": in_turn(busy(429, 1), PHOTO)},
        lambda: {"/robots.txt": in_turn(busy(503, 1), busy(404))},
        lambda: {"/robots.txt": in_turn(busy(500), busy(404))},
        lambda: {servers.RULES_PATHS[1]: busy(500)},
    ],
)
def test_a_host_is_come_back_to_before_the_end(routes):
    with Server(routes(), fallback=PHOTO) as server:
        lanes = [lane(server, 20), lane(server, 20, name="b")]
        downloads = list(downloads_of(lanes, quick(retries=0, max_wait=0.1)))
    assert [download.body for download in downloads] == [JPEG] * 40
    assert len(server.paths) <= 41


def test_reservations_that_could_not_be_read_at_first_still_bind():
    reserved = reply(b'[{"location": "/", "tdm-reservation": 1}]')
    with Server({servers.RULES_PATHS[1]: in_turn(busy(500), reserved)}, fallback=PHOTO) as server:
        downloads = list(downloads_of([lane(server, 3)], quick(retries=0)))
    assert ({download.failure for download in downloads}, server.paths) == ({Drop.OPTED_OUT}, [])


def test_a_name_that_failed_to_resolve_is_looked_up_again_but_not_for_ever(names, monkeypatch):
    resolve = socket.getaddrinfo

    def after_a_hiccup(host, *arguments, **options):
        try:
            return resolve(host, *arguments, **options)
        finally:
            if host == "shop0.test":
                names[host] = ["127.0.0.1"]

    with Server(fallback=PHOTO) as server:
        lanes = named(server, names, 2, 20)
        names.clear()
        monkeypatch.setattr(socket, "getaddrinfo", after_a_hiccup)
        found = Counter(download.failure for download in downloads_of(lanes, quick()))
    assert found == {None: 20, Drop.FETCH_DNS: 20}
    assert Counter(names.asked) == {"shop0.test": 2, "shop1.test": 3}


@pytest.mark.parametrize(("others", "failure"), [(0, Drop.FETCH_THROTTLED), (30, None)])
def test_a_wait_past_linger_is_kept_only_while_there_is_other_work(others, failure):
    with (
        Server({"/0": in_turn(busy(429, 1), PHOTO)}, host="127.0.0.2") as throttled,
        Server(fallback=PHOTO) as other,
    ):
        lanes = [lane(throttled, 1), lane(other, others, 0.06)]
        found = {d.url: d.failure for d in downloads_of(lanes, quick(max_wait=0.1, linger=0))}
    assert found[throttled.url("/0")] is failure


def test_one_pause_that_many_lanes_hear_at_once_does_not_condemn_a_host():
    together = threading.Barrier(12, timeout=20)

    def first(handler):
        together.wait()
        busy(429, 0)(handler)

    with Server({f"/{n}-0": in_turn(first, PHOTO) for n in range(12)}) as server:
        lanes = [lane(server, 1, name=f"{n}-") for n in range(12)]
        downloads = list(downloads_of(lanes, quick(lanes=12, backoff=0.3)))
    assert [download.body for download in downloads] == [JPEG] * 12


def test_scattered_errors_do_not_condemn_a_host_that_only_redirects():
    with Server(fallback=PHOTO, host="127.0.0.2") as cdn:
        moved = redirect(cdn.url("/a"))
        with Server(dict.fromkeys(servers.RULES_PATHS, busy(404))) as shop:
            shop.fallback = in_turn(*[busy(500), moved] * 15)
            downloads = list(downloads_of([lane(shop, 30)], quick(retries=0)))
    assert [download.body for download in downloads] == [b"", JPEG] * 15


def test_a_name_that_stops_resolving_keeps_its_address(names, monkeypatch):
    monkeypatch.setattr("imgsum.fetch.resolver._REMEMBERED_SECONDS", 0)
    with Server(fallback=PHOTO) as server:
        downloads = downloads_of(named(server, names, 1, 4), quick())
        next(downloads)
        names.clear()
        assert [download.body for download in downloads] == [JPEG] * 3


def test_downloads_need_nothing_that_windows_lacks(monkeypatch):
    monkeypatch.setattr("selectors.DefaultSelector", selectors.SelectSelector)
    monkeypatch.delattr("os.sysconf")
    with Server(fallback=PHOTO) as host:
        downloads = list(downloads_of([lane(host, 3)], quick()))
    assert [download.body for download in downloads] == [JPEG] * 3


def test_a_slow_consumer_makes_no_download_time_out():
    resumed = threading.Event()

    def held(handler):
        resumed.wait(20)
        PHOTO(handler)

    def once_the_other_is_in_flight(handler):
        while "/held0" not in server.paths:
            time.sleep(0.01)
        PHOTO(handler)

    with Server({"/0": once_the_other_is_in_flight, "/held0": held}) as server:
        downloads = downloads_of([lane(server, 1), lane(server, 1, name="held")], quick(deadline=1))
        next(downloads)
        time.sleep(1.2)
        resumed.set()
        assert [download.body for download in downloads] == [JPEG]


def tasks_at_first_result(lanes, settings):
    def tasks():
        return sum(type(found) is asyncio.Task and not found.done() for found in gc.get_objects())

    before = tasks()
    with closing(fetch_lanes(lanes, settings)) as results:
        next(results)
        return tasks() - before


@pytest.mark.parametrize("address", ["127.0.0.1", ""])
def test_a_lane_has_no_task_until_its_server_has_room(address):
    """Cancelling a long queue of waiting tasks takes asyncio quadratic time."""
    with Server(fallback=PHOTO) as server:
        lanes = [replace(lane(server, 1, name=f"{n}-"), server=address) for n in range(5000)]
        assert tasks_at_first_result(lanes, quick(threads=2)) < 2 * FEW_LANES


def test_a_lane_has_no_task_while_the_downloads_have_a_backlog(names):
    counted = threading.Event()
    with Server({"/robots.txt": lambda _: counted.wait(20)}) as server:
        lanes = [replace(each, server="") for each in named(server, names, 500, 1)]
        tasks = tasks_at_first_result(lanes, quick(threads=1))
        counted.set()
    assert tasks < 10


def test_a_host_keeps_its_own_number_of_lanes_on_a_shared_address(names):
    together = threading.Barrier(20, timeout=20)

    def meet(handler):
        together.wait()
        PHOTO(handler)

    with Server({"/meet": meet}, fallback=PHOTO) as server:
        larger, other = named(server, names, 2, 2)
        wide = replace(other, photos=[PhotoTask([f"http://{other.host}:{server.port}/meet"])])
        settings = quick(hosts={other.host: {"lanes": 20}})
        downloads = list(downloads_of([larger, *[wide] * 20], settings))
    assert [download.body for download in downloads] == [JPEG] * 22
