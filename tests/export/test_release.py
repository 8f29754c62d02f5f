"""An export names its rows and nothing else, and still carries what has opted out."""

import re

import pytest

import imgsum
from imgsum.cli.main import main
from tests.support import scripted
from tests.support.crawls import ABOUT, Crawl, by_url, everything_in, listing, photo, rows
from tests.support.servers import Server, reply

ALDER, BIRCH, CEDAR, DAMSON = (
    f"https://{name}.example" for name in ("alder", "birch", "cedar", "damson")
)
NOAI = [("X-Robots-Tag", "noai")]


def export(sources, out):
    imgsum.export(sources, out, workers=1)
    assert main(["verify", str(out)]) == 0
    return out


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    with Crawl(folder / "may.warc", date="2026-05-01T00:00:00Z") as may:
        may.shop(f"{BIRCH}/hats", "hats")
        may.shop(f"{CEDAR}/sofas", "sofas")
        urls = [f"{DAMSON}/{n}.jpg" for n in range(7)]
        markup = listing("rugs", urls).replace('/1.jpg"', '/1.jpg" srcset="/small.jpg 0.5x"')
        may.page(f"{DAMSON}/rugs", markup)
        for url in urls:
            may.response(url, photo("rugs", urls.index(url)))
    with Crawl(folder / "june.warc", date="2026-06-01T00:00:00Z") as june:
        page = f"<title>Reset for Ann Patient</title><p>{ABOUT}"
        june.page("https://clinic.example/reset?code=SECRET1", page)
        june.page(f"{BIRCH}/hats", listing("hats", [f"{BIRCH}/{n}.jpg" for n in range(6)]), NOAI)
        robots = b"User-agent: *\nContent-Signal: ai-train=no\nSitemap: https://cedar.example/s.xml"
        june.response(f"{CEDAR}/robots.txt", robots, "text/plain")
        for url in (urls[0], f"{DAMSON}/small.jpg"):
            june.response(url, photo("rugs", url), headers=NOAI)
        june.shop(
            f"{ALDER}/private", "mugs", [photo("explicit"), *(photo("mugs", n) for n in range(5))]
        )
        boots = [f"{ALDER}/{n}.jpg?zenid=SECRET2" for n in range(7)]
        markup = listing("boots", boots, "Boots | Call (415) 555-0132")
        june.page(f"{ALDER}/boots?osCsid=SECRET3&from=ann%40mail.example", markup)
        for url in boots[:6]:
            june.response(url, photo("boots", boots.index(url)))
    for name in ("may", "june"):
        imgsum.build(folder / f"{name}.warc", folder / name, scripted.settings(), workers=1)
    export(folder / "june", folder / "release")
    return folder


def test_it_names_only_its_rows(folder):
    stored, release = everything_in(folder / "release"), folder / "release"
    (group,) = rows(release, "groups")
    assert (group["url"], group["title"]) == (f"{ALDER}/boots", "Boots | Call [phone]")
    of_rows = {
        url for pair in rows(release, "alt_text") for url in (pair["page_url"], pair["image_url"])
    }
    assert set(re.findall(r"https://\w+\.example[^\s'\"<]*", stored)) == of_rows
    assert f"{ALDER}/private/0.jpg" not in of_rows
    assert not re.findall("SECRET|Patient|clinic|birch|cedar|damson|555-0132|mail.example", stored)


@pytest.mark.parametrize("newer", ["june", "release"])
def test_a_merge_honours_the_opt_out_of_a_page_a_site_and_a_photo(folder, tmp_path, newer):
    merged = export([folder / "may", folder / newer], tmp_path)
    groups = by_url(merged, "groups")
    assert groups.keys() == {f"{ALDER}/boots", f"{DAMSON}/rugs"}
    assert groups[f"{DAMSON}/rugs"]["image_urls"] == [f"{DAMSON}/{n}.jpg" for n in range(2, 7)]
    assert not re.findall(r"birch|cedar|damson.example/[01]|small\.jpg", everything_in(merged))


def test_an_export_of_an_export_has_the_same_pages_and_history(folder, tmp_path):
    again = export(folder / "release", tmp_path)
    for table in ("pages", "pages/_history"):
        before, after = (sorted(map(repr, rows(f, table))) for f in (folder / "release", again))
        assert before and before == after


@pytest.mark.parametrize("rule", ["Disallow: /", "Content-Usage: train-ai=n"])
def test_a_whole_sites_refusal_that_a_fetch_has_read_holds_in_a_merge(tmp_path, rule):
    with Server(host="127.0.0.4") as shop:
        shop.routes["/robots.txt"] = reply(f"User-agent: *\n{rule}".encode())
        with Crawl(tmp_path / "may.warc") as may:
            may.shop(shop.url("/hats"), "hats")
            may.shop(f"{ALDER}/boots")
        with Crawl(tmp_path / "june.warc") as june:
            june.shop(shop.url("/rugs"), "rugs", [None] * 6)
        settings = scripted.settings(fetch={"enabled": True, "allow": ["127.0.0.0/8"]})
        for name in ("may", "june"):
            imgsum.build(tmp_path / f"{name}.warc", tmp_path / name, settings, workers=1)
    merged = export([tmp_path / "may", tmp_path / "june"], tmp_path / "merged")
    assert by_url(merged, "groups").keys() == {f"{ALDER}/boots"}
