"""From a crawl's name to a dataset, against a loopback mirror and loopback shops."""

import shutil
from collections import Counter
from types import SimpleNamespace

import pytest

import imgsum
from imgsum.report.funnel import funnel
from tests.support import scripted, servers
from tests.support.crawls import Crawl, by_url, drops, listing, photo, rows
from tests.support.servers import Server, reply

FETCH = {
    "enabled": True,
    "allow": ["127.0.0.0/8"],
    "rate": 1000.0,
    "deadline": 3.0,
    "retries": 0,
    "backoff": 0.0,
    "give_up_after": 100,
    "hosts": {"127.0.0.3": {"cap": 6}},
}
FAULTS = {
    "/stall": (servers.stall, "fetch_timeout"),
    "/drip": (servers.drip, "fetch_timeout"),
    "/loop": (servers.redirect_loop, "fetch_redirects"),
    "/bomb": (servers.bomb, "fetch_too_large"),
    "/cut": (servers.cut(photo()), "fetch_connection"),
    "/gone": (reply(status=404), "fetch_refused"),
    "/private": (reply(photo()), "fetch_robots"),
    "/noai": (reply(photo(), headers={"X-Robots-Tag": "noai"}), "opted_out"),
    "/html": (reply(b"<p>Sign in</p>", headers={"Content-Type": "text/html"}), "not_jpeg"),
}


def pictures(goods, count):
    return {f"/{goods}/{n}.jpg": reply(photo(goods, n)) for n in range(count)}


@pytest.fixture(scope="module")
def fetched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fetched")
    good = pictures("boots", 5) | {"/moved": servers.redirect("/there")}
    good["/busy"] = servers.in_turn(servers.busy(503), reply(photo("boots", "busy")))
    routes = good | {path: route for path, (route, _) in FAULTS.items()}
    hidden = {
        "/there": reply(photo("boots", "there")),
        "/robots.txt": reply(b"User-agent: *\nDisallow: /private"),
    }
    with (
        Server(routes | hidden, host="127.0.0.2") as shop,
        Server(pictures("hats", 6) | pictures("rugs", 6), host="127.0.0.3") as cdn,
    ):
        with Crawl(folder / "a.warc.gz") as first, Crawl(folder / "b.warc.gz") as second:
            first.page("https://alder.example/boots", listing("boots", list(map(shop.url, routes))))
            first.response(shop.url("/boots/0.jpg"), photo("boots", 0))
            second.page("https://alder.example/again", listing("boots", list(map(shop.url, good))))
            never = [shop.url(f"/never/{n}.jpg") for n in range(6)]
            second.page("https://alder.example/few", listing("belts", never[:4], alts=[""] * 4))
            noai = '<meta name="robots" content="noai">'
            second.page("https://alder.example/noai", listing("belts", never, head=noai))
            for goods in ("hats", "rugs"):
                urls = list(map(cdn.url, pictures(goods, 6)))
                second.page(f"https://birch.example/{goods}", listing(goods, urls))
        with servers.mirror([first.path.read_bytes(), second.path.read_bytes()]) as mirror:

            def build(out, fetch=FETCH, **options):
                settings = scripted.settings(fetch=fetch, input={"commoncrawl_url": mirror.base})
                return imgsum.build(f"commoncrawl:{servers.CRAWL}", out, settings, **options)

            without = build(folder / "out", {}, workers=1)
            assert not shop.requests
            build(folder / "out", workers=2)
            asked = Counter(shop.paths)
            yield SimpleNamespace(
                out=folder / "out", shop=shop, cdn=cdn, build=build, without=without, asked=asked
            )


def test_without_fetch_the_user_is_told_what_to_do(fetched):
    assert "add --fetch" in funnel(fetched.without)


def test_only_images_that_can_be_used_are_fetched_and_each_once(fetched):
    del fetched.asked["/loop"]
    assert set(fetched.asked.values()) == {1}
    assert not [path for path in fetched.asked if "never" in path or "private" in path]
    assert "/boots/0.jpg" not in fetched.asked
    group = by_url(fetched.out, "groups")["https://alder.example/again"]
    assert group["image_urls"][-1] == fetched.shop.url("/moved")
    assert group["images"][-1]["bytes"] == photo("boots", "there")


def test_every_failure_has_its_reason(fetched):
    audit = drops(fetched.out, "image")
    assert {path: audit[fetched.shop.url(path)] for path in FAULTS} == {
        path: reason for path, (_, reason) in FAULTS.items()
    }


def test_a_hosts_cap_leaves_whole_groups(fetched):
    assert len(fetched.cdn.paths) == 6
    assert sum("birch" in url for url in by_url(fetched.out, "groups")) == 1
    assert list(drops(fetched.out, "image").values()).count("fetch_host_cap") == 6


def test_the_fetched_files_repeat_the_build_offline(fetched, tmp_path):
    requests = len(fetched.shop.requests)
    inputs = [fetched.out.parent / "*.warc.gz", fetched.out / "fetched"]
    imgsum.build(inputs, tmp_path, scripted.settings(), workers=1)
    assert len(fetched.shop.requests) == requests
    for table in ("groups", "alt_text"):
        assert rows(tmp_path, table) == rows(fetched.out, table)


def test_a_retry_asks_only_for_the_passing_failures(fetched, tmp_path, capsys):
    out = shutil.copytree(fetched.out, tmp_path / "out")
    fetched.shop.requests.clear()
    fetched.build(out, workers=1, retry_failed=True)
    assert sorted(fetched.shop.paths) == ["/busy", "/cut", "/drip", "/stall"]
    assert "To fetch: 4 URLs from 1 hosts. Expected time" in capsys.readouterr().err
    assert len(by_url(out, "groups")["https://alder.example/again"]["images"]) == 7
