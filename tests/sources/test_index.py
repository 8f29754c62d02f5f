import shutil
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest

from imgsum.filters.urls import site_of
from imgsum.schemas.drops import Drop, Dropped
from imgsum.schemas.errors import ImgsumError, UsageError
from imgsum.schemas.settings import Settings
from imgsum.sources.archive import read_part
from imgsum.sources.index import sample, slices
from imgsum.sources.index.sample import choose_pages
from imgsum.sources.index.slices import Index
from imgsum.sources.ranges import RangeReader, lane_count
from imgsum.storage import files
from tests.cloud import stores
from tests.cloud.seal import sealed
from tests.support.servers import CRAWL, busy, cut, in_turn, raw, reply
from tests.support.url_index import INDEX, Mirror, capture, write_crawl

NAME = f"commoncrawl:{CRAWL}"
HOSTS = [f"www.maker{n:02}.com" for n in range(20)]
LISTINGS = {
    f"https://{host}/collections/line-{n}"
    for host in HOSTS
    for n in range(40 if host == HOSTS[3] else 3)
}


def captures():
    yield from map(capture, sorted(LISTINGS))
    for host in HOSTS:
        yield from (capture(f"https://{host}/products/thing-{n}") for n in range(100))
        yield capture(f"https://{host}/collections/line-0?sort_by=price")
        yield capture(f"https://{host}/collections/ligne", languages="fra,eng")
        yield capture(f"https://{host}/collections/line-0.atom", mime="application/atom+xml")


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    return write_crawl(tmp_path_factory.mktemp("crawl"), captures(), index_files=4, group_rows=200)


@pytest.fixture
def mirror(crawl):
    with Mirror(crawl) as server:
        yield server


def settings_for(base, domains=(), languages="en", recipe="paper", **more):
    values = {"commoncrawl_url": str(base), "index": True, "rate": 10_000.0, "backoff": 0.0, **more}
    return Settings.model_validate(
        {
            "recipe": recipe,
            "languages": languages,
            "input": values,
            "sites": {"domains": list(domains)},
        }
    )


def parts(base, work, **more):
    return choose_pages(Index([NAME], settings_for(base, **more), str(work))).parts


def read(base, work, **more):
    settings = settings_for(base, **more).input
    return [item for part in parts(base, work, **more) for item in read_part(part, settings, bool)]


def urls(base, work, **more):
    return sorted(item.url for item in read(base, work, **more))


def size_of(folder, pattern):
    return sum(path.stat().st_size for path in folder.rglob(pattern))


def test_only_english_listings_and_their_columns_are_downloaded(mirror, crawl, tmp_path):
    items = read(mirror.base, tmp_path)
    assert sorted(item.url for item in items) == sorted(LISTINGS)
    assert len(mirror.replies(".warc.gz")) == len(LISTINGS)
    assert sum(mirror.replies(".parquet")) < size_of(crawl, "*.parquet") / 2
    assert len({seen.connection for seen in mirror.requests}) < len(mirror.requests) / 2
    for item in items:
        with open(item.file.replace(mirror.base, str(crawl)), "rb") as warc:
            warc.seek(item.offset)
            assert warc.read().startswith(capture(item.url).member)
        assert item.body == b"<html><title>A page</title>"


def test_the_full_recipe_takes_product_pages_too_in_the_same_work_folder(tmp_path):
    paths = (
        "collections/pots",
        "products/tall-kettle",
        "collections/pots/products/tall-kettle",
        "cart",
    )
    found = [capture(f"https://maker.com/{path}") for path in paths]
    crawl = write_crawl(tmp_path / "crawl", found, index_files=1)
    for recipe, count in (("paper", 1), ("full", 2), ("paper", 1)):
        assert urls(crawl, tmp_path / "work", recipe=recipe) == [c.url for c in found[:count]]


def test_the_index_is_asked_for_the_chosen_languages(tmp_path):
    written = {
        "en": capture("https://a.example/collections/boots", languages="eng,fra"),
        "fr": capture("https://b.example/categorie-produit/bottes/", languages="fra,eng"),
        "no": capture("https://c.example/produktkategori/sko/", languages="nno"),
        "ja": capture("https://d.example/collections/%E9%9D%B4", languages="jpn"),
    }
    product = capture("https://b.example/produit/botte-haute/", languages="fra")
    crawl = write_crawl(tmp_path / "crawl", [*written.values(), product], index_files=1)
    for chosen, found in (("en", ["en"]), ("fr,no", ["fr", "no"]), ("all", list(written))):
        assert urls(crawl, tmp_path / "work", languages=chosen) == [written[c].url for c in found]
    with pytest.raises(UsageError, match="no likely German or Thai listing"):
        urls(crawl, tmp_path / "work", languages="de,th")


