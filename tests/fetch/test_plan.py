import random
import time
from collections import Counter

import pytest

from imgsum.fetch import plan
from imgsum.fetch.forecast import forecast
from imgsum.fetch.log import is_open, key_of, stamped
from imgsum.fetch.needs import Need, needs_of
from imgsum.fetch.plan import plan_host, with_servers
from imgsum.fetch.store import fetch_into
from imgsum.schemas.drops import Drop, Kind
from imgsum.schemas.fetch import FetchOutcome, FetchRequest, HostLoad
from imgsum.schemas.samples import Sample
from imgsum.schemas.settings import Settings
from imgsum.schemas.work import Capture
from tests.support.fetching import PHOTO, quick
from tests.support.servers import Server

CDN = "https://cdn.test"


def group(shop, name, count=5, kind=Kind.GROUP, wanted=None):
    wanted = wanted or [[f"{CDN}/{shop}/{name}/{n}.jpg"] for n in range(count)]
    return Sample(kind, f"{shop}{name}", "", f"https://{shop}.test/{name}", "", wanted=wanted)


def planned(samples, settings, log=(), captures=(), retry=False):
    """The requests to make, those that are only logged, and the host's load."""
    known = {key_of(row): row for row in log} | {capture.key: capture for capture in captures}
    found = [item for sample in samples for item in needs_of(sample, known, settings, retry)]
    needs = [item for item in found if isinstance(item, Need)]
    found += plan_host("cdn.test", needs, settings.fetch)
    last = found[-1] if found and isinstance(found[-1], plan.HostPlan) else None
    logged = [item for item in found if isinstance(item, FetchRequest)]
    return last.requests if last else [], logged, last and last.load


def photos_by_page(requests):
    return Counter(request.page_url for request in requests if request.urls)


def by_shop(requests):
    return Counter(page.split("/")[2].removesuffix(".test") for page in photos_by_page(requests))


SHOPS = [group(shop, n) for shop, size in {"a": 200, "b": 20, "c": 2}.items() for n in range(size)]
PAIRS = [group("d", n, 1, Kind.PAIR) for n in range(9)]


@pytest.mark.parametrize("shortlist", [1, 10**5])
def test_a_cap_is_shared_fairly_by_whole_groups_in_any_order(shortlist, monkeypatch):
    monkeypatch.setattr(plan, "_LEAST_SHORTLIST", shortlist)
    settings = quick(cap=52)
    requests, logged, load = planned(SHOPS + PAIRS, settings)
    assert by_shop(requests) == {"a": 4, "b": 4, "c": 2, "d": 2}
    assert Counter(photos_by_page(requests).values()) == {5: 10, 1: 2}
    assert Counter(request.lane for request in requests) == {0: 26, 1: 26}
    assert {request.failure for request in logged} == {Drop.FETCH_HOST_CAP}
    assert len(logged) + len(requests) == 222 * 5 + 9
    again, _, _ = planned(random.Random(0).sample(SHOPS + PAIRS, 231), settings)
    assert photos_by_page(again) == photos_by_page(requests)
    assert forecast([load], settings.fetch, 2)[1] == (
        "The cap of 52 photos for cdn.test leaves out 212 groups and 7 pairs of 3 shops."
    )


def test_products_get_what_the_groups_leave_of_a_cap():
    products = [group("c", f"p{n}", 2, Kind.PRODUCT) for n in range(50)]
    settings = quick(cap=14)
    requests, _, load = planned(products + SHOPS[-2:] + PAIRS, settings)
    assert Counter(photos_by_page(requests).values()) == {5: 2, 2: 2}
    assert "leaves out 0 groups, 48 products and 9 pairs" in forecast([load], settings.fetch, 2)[1]


def test_a_cap_counts_what_earlier_runs_took():
    first, logged, _ = planned(SHOPS, quick(cap=15))
    log = [FetchOutcome(r.urls[0], Drop.FETCH_REFUSED) for r in first]
    log += [FetchOutcome(r.urls[0], r.failure) for r in logged]
    assert planned(SHOPS, quick(cap=15), log)[:2] == ([], [])
    assert len(planned(SHOPS, quick(cap=30), log)[0]) == 15


