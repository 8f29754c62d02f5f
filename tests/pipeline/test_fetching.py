"""From a crawl's name to a dataset, against a loopback mirror and loopback shops."""

import json
import shutil
from collections import Counter
from contextlib import ExitStack
from types import SimpleNamespace

import pyarrow.parquet as pq
import pytest

import imgsum
from imgsum.fetch.store import fetch_into
from imgsum.report.funnel import funnel
from imgsum.schemas.errors import UsageError
from imgsum.schemas.fetch import FetchRequest
from tests.support import scripted, servers
from tests.support.crawls import Crawl, by_url, drops, listing, photo, rows
from tests.support.fetching import quick
from tests.support.names import names  # noqa: F401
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
TEXT = "text/plain"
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
        Server(host="127.0.0.4") as alder,
    ):
        with Crawl(folder / "a.warc.gz") as first, Crawl(folder / "b.warc.gz") as second:
            first.page(alder.url("/boots"), listing("boots", list(map(shop.url, routes))))
            first.response(shop.url("/boots/0.jpg"), photo("boots", 0))
            second.page(alder.url("/again"), listing("boots", list(map(shop.url, good))))
            never = [shop.url(f"/never/{n}.jpg") for n in range(6)]
            second.page(alder.url("/few"), listing("belts", never[:4], alts=[""] * 4))
            noai = '<meta name="robots" content="noai">'
            second.page(alder.url("/noai"), listing("belts", never, head=noai))
            for goods in ("hats", "rugs"):
                urls = list(map(cdn.url, pictures(goods, 6)))
                second.page(alder.url(f"/birch/{goods}"), listing(goods, urls))
        with servers.mirror([first.path.read_bytes(), second.path.read_bytes()]) as mirror:

            def build(out, fetch=FETCH, **options):
                settings = scripted.settings(fetch=fetch, input={"commoncrawl_url": mirror.base})
                return imgsum.build(f"commoncrawl:{servers.CRAWL}", out, settings, **options)

            without = build(folder / "out", {}, workers=1)
            assert not shop.requests
            build(folder / "out", workers=2)
            asked = Counter(shop.paths)
            yield SimpleNamespace(
                out=folder / "out",
                alder=alder,
                shop=shop,
                cdn=cdn,
                build=build,
                without=without,
                asked=asked,
            )


def test_without_fetch_the_user_is_told_what_to_do(fetched):
    assert "add --fetch" in funnel(fetched.without)


def test_only_images_that_can_be_used_are_fetched_and_each_once(fetched):
    del fetched.asked["/loop"]
    assert set(fetched.asked.values()) == {1}
    assert not [path for path in fetched.asked if "never" in path or "private" in path]
    assert "/boots/0.jpg" not in fetched.asked
    group = by_url(fetched.out, "groups")[fetched.alder.url("/again")]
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


def test_a_retry_asks_only_for_the_transient_failures(fetched, tmp_path, capsys):
    out = shutil.copytree(fetched.out, tmp_path / "out")
    fetched.shop.requests.clear()
    fetched.build(out, workers=1, retry_failed=True)
    assert sorted(fetched.shop.paths) == ["/busy", "/cut", "/drip", "/stall"]
    assert "To fetch: 4 URLs from 1 hosts. Expected time" in capsys.readouterr().err
    assert len(by_url(out, "groups")[fetched.alder.url("/again")]["images"]) == 7


def test_a_cut_file_or_log_is_noticed_and_its_photos_are_fetched_again(fetched, tmp_path, capsys):
    out = shutil.copytree(fetched.out, tmp_path / "out")
    warc = max(out.glob("fetched/*.gz"), key=lambda path: path.stat().st_size)
    warc.write_bytes(warc.read_bytes()[:-500])
    log = min(out.glob("fetched/*-0.log.parquet"))
    log.write_bytes(log.read_bytes()[:100])
    before = len(fetched.shop.paths) + len(fetched.cdn.paths)
    fetched.build(out, workers=1)
    assert len(fetched.shop.paths) + len(fetched.cdn.paths) - before in (1, 2)  # with a redirect
    assert "and 1 more. What was lost is fetched again." in capsys.readouterr().err
    assert drops(out, "image") == drops(fetched.out, "image")
    assert rows(out, "groups") == rows(fetched.out, "groups")


def build(folder, fetch=None, **settings):
    settings = scripted.settings(fetch={**FETCH, "hosts": {}, **(fetch or {})}, **settings)
    return imgsum.build(folder / "a.warc.gz", folder / "out", settings, workers=1)