def test_a_listing_on_www_and_its_like_is_read_once(tmp_path):
    hosts = "maker.com", "www.maker.com", "www-2.maker.com", "ww2.maker.com", "www12.maker.com"
    found = [capture(f"https://{host}/collections/boots") for host in hosts]
    crawl = write_crawl(tmp_path / "crawl", found, index_files=1)
    assert urls(crawl, tmp_path / "work") == ["https://maker.com/collections/boots"]


def test_a_second_run_reads_no_index_again(mirror, tmp_path):
    first = parts(mirror.base, tmp_path)
    mirror.sent.clear()
    assert parts(mirror.base, tmp_path) == first
    assert not mirror.replies(".parquet")


def test_a_sample_is_seeded_nested_and_spread(crawl, tmp_path):
    few, more = (urls(crawl, tmp_path / str(n), max_pages=n) for n in (15, 50))
    assert (len(few), len(more)) == (15, 50)
    assert set(few) < set(more) < LISTINGS
    assert len({site_of(url) for url in few}) >= 14
    assert max(Counter(map(site_of, more)).values()) <= 6  # a site may lie in two files
    assert urls(crawl, tmp_path / "15", max_pages=50) == more
    assert urls(crawl, tmp_path / "15", max_pages=50, seed=1) != more
    assert urls(crawl, tmp_path / "15", max_pages=10_000) == sorted(LISTINGS)


def test_a_larger_sample_keeps_the_parts_of_a_smaller(crawl, tmp_path):
    found = [set(parts(crawl, tmp_path, max_pages=n)) for n in (7, 30, None)]
    assert found[0] < found[1] < found[2]
    assert set(parts(crawl, tmp_path, max_pages=30)) == found[1]


def test_a_small_sample_opens_little_of_a_large_index(mirror, tmp_path, monkeypatch):
    monkeypatch.setattr(slices, "SLICE_ROWS", 200)
    monkeypatch.setattr(sample, "FIRST_ROWS", 200)
    monkeypatch.setattr(sample, "ROWS_PER_PAGE", 30)
    before = set()
    for count in (1, 5, 12, 31, 60, 97):
        found = set(urls(mirror.base, tmp_path / str(count), max_pages=count))
        assert len(found) == count and before < found
        before = found
        if count == 5:
            assert len({path for path, _ in mirror.sent if path.endswith(".parquet")}) <= 2


@pytest.mark.parametrize("statistics", [True, False])
def test_domains_read_only_their_row_groups(tmp_path, statistics):
    wanted = [
        "http://maker07.com:8080/collections/a",
        "https://eu.maker07.com/collections/a",
        *(url for url in LISTINGS if "maker07" in url or "maker19" in url),
    ]
    extra = map(capture, [*wanted[:2], "https://maker07-not.com/collections/a"])
    crawl = write_crawl(tmp_path / "cc", [*captures(), *extra], write_statistics=statistics)
    with Mirror(crawl) as mirror:
        parts(mirror.base, tmp_path, max_pages=1)  # for the footers
        mirror.sent.clear()
        assert urls(mirror.base, tmp_path, domains=["maker07.com", "maker19.com"]) == sorted(wanted)
        some = sum(mirror.replies(".parquet"))
        parts(mirror.base, tmp_path, seed=1)
        assert some < (sum(mirror.replies(".parquet")) - some) / (4 if statistics else 2)
        with pytest.raises(UsageError, match=r"no likely English listing on sites\.domains"):
            parts(mirror.base, tmp_path, domains=["absent.com"])


def test_a_sample_reaches_each_named_site_in_an_index_without_statistics(tmp_path, monkeypatch):
    monkeypatch.setattr(slices, "SLICE_ROWS", 100)
    for name in ("FIRST_ROWS", "_FIRST_ROWS_OF_DOMAINS", "ROWS_PER_PAGE"):
        monkeypatch.setattr(sample, name, 1)
    crawl = write_crawl(tmp_path / "cc", captures(), write_statistics=False)
    named = ["maker01.com", "maker09.com", "maker17.com"]
    assert list(map(site_of, urls(crawl, tmp_path, domains=named, max_pages=3))) == named


def test_an_old_index_names_no_languages(tmp_path):
    pages = [capture("https://a.com/collections/a"), capture("https://a.com/about")]
    crawl = write_crawl(tmp_path / "cc", pages, without=["content_languages"], index_files=3)
    assert urls(crawl, tmp_path) == [pages[0].url]


def test_from_s3(crawl, tmp_path):
    with sealed(), stores.s3() as bucket:
        bucket.use()
        for path in filter(lambda path: path.is_file(), crawl.rglob("*")):
            files.write(f"{bucket.url}/{path.relative_to(crawl)}", path.read_bytes())
        found = urls(bucket.url, f"{bucket.url}/work", max_pages=8)
        ranges = [asked for path, asked in bucket.reads if path.endswith(".warc.gz")]
    assert found == urls(crawl, tmp_path, max_pages=8)
    assert len(ranges) == 8 and all(ranges)