def test_a_photo_that_two_pages_show_costs_the_cap_once():
    twins = [group("a", "x"), group("b", "y", wanted=group("a", "x").wanted)]
    requests, logged, load = planned(twins, quick(cap=5))
    assert (by_shop(requests), logged, load.photos) == ({"a": 1, "b": 1}, [], 5)


def test_what_the_format_rule_drops_is_logged_and_not_requested_until_it_is_converted():
    wanted = [[f"{CDN}/{n}.png"] for n in range(4)] + [[f"{CDN}/a.jpg"], [f"{CDN}/a.gif"]]
    sample = group("a", "x", wanted=wanted)
    requests, logged, _ = planned([sample], quick())
    assert requests == []
    assert [(r.failure, r.detail) for r in logged] == [(Drop.NOT_JPEG, "PNG")] * 4 + [
        (Drop.NOT_JPEG, "GIF")
    ]
    log = [stamped(FetchOutcome(r.urls[0], r.failure, r.detail), quick()) for r in logged]
    assert planned([sample], quick(), log)[:2] == ([], [])
    assert [r.urls for r in planned([sample], quick(convert=True), log)[0]] == wanted[:5]
    assert planned([sample], quick(convert=True, cap=4), log)[0] == []


A, B, C, D, BLURRED = (f"{CDN}/{name}" for name in ["a", "b", "c", "d", "e?blur=9"])
NOW = time.time()
PERMITTED = FetchOutcome("https://a.test/x", is_page=True, time=NOW)


@pytest.mark.parametrize(
    ("log", "captures", "urls"),
    [
        ([], [], [[A, B, C]]),
        ([], [Capture(BLURRED)], [[A, B, C]]),
        ([], [Capture(D)], []),
        ([FetchOutcome(A, Drop.FETCH_REFUSED)], [], [[B, C]]),
        ([FetchOutcome(A, Drop.OPTED_OUT)], [], []),
        ([FetchOutcome("https://a.test/x", Drop.OPTED_OUT, is_page=True, time=NOW)], [], []),
        ([FetchOutcome("https://a.test/x", Drop.OPTED_OUT, is_page=True, time=1)], [], [[A, B, C]]),
        ([FetchOutcome(B, time=NOW), PERMITTED], [], []),
        ([FetchOutcome(B, time=1), PERMITTED], [], [[]]),  # its host's rules have expired
        ([FetchOutcome(B), PERMITTED], [], [[]]),  # of format 1: its host is yet to be heard
        ([FetchOutcome(B, time=NOW)], [], [[]]),  # stored for another page: this shop is asked
        ([FetchOutcome(B)], [], [[], []]),  # of format 1: and so is the photo's host
    ],
)
def test_which_candidates_are_left_to_try(log, captures, urls):
    pair = group("a", "x", kind=Kind.PAIR, wanted=[[BLURRED, A, B, C, D]])
    assert [request.urls for request in planned([pair], quick(), log, captures)[0]] == urls


@pytest.mark.parametrize(
    ("later", "change", "retry", "urls"),
    [
        ([Drop.FETCH_SERVER_ERROR], {}, False, []),
        ([Drop.FETCH_SERVER_ERROR], {}, True, [[B]]),
        ([Drop.FETCH_TOO_LARGE, Drop.FETCH_REFUSED], {"max_bytes": 10**8}, False, [[B]]),
        ([Drop.FETCH_SERVER_ERROR, None], {}, True, []),
        ([Drop.FETCH_SERVER_ERROR, Drop.OPTED_OUT], {}, True, []),
    ],
)
def test_a_stored_thumbnail_does_not_keep_the_next_candidate_from_a_retry(
    later, change, retry, urls
):
    pair = group("a", "x", kind=Kind.PAIR, wanted=[[A, B, C]])
    log = [stamped(row, quick()) for row in map(FetchOutcome, [A, B, C], [None, *later])]
    requests, _, _ = planned([pair], quick(**change), [*log, PERMITTED], retry=retry)
    assert [request.urls for request in requests] == urls