def test_a_shops_own_rules_bind_its_pages_wherever_their_photos_are(tmp_path):
    rules = {
        "belts": {},
        "boots": {"/robots.txt": reply(b"User-agent: *\nContent-Signal: ai-train=no")},
        "hats": {servers.RULES_PATHS[1]: reply(b'[{"location": "/", "tdm-reservation": 1}]')},
        "rugs": {"/robots.txt": reply(b"User-agent: *\nDisallow: /")},
    }
    with ExitStack() as stack:
        cdn = stack.enter_context(Server({p: r for g in rules for p, r in pictures(g, 5).items()}))
        shops = {
            goods: stack.enter_context(Server(routes, host=f"127.0.1.{place + 1}"))
            for place, (goods, routes) in enumerate(rules.items())
        }
        with Crawl(tmp_path / "a.warc.gz") as crawl:
            for goods, shop in shops.items():
                crawl.page(shop.url("/all"), listing(goods, list(map(cdn.url, pictures(goods, 5)))))
            shared = list(map(cdn.url, pictures("belts", 5)))
            crawl.page(shops["boots"].url("/belts"), listing("belts", shared))
        build(tmp_path)
    assert sorted(cdn.paths) == list(pictures("belts", 5))
    out, permitted = tmp_path / "out", shops["belts"].url("/all")
    assert list(by_url(out, "groups")) == [permitted]
    assert {pair["page_url"] for pair in rows(out, "alt_text")} <= {permitted}
    images = (row for row in rows(out, "audit") if row["kind"] == "image")
    audit = {row["page_url"]: row["detail"].removesuffix(", for the whole site") for row in images}
    assert audit == {
        shops["boots"].url("/all"): "robots.txt: content-signal: ai-train=no",
        shops["boots"].url("/belts"): "robots.txt: content-signal: ai-train=no",
        shops["hats"].url("/all"): "tdmrep.json",
        shops["rugs"].url("/all"): "Disallow",
    }
    inputs, again = [crawl.path, out / "fetched"], tmp_path / "again"
    imgsum.build(inputs, again, scripted.settings(), workers=1)
    assert {row["page_url"] for row in rows(again, "audit") if row["reason"] == "opted_out"} == {
        page for page, detail in audit.items() if detail != "Disallow"
    }
    min(out.glob("fetched/*.parquet")).write_bytes(b"PAR1")
    with pytest.raises(UsageError, match=r"log\.parquet is damaged"):
        imgsum.build(inputs, again, scripted.settings(), workers=1)


def test_rules_in_the_crawl_bind_its_pages_and_photos_without_fetch(tmp_path):
    reserved = json.dumps([{"location": "/hats/0", "tdm-reservation": 1}]).encode()
    with Crawl(tmp_path / "a.warc.gz") as crawl:
        crawl.shop("https://alder.example/boots")
        crawl.shop("https://alder.example/free/rugs", "rugs")
        hats = [f"https://cdn.example{path}" for path in pictures("hats", 7)]
        crawl.page("https://birch.example/hats", listing("hats", hats))
        for number, url in enumerate(hats):
            crawl.response(url, photo("hats", number))
        refusal = b"User-agent: *\nContent-Usage: /boots$ train-ai=n\nDisallow: /cart"
        crawl.response("http://alder.example/robots.txt", refusal, "text/plain")
        crawl.response(f"https://cdn.example{servers.RULES_PATHS[1]}", reserved, "text/plain")
        crawl.response("https://cdn.example/robots.txt", b"User-agent: *\nDisallow: /*/1.jpg", TEXT)
        crawl.shop("https://cedar.example/belts", "belts")
        crawl.response("https://cedar.example/robots.txt", b"User-agent: imgsum\nDisallow: /", TEXT)
    build(tmp_path, {"enabled": False})
    assert drops(tmp_path / "out", "page") == dict.fromkeys(
        ["https://alder.example/boots", "https://cedar.example/belts"], "opted_out"
    )
    assert drops(tmp_path / "out", "image") == dict.fromkeys(hats[:2], "opted_out")
    assert len(rows(tmp_path / "out", "groups")) == 2


