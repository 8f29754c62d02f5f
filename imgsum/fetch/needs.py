"""What a row needs to have downloaded."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice

from imgsum.fetch.cdns import is_blurred
from imgsum.fetch.log import has_expired, is_open, page_key
from imgsum.fetch.photos import REFUSALS, not_worth_requesting
from imgsum.filters.block_list import BlockList
from imgsum.filters.urls import host_of, url_key
from imgsum.schemas.drops import Drop, Kind
from imgsum.schemas.fetch import FetchOutcome, FetchRequest
from imgsum.schemas.record import Record
from imgsum.schemas.samples import Sample
from imgsum.schemas.settings import Settings
from imgsum.schemas.work import Capture

MOST_CANDIDATES = 3


@dataclass(frozen=True, slots=True)
class NeededPhoto(Record):
    key: str
    urls: list[str]
    """The candidates that are still to be tried."""
    was_requested: bool = False
    """An earlier run has counted it towards its host's cap."""
    was_capped: bool = False
    is_stored: bool = False
    sha256: str | None = None
    to_ask_again: list[str] = field(default_factory=list)
    """Its URLs that were stored under rules that have expired."""


@dataclass(frozen=True, slots=True)
class Need(Record):
    """The photos that one sample has on one host."""

    host: str
    page_url: str
    kind: Kind
    photos: list[NeededPhoto]
    shop_answered: bool = False
    """The log says whether the shop permits the use of this page, and that has not expired."""
    was_refused: bool = False
    """The shop's last answer, expired or not, was a refusal."""


def needs_of(
    sample: Sample,
    known: Mapping[str, Capture | FetchOutcome],
    settings: Settings,
    retry_failed: bool = False,
    blocked: BlockList | None = None,
) -> Iterator[Need | FetchRequest]:
    """Yields a `Need` for each host of a sample's missing photos. For a photo that is not worth
    downloading it yields a `FetchRequest`, which only logs the reason.

    `known` holds, by URL key, the crawl's capture or else the fetch log's last row. A sample that
    is being restored also has `photos`, which give the expected hashes.
    """
    blocked = blocked or BlockList()
    if blocked.names(sample.page_url):
        return
    by_host: dict[str, list[NeededPhoto]] = defaultdict(list)
    hashes = {photo.url: photo.original_sha256 or photo.sha256 for photo in sample.photos}
    held = count = 0
    for candidates in sample.wanted:
        if count == settings.groups.max_images:
            break
        captures = {u: c for u in candidates if isinstance(c := known.get(url_key(u)), Capture)}
        logged = {u: r for u in candidates if isinstance(r := known.get(url_key(u)), FetchOutcome)}
        urls = [url for url in candidates if url not in captures]
        if not urls or any(c.failure or not is_blurred(url) for url, c in captures.items()):
            held += any(not capture.failure for capture in captures.values())
            count += 1
        elif any(map(blocked.names, candidates)):
            continue
        elif urls := urls if urls[0] in hashes else _worth_trying(urls, logged, settings):
            photo = _needed(urls, logged, settings, retry_failed, hashes.get(urls[0]))
            by_host[host_of(urls[0])].append(photo)
            count += 1
        elif not captures:
            yield from _unrequested(candidates[0], known, settings)
    last = known.get(page_key(sample.page_url))
    verdict = None if isinstance(last, FetchOutcome) and has_expired(last) else last
    hoped = sum(bool(p.urls or p.is_stored) for photos in by_host.values() for p in photos)
    least = settings.groups.min_images if sample.kind is Kind.GROUP else 1
    is_lost = held + hoped < least or bool(verdict and verdict.failure)
    for host, photos in by_host.items():
        # A sample that cannot be kept asks for no more, but its past requests count to the cap.
        used = (replace(p, urls=[], to_ask_again=[]) for p in photos if p.was_requested)
        photos = list(used) if is_lost else photos
        if photos:
            answered = is_lost or verdict is not None
            was_refused = bool(last and last.failure)
            yield Need(host, sample.page_url, sample.kind, photos, answered, was_refused)


def _worth_trying(
    urls: list[str], rows: Mapping[str, FetchOutcome], settings: Settings
) -> list[str]:
    """The candidate URLs to try. Once one is stored or refused by its owner, the others are not
    needed, unless later ones were tried too: then the stored one had no usable size."""
    settled = [
        url
        for url, row in rows.items()
        if row.failure in (None, *REFUSALS) and not is_open(row, settings, False)
    ]
    if settled:
        url = settled[0]
        later = [other for other in urls[urls.index(url) + 1 :] if other in rows]
        return [url] if settled[1:] or rows[url].failure else [url, *later]
    worth = (url for url in urls if not not_worth_requesting(url, settings.images))
    return list(islice(worth, MOST_CANDIDATES))


def _needed(
    urls: list[str],
    logged: Mapping[str, FetchOutcome],
    settings: Settings,
    retry: bool,
    sha256: str | None,
) -> NeededPhoto:
    rows = {url: logged[url] for url in urls if url in logged}
    untried = [url for url in urls if url not in rows or is_open(rows[url], settings, retry)]
    first = rows.get(urls[0])
    was_capped = first is not None and first.failure is Drop.FETCH_HOST_CAP
    was_skipped = first is not None and first.failure is Drop.NOT_JPEG and urls[0] in untried
    return NeededPhoto(
        url_key(urls[0]),
        untried,
        was_requested=first is not None and not was_capped and not was_skipped,
        was_capped=was_capped,
        is_stored=any(row.failure is None for row in rows.values()),
        sha256=sha256,
        to_ask_again=[row.url for row in rows.values() if not row.failure and has_expired(row)],
    )


def _unrequested(
    url: str, known: Mapping[str, Capture | FetchOutcome], settings: Settings
) -> Iterator[FetchRequest]:
    """A request that logs the failure that a URL itself shows, unless the log already has it."""
    shown, last = not_worth_requesting(url, settings.images), known.get(url_key(url))
    if shown and (last is None or last.failure is not shown.reason):
        yield FetchRequest([url], None, "", failure=shown.reason, detail=shown.detail)