@pytest.mark.parametrize(
    ("failure", "detail", "change"),
    [
        (Drop.FETCH_ADDRESS_REFUSED, "", {"allow": ["10.0.0.0/8"]}),
        (Drop.FETCH_TOO_LARGE, "", {"max_bytes": 10**8}),
        (Drop.FETCH_REDIRECTS, "", {"max_redirects": 9}),
        (Drop.FETCH_TIMEOUT, "", {"deadline": 99}),
        (Drop.FETCH_THROTTLED, "", {"linger": 999}),
        (Drop.FETCH_ROBOTS, "its Crawl-delay of 90 s is past fetch.max_wait", {"max_wait": 99}),
        (Drop.NOT_JPEG, "AVIF", {"convert": True}),
    ],
)
def test_a_failure_is_tried_again_when_the_setting_behind_it_changes(failure, detail, change):
    of_format_1 = FetchOutcome(A, failure, detail)
    row = stamped(of_format_1, quick())
    assert not is_open(row, quick(contact="me", threads=3), False)
    assert is_open(row, quick(**change), False) and is_open(of_format_1, quick(**change), False)
    for final in [(Drop.NOT_JPEG, "HTML"), (Drop.OPTED_OUT, "noai")]:
        assert not is_open(FetchOutcome(A, *final), quick(**change), True)


@pytest.mark.parametrize(
    "refusal",
    [
        (Drop.FETCH_ROBOTS, "Disallow (redirected to https://b.test/)"),
        (Drop.OPTED_OUT, "robots.txt: content-signal: ai-train=no"),
        (Drop.OPTED_OUT, "tdmrep.json"),
    ],
)
def test_a_refusal_by_a_rules_file_holds_for_a_day(refusal):
    assert not is_open(FetchOutcome(A, *refusal, time=NOW - 20 * 3600), quick(max_wait=99), True)
    assert is_open(FetchOutcome(A, *refusal, time=NOW - 25 * 3600), quick(), False)


@pytest.mark.parametrize(("failure", "paths"), [(None, ["/a.jpg"]), (Drop.OPTED_OUT, [])])
def test_an_expired_answer_stands_if_the_shop_is_gone(failure, paths, tmp_path):
    with Server(host="127.0.0.2") as shop:
        page = shop.url("/mugs")
    with Server(fallback=PHOTO) as cdn:
        pair = Sample(Kind.PAIR, "a", "", page, "", wanted=[[cdn.url("/a.jpg")]])
        log = [FetchOutcome(page, failure, "tdmrep.json", is_page=True, time=1)]
        fetch_into(str(tmp_path), "again", planned([pair], quick(), log)[0], quick(retries=0))
    assert cdn.paths == paths


def test_a_refused_certificate_is_tried_again_when_the_authorities_change(tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    (tmp_path / "ca.pem").write_text("one")
    row = stamped(FetchOutcome(A, Drop.FETCH_TLS), quick())
    assert not is_open(row, quick(), True)
    (tmp_path / "ca.pem").write_text("one, two")
    assert is_open(row, quick(), False)


def test_a_403_of_format_1_may_have_been_a_throttle():
    row = FetchOutcome(A, Drop.FETCH_REFUSED, "HTTP 403")
    assert is_open(row, quick(), True) and not is_open(row, quick(), False)
    assert not is_open(stamped(row, quick()), quick(), True)


def test_the_names_on_one_address_go_to_one_worker_and_set_the_time(names):
    names.update({"a.test": ["127.0.0.3", "127.0.0.2"], "b.test": ["127.0.0.2"]})
    plans = [
        plan.HostPlan(HostLoad(host, host, 118), [FetchRequest([A], None, host, lane)])
        for lane, host in enumerate(["a.test", "b.test", "gone.test"])
    ]
    found = list(with_servers(plans, quick().fetch))
    assert [request.key for request in found[1::2]] == ["127.0.0.2 0"] * 2 + ["gone.test 0"]
    assert forecast(found[::2], Settings().fetch, 2) == [
        "To fetch: 354 URLs from 3 hosts. Expected time: about 0:01:00, "
        "set by the limit for 127.0.0.2, the address of 2 hosts."
    ]
