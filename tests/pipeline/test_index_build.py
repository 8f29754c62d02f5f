import shutil
from itertools import count
from types import SimpleNamespace

import pytest

import imgsum
from imgsum.report.funnel import funnel
from imgsum.schemas.errors import ImgsumError, UsageError
from tests.cloud.seal import sealed
from tests.cloud.services import portable_cluster
from tests.support import scripted
from tests.support.crawls import Crawl, contents, listing, photo, rows
from tests.support.servers import CRAWL, busy
from tests.support.url_index import Mirror, capture, write_crawl

NAME = f"commoncrawl:{CRAWL}"
GOODS = ["boots", "hats", "sofas"]
LISTINGS = {
    f"https://maker{n}.example/collections/{goods}": goods for n in range(12) for goods in GOODS
}


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    """Each shop has three listings, whose photos are in a file apart, and one that is empty."""
    folder, pages = tmp_path_factory.mktemp("crawl"), []
    with Crawl(folder / "photos.warc.gz") as photos:
        for url, goods in LISTINGS.items():
            sources = [f"{url}/{n}.jpg" for n in range(5)]
            pages.append(capture(url, listing(goods, sources).encode()))
            pages += [capture(url.replace("collections", path)) for path in ("products", "blog")]
            for source in sources:
                photos.response(source, photo(goods, source))
    pages += [capture(f"https://maker{n}.example/collections/empty") for n in range(12)]
    return write_crawl(folder, pages, warcs=8)


@pytest.fixture
def mirror(crawl):
    with Mirror(crawl) as server:
        yield server


def settings(mirror, **more):
    values = {"commoncrawl_url": mirror.base, "index": True, "rate": 200.0, "backoff": 0.0, **more}
    return scripted.settings(input=values, fetch={"contact": "me@lab.test"})


def holds(estimate, **truths):
    totals = estimate.totals
    return all(totals[name].low <= truth <= totals[name].high for name, truth in truths.items())


def test_a_sample_grows_to_the_whole_that_it_foretold(mirror, crawl, tmp_path):
    inputs = [NAME, crawl / "photos.warc.gz"]
    first = imgsum.build(inputs, tmp_path / "a", settings(mirror, max_pages=20), workers=2)
    assert first.counts["page"].found == len(mirror.replies(".warc.gz")) == 20
    assert (first.estimate.sampled, first.estimate.of) == (20, 48)
    assert "20 of some 48 likely pages" in funnel(first)
    assert first.inputs == [NAME, str(crawl / "photos.warc.gz")]
    card = (tmp_path / "a/README.md").read_text().replace("\\", "")
    assert f"URL index, from: {CRAWL}.\nFiles read: 1 (photos.warc.gz)." in card
    assert f"{CRAWL}, by its URL index" in (tmp_path / "a/report.html").read_text()

    out = shutil.move(tmp_path / "a", tmp_path / "b")
    whole = imgsum.build(inputs, out, settings(mirror), workers=2)
    assert len(mirror.replies(".warc.gz")) == 48
    assert {group["url"] for group in rows(out, "groups")} == set(LISTINGS)
    assert whole.estimate is None
    downloaded = sum(mirror.replies(".warc.gz")) + sum(mirror.replies(".parquet"))
    assert holds(first.estimate, pages=48, listings=36, groups=36, pairs=whole.counts["pair"].kept)
    assert first.estimate.totals["pages"].high == 48
    assert first.estimate.totals["groups"].high <= 48
    assert 0.6 < first.estimate.totals["bytes_downloaded"].likely / downloaded < 1.2
    assert first.estimate.totals["core_hours"].likely > 0
    assert all("/warc/CC-MAIN-" in page["file"] for page in rows(out, "pages"))
    assert all("me@lab.test" in seen.headers["User-Agent"] for seen in mirror.requests)


def test_a_job_that_was_throttled_goes_on_and_a_cluster_gives_its_rows(mirror, tmp_path):
    def serve_some(handler):
        refuse = len(mirror.replies(".warc.gz")) >= 40 and handler.path.endswith(".warc.gz")
        (busy(403) if refuse else mirror.serve)(handler)

    mirror.fallback, slow = serve_some, settings(mirror, rate=50.0, retries=1)
    with pytest.raises(ImgsumError, match=r"^cannot read .*HTTP 403.*goes on later$"):
        imgsum.scan(NAME, tmp_path / "local", slow, workers=2)
    times = [seen.time for seen in mirror.requests if seen.path.endswith(".warc.gz")]
    assert times[-1] - times[0] > len(times) / 50 / 2
    mirror.fallback, mirror.sent = mirror.serve, []
    imgsum.scan(NAME, tmp_path / "local", slow, workers=2)
    assert 8 <= len(mirror.replies(".warc.gz")) < 48 and not mirror.replies(".parquet")

    with sealed(), portable_cluster(tmp_path) as options:
        imgsum.scan(NAME, tmp_path / "cluster", settings(mirror), beam_options=options)
    assert contents(tmp_path / "cluster") == contents(tmp_path / "local")


def test_a_sample_of_files_foretells_the_rest(mirror, crawl, tmp_path, monkeypatch):
    # By this clock, a batch of the tagger's takes 100 hours. The titles are a fraction of one.
    clock = SimpleNamespace(thread_time=count(step=100 * 3600).__next__)
    monkeypatch.setattr("imgsum.pipeline.estimate.time", clock)
    estimate = imgsum.scan(NAME, tmp_path, settings(mirror, index=False, max_files=4)).estimate
    assert (estimate.unit, estimate.sampled, estimate.of) == ("files", 4, 8)
    size = sum(path.stat().st_size for path in crawl.glob("crawl-data/**/*.warc.gz"))
    assert holds(estimate, pages=120, listings=36, bytes_downloaded=size)
    assert 5 < estimate.totals["core_hours"].likely < 50


@pytest.mark.parametrize(
    ("name", "more", "message"),
    [
        ("a.warc.gz", {}, "--index needs a crawl"),
        (NAME, {"index": False, "max_pages": 5}, "add --index"),
        (NAME, {"max_files": 5}, "sample with --max-pages"),
        ("commoncrawl:CC-NEWS-2025-09", {}, "CC-NEWS has no URL index"),
        ("commoncrawl:CC-MAIN-1999-01", {}, "URL index of .* was not found"),
    ],
)
def test_a_wrong_call_leaves_nothing(mirror, tmp_path, name, more, message):
    with pytest.raises(UsageError, match=message):
        imgsum.scan(name, tmp_path / "out", settings(mirror, **more))
    assert not list((tmp_path / "out").glob("*"))