def test_stored_rules_expire_and_are_read_again(tmp_path, monkeypatch):
    tdmrep, out = servers.RULES_PATHS[1], tmp_path / "out"
    goods = {"boots": 7, "hats": 5, "rugs": 5}
    routes = {path: route for kind in goods.items() for path, route in pictures(*kind).items()}
    with Server(routes) as cdn, Server(host="127.0.0.2") as shop:
        with Crawl(tmp_path / "a.warc.gz") as crawl:
            for name, count in goods.items():
                urls = list(map(cdn.url, pictures(name, count)))
                crawl.page(shop.url(f"/{name}"), listing(name, urls))

        def refuse(page, disallowed, reserved):
            shop.routes["/robots.txt"] = reply(f"User-agent: *\nDisallow: {page}".encode())
            cdn.routes["/robots.txt"] = reply(f"User-agent: *\nDisallow: {disallowed}".encode())
            rule = {"location": reserved, "tdm-reservation": 1}
            cdn.routes[tdmrep] = reply(json.dumps([rule]).encode())
            cdn.requests.clear()

        def kept():
            groups = rows(out, "groups")
            return {url.removeprefix(cdn.url("")) for g in groups for url in g["image_urls"]}

        refuse("/hats", "/boots/0", "/boots/1")
        build(tmp_path)
        first = {*pictures("boots", 7), *pictures("rugs", 5)} - {"/boots/0.jpg", "/boots/1.jpg"}
        assert kept() == first

        refuse("/rugs", "/boots/2", "/boots/3")
        build(tmp_path)
        assert (kept(), cdn.requests) == (first, [])

        monkeypatch.setattr("imgsum.fetch.log.RULES_SECONDS", 0)
        build(tmp_path)
        second = {*pictures("boots", 7), *pictures("hats", 5)} - {"/boots/2.jpg", "/boots/3.jpg"}
        assert (kept(), sorted(cdn.paths)) == (second, sorted(second - first))

        shop.routes["/robots.txt"] = cdn.routes["/robots.txt"] = reply(status=503)
        settings = scripted.settings(fetch={**FETCH, "hosts": {}, "enabled": False, "linger": 0})
        cdn.requests.clear()
        imgsum.build(crawl.path, out, settings, workers=1, retry_failed=True)
        assert cdn.requests and (kept(), cdn.paths) == (second, [])


def test_each_setting_that_cost_photos_brings_them_when_it_changes(tmp_path):
    routes = pictures("boots", 3) | {
        "/large.jpg": reply(photo("boots", "large") + bytes(100_000)),
        "/cdn/shop/a.png?width=800&format=jpg": reply(photo("boots", "cdn")),
        "/a.png": reply(photo("boots", "png", (60, 60), "PNG")),
    }
    with Server(routes) as shop:
        urls = [shop.url(path.partition("?")[0]) for path in routes]
        with Crawl(tmp_path / "a.warc.gz") as crawl:
            crawl.page(shop.url("/boots"), listing("boots", urls))

        def reasons(fetch, **settings):
            shop.requests.clear()
            manifest = build(tmp_path, fetch, **settings)
            return Counter(drops(tmp_path / "out", "image").values()), manifest

        found, _ = reasons({"allow": []})
        assert found == {"fetch_address_refused": 5, "not_jpeg": 1}
        found, manifest = reasons({"max_bytes": 90_000})
        assert found == {"fetch_too_large": 1, "not_jpeg": 1, "group_dropped": 4}
        assert "/a.png" not in shop.paths and manifest.recoverable["convert/groups"] == 1
        assert {r["detail"] for r in rows(tmp_path / "out", "audit") if r["url"] == urls[-1]} == {
            "PNG"
        }
        found, _ = reasons({}, images={"convert": True})
        assert (found, sorted(shop.paths)) == ({"image_too_small": 1}, ["/a.png", "/large.jpg"])
    (group,) = rows(tmp_path / "out", "groups")
    assert (group["image_urls"], group["images"][4]["bytes"]) == (urls[:5], photo("boots", "cdn"))


def test_downloads_of_format_1_are_held_to_their_hosts_signals(tmp_path):
    routes = pictures("boots", 6)
    with Server(routes) as cdn, Server(host="127.0.0.2") as shop:
        urls = list(map(cdn.url, routes))
        with Crawl(tmp_path / "a.warc.gz") as crawl:
            crawl.page(shop.url("/boots"), listing("boots", urls))
        imgsum.scan(tmp_path / "a.warc.gz", tmp_path / "out", scripted.settings(), workers=1)
        requests = [FetchRequest([url], None, cdn.host) for url in urls]
        fetch_into(str(tmp_path / "out"), "old", requests, quick())
        (log,) = tmp_path.glob("out/fetched/*.parquet")
        pq.write_table(pq.read_table(log).select(["url", "failure", "detail"]), log)
        assert "its shop" not in str(build(tmp_path, {"enabled": False}).signals)
        cdn.routes["/robots.txt"] = reply(status=503)
        build(tmp_path)
        assert shop.requests and not drops(tmp_path / "out", "image")
        cdn.routes["/robots.txt"] = reply(b"Content-Usage: /boots/0 train-ai=n")
        assert "its shop" in str(build(tmp_path, {"retries": 1}).signals)
        assert drops(tmp_path / "out", "image") == {urls[0]: "opted_out"}
        assert len(cdn.paths) == 6
        cdn.requests.clear()
        build(tmp_path, {"retries": 2})
        assert not cdn.requests
