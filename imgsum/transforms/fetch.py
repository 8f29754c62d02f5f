"""Downloads the wanted images that the crawl lacks, into WARC files."""

import heapq
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import apache_beam as beam

from imgsum.engine.joins import Join, Lookup, LookupEach, keyed
from imgsum.engine.transform import Rows, Transform
from imgsum.fetch.lanes import host_limits
from imgsum.filters.block_list import BlockList
from imgsum.filters.urls import host_of, url_key
from imgsum.schemas.drops import TRANSIENT, Drop, Kind
from imgsum.schemas.fetch import FetchOutcome
from imgsum.schemas.ids import digest
from imgsum.schemas.samples import Sample
from imgsum.schemas.settings import Settings
from imgsum.schemas.settings.fetch import FetchSettings
from imgsum.schemas.work import Capture, Failure, FetchRequest
from imgsum.storage.block_file import stored_block_list
from imgsum.transforms.locate import wanted_keys

# A URL after its place in the queue: groups before pairs, and page by page, so that a host's cap
# leaves whole groups.
Wish = tuple[str, str]


class PlanFetch(Transform):
    """From `Sample`s, their located `Capture`s and the log of earlier fetches: a `FetchRequest`
    for each URL still to be tried. `block` is the path of a block list."""

    def __init__(
        self, settings: Settings, retry_failed: bool = False, block: str | None = None
    ) -> None:
        super().__init__()
        self._wishes = partial(_wishes, settings=settings, block=block)
        self._requests = partial(_requests, settings=settings.fetch)
        self._retry_failed = retry_failed

    def expand(self, inputs: tuple[Rows[Sample], Rows[Capture], Rows[FetchOutcome]]) -> Any:
        samples, captures, log = inputs
        wishes, requests, retry_failed = self._wishes, self._requests, self._retry_failed

        def untried(request: FetchRequest, last: FetchOutcome | None) -> list[FetchRequest]:
            again = last and request.lane is not None and _is_open(last, retry_failed)
            return [request] if last is None or again else []

        wished = (
            (samples, keyed(captures, "KeyCaptures"))
            | LookupEach(wanted_keys)
            | "Wishes" >> beam.FlatMapTuple(lambda sample, held: wishes(sample, held))
        )
        by_host = (
            (wished,)
            | "Once" >> Join(lambda key, same: [(key, min(same))])
            | "ByHost" >> beam.MapTuple(lambda _, wish: (host_of(wish[1]), wish))
        )
        planned = (
            (by_host,)
            | "Lanes" >> Join(requests)
            | "ByUrl" >> beam.Map(lambda request: (url_key(request.url), request))
        )
        tried = log | "KeyLog" >> beam.Map(lambda outcome: (url_key(outcome.url), outcome))
        return (
            (planned, tried)
            | Lookup(lambda outcome: (_is_open(outcome, True), _is_open(outcome, False)))
            | "Untried" >> beam.FlatMapTuple(untried)
        )


def _is_open(outcome: FetchOutcome, retry_failed: bool) -> bool:
    return outcome.failure is Drop.FETCH_HOST_CAP or (retry_failed and outcome.failure in TRANSIENT)


def _wishes(
    sample: Sample, held: Mapping[str, Capture], settings: Settings, block: str | None
) -> Iterator[tuple[str, Wish]]:
    """The best candidate of each product that the crawl lacks, if the sample can still be kept."""
    blocked = stored_block_list(block) if block else BlockList()
    missing, usable = [], 0
    for urls in sample.wanted[: settings.groups.max_images]:
        captures = [held[key] for key in map(url_key, urls) if key in held]
        usable += any(not capture.failure for capture in captures)
        if not captures and not blocked.names_url(urls[0]):
            missing.append(urls[0])
    needed = settings.groups.min_images if sample.kind is Kind.GROUP else 1
    if usable + len(missing) >= needed and not blocked.names_url(sample.page_url):
        place = f"{sample.kind is Kind.PAIR:d}{digest(sample.page_url)[:12]}"
        yield from ((url_key(url), (place, url)) for url in missing)


def _requests(host: str, wishes: Iterable[Wish], settings: FetchSettings) -> Iterator[FetchRequest]:
    limits = host_limits(host, settings)
    chosen = heapq.nsmallest(limits.cap, wishes)
    for place, (_, url) in enumerate(chosen):
        yield FetchRequest(url, host, place % limits.lanes)
    for wish in wishes:
        if not chosen or wish > chosen[-1]:
            yield FetchRequest(wish[1], host, None)


def capture_of(outcome: FetchOutcome) -> Capture:
    """Why a fetched URL has no image. An image in fetched/ outranks this."""
    if outcome.failure is None:
        return Capture(url_key(outcome.url), failure=Failure(Drop.NOT_JPEG, "no image was sent"))
    return Capture(url_key(outcome.url), failure=Failure(outcome.failure, outcome.detail))