def test_lanes_together_keep_the_rate(mirror):
    settings = settings_for(mirror.base, rate=100.0).input
    path = mirror.url(f"/{INDEX}/subset=warc/part-00000.gz.parquet")

    def lane(_):
        for _ in range(2):
            with RangeReader(settings) as reader:
                list(reader.map(lambda start: reader.read(path, start, 1), range(10)))

    began = time.monotonic()
    with ThreadPoolExecutor() as workers:
        list(workers.map(lane, range(lane_count(settings))))
    times = sorted(seen.time - began for seen in mirror.requests)
    assert len(times) == 40
    assert all(count <= 100 * seconds for count, seconds in enumerate(times, 1))


def test_403_means_wait_and_go_on(mirror, tmp_path):
    refusals = iter([True, False, False, True, True] + [False] * 40 + [True] * 3)
    mirror.fallback = lambda h: (busy(403) if next(refusals, False) else mirror.serve)(h)
    assert urls(mirror.base, tmp_path, contact="me@lab.test") == sorted(LISTINGS)
    assert all(seen.headers["User-Agent"].endswith("(me@lab.test)") for seen in mirror.requests)


def test_pauses_grow_until_it_gives_up(mirror, tmp_path):
    (part,) = parts(mirror.base, tmp_path, max_pages=1)
    mirror.fallback, mirror.requests = busy(403), []
    with pytest.raises(ImgsumError, match=r"HTTP 403.*the same command goes on later"):
        list(read_part(part, settings_for(mirror.base, backoff=0.05, retries=2).input, bool))
    first, second = (b.time - a.time for a, b in pairwise(mirror.requests))
    assert first >= 0.05 and second >= 0.1


def test_a_broken_range_goes_on_where_it_broke(mirror):
    head = b"HTTP/1.1 206 X\r\nContent-Range: bytes 2-7/10\r\nContent-Length: 6\r\n\r\n"
    rest = reply(b"567", status=206, headers={"Content-Range": "bytes 5-7/10"})
    mirror.routes["/a"] = in_turn(raw(head + b"234"), rest)
    with RangeReader(settings_for(mirror.base).input) as reader:
        assert reader.read(mirror.url("/a"), 2, 6) == b"234567"
    assert mirror.requests[-1].headers["Range"] == "bytes=5-7"


def test_a_wrong_or_damaged_record_is_counted(crawl, tmp_path):
    copy = shutil.copytree(crawl, tmp_path / "cc")
    first, second = sorted(copy.rglob("*.warc.gz"))
    first.write_bytes(second.read_bytes()[:3000])
    with Mirror(copy) as mirror:
        items = read(mirror.base, tmp_path)
    assert sorted(item.url for item in items) == sorted(LISTINGS)
    assert {item.reason for item in items if isinstance(item, Dropped)} == {Drop.RECORD_UNREADABLE}
    assert {item.file for item in items if not isinstance(item, Dropped)} == {
        mirror.url(f"/{second.relative_to(copy)}")
    }


@pytest.mark.parametrize("kept", ["footers/*", "candidates/*", "parts-1.json"])
@pytest.mark.parametrize("spoil", [lambda data: b"", lambda data: data[:40] + bytes(9) + data[49:]])
def test_damage_to_what_was_kept_is_repaired(crawl, tmp_path, kept, spoil):
    parts(crawl, tmp_path)
    for path in tmp_path.glob(kept):
        path.write_bytes(spoil(path.read_bytes()))
    assert urls(crawl, tmp_path) == sorted(LISTINGS)


@pytest.mark.parametrize(
    ("route", "message"),
    [
        (reply(b"the whole file"), "needs a server that answers range requests"),
        (cut(b"the whole file"), "needs a server that answers range requests"),
        (busy(404), "HTTP 404"),
    ],
)
def test_a_server_that_cannot_serve_the_index(mirror, tmp_path, route, message):
    mirror.routes[f"/{INDEX}/subset=warc/part-00001.gz.parquet"] = route
    with pytest.raises(ImgsumError, match=message):
        parts(mirror.base, tmp_path)


def test_a_missing_or_damaged_index_gets_one_line(crawl, tmp_path):
    with pytest.raises(UsageError, match=f"the URL index of {NAME} was not found"):
        parts(tmp_path, tmp_path)
    copy = shutil.copytree(crawl, tmp_path / "cc")
    victim = next(copy.rglob("*.parquet"))
    whole = victim.read_bytes()
    for data in (b"", whole[:-100], bytes(len(whole) // 2) + whole[len(whole) // 2 :]):
        victim.write_bytes(data)
        with pytest.raises(ImgsumError, match="is damaged") as error:
            parts(copy, tmp_path)
        assert "\n" not in str(error.value)
