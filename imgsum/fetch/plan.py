"""Sharing a host's cap among its shops, and finding the server that each host is on."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace

from imgsum.fetch.needs import Need
from imgsum.fetch.politeness import host_limits
from imgsum.fetch.resolver import Resolver
from imgsum.fetch.targets import FetchError
from imgsum.filters.urls import site_of
from imgsum.schemas.drops import Drop, Kind
from imgsum.schemas.fetch import FetchRequest, HostLoad
from imgsum.schemas.ids import digest
from imgsum.schemas.settings.fetch import FetchSettings

LOOKUPS_AT_ONCE = 64

_LEAST_SHORTLIST = 100_000

# A shop has far more product pages than listings, so in one queue they would crowd out its groups.
_KINDS_IN_TURN = Kind.GROUP, Kind.PRODUCT, Kind.PAIR

_Queue = tuple[Kind, str]
"""A shop's rows of one kind, which take turns for the cap: (the kind, the shop's site)."""


@dataclass(frozen=True, slots=True)
class HostPlan:
    load: HostLoad
    requests: list[FetchRequest]


def plan_host(
    host: str, needs: Iterable[Need], settings: FetchSettings
) -> Iterator[FetchRequest | HostPlan]:
    """Yields a request that only logs each photo past the host's cap, and then the host's plan.
    `needs` is read three times, since a platform's host can have more than fit in memory."""
    limits = host_limits(host, settings)
    admitted = _fair_shares(needs, limits.cap)
    lanes: dict[str, int] = {}
    requests: list[FetchRequest] = []
    capped: Counter[_Queue] = Counter()
    for need in needs:
        if not _admit(need, admitted, limits.cap):
            capped[_queue(need)] += 1
        before = len(requests)
        for photo in need.photos:
            if photo.urls and photo.key in admitted:
                lane = lanes.setdefault(photo.key, len(lanes) % limits.lanes)
                request = FetchRequest(photo.urls, need.page_url, host, lane, sha256=photo.sha256)
                requests.append(replace(request, was_refused=need.was_refused))
            elif photo.urls and not photo.was_capped:
                yield FetchRequest(
                    photo.urls[:1], None, "", failure=Drop.FETCH_HOST_CAP, detail=host
                )
        with_shop = not need.shop_answered and len(requests) == before
        requests += _rules_to_read(need, with_shop)
    groups, products, pairs = (sum(_of_kind(capped, kind)) for kind in _KINDS_IN_TURN)
    shops = len({shop for _, shop in capped})
    if requests or capped:
        yield HostPlan(HostLoad(host, host, len(lanes), groups, pairs, shops, products), requests)


def with_servers(
    plans: Sequence[HostPlan], settings: FetchSettings
) -> Iterator[FetchRequest | HostLoad]:
    """Looks up each plan's host, and yields its load and requests with `server` filled in."""
    resolver = Resolver(settings.allow)

    def server_of(plan: HostPlan) -> str:
        for _ in range(2 if plan.load.photos else 0):
            with suppress(FetchError, TimeoutError):
                return resolver.look_up(plan.load.host).result(settings.deadline / 2)[0]
        return plan.load.host

    with ThreadPoolExecutor(LOOKUPS_AT_ONCE) as pool:
        servers = list(pool.map(server_of, plans))
    for plan, server in zip(plans, servers, strict=True):
        yield replace(plan.load, server=server)
        yield from (replace(request, server=server) for request in plan.requests)


def _rules_to_read(need: Need, with_shop: bool) -> list[FetchRequest]:
    """Requests that only read sites' rules. They are needed when a page uses photos that were
    stored for another page, or under rules that have expired."""
    urls = [url for photo in need.photos for url in photo.to_ask_again]
    if with_shop and any(photo.is_stored for photo in need.photos):
        urls.append(need.page_url)
    return [FetchRequest([], url, need.host) for url in urls]


def _fair_shares(needs: Iterable[Need], cap: int) -> set[str]:
    """The keys of the photos that earlier runs requested. If the cap is too low for all photos,
    the room that is left is shared among the shops, and those photos are included too."""
    admitted: set[str] = set()
    lengths: Counter[_Queue] = Counter()
    at_most = 0
    for need in needs:
        admitted.update(photo.key for photo in need.photos if photo.was_requested)
        lengths[_queue(need)] += 1
        at_most += len(need.photos)
    if at_most > cap:
        for need in _in_fair_order(needs, lengths, max(4 * cap, _LEAST_SHORTLIST)):
            _admit(need, admitted, cap)
    return admitted


def _queue(need: Need) -> _Queue:
    return need.kind, site_of(need.page_url)


def _of_kind(counts: Counter[_Queue], wanted: Kind) -> list[int]:
    return [count for (kind, _), count in counts.items() if kind == wanted]


def _in_fair_order(needs: Iterable[Need], lengths: Counter[_Queue], about: int) -> list[Need]:
    """The first `about` needs of each kind. One kind follows another, and every shop's first comes
    before any shop's second. Within a shop the order is random, and the same in every run."""
    depths = {kind: _depth(_of_kind(lengths, kind), about) for kind in _KINDS_IN_TURN}
    queues: dict[_Queue, list[tuple[int, int, Need]]] = defaultdict(list)
    for place, need in enumerate(needs):
        queue = queues[_queue(need)]
        draw = int(digest(need.page_url, need.photos[0].key), 16)
        is_full = len(queue) == depths[need.kind]
        (heapq.heappushpop if is_full else heapq.heappush)(queue, (draw, place, need))
    ranked = [
        (_KINDS_IN_TURN.index(need.kind), rank, draw, place, need)
        for queue in queues.values()
        for rank, (draw, place, need) in enumerate(sorted(queue, reverse=True))
    ]
    return [entry[-1] for entry in sorted(ranked)]


def _depth(lengths: list[int], total: int) -> int:
    """How many to take from the front of each queue, to have about `total`."""
    for done, length in enumerate(sorted(lengths)):
        if length * (len(lengths) - done) >= total:
            return total // (len(lengths) - done) + 1
        total -= length
    return max(lengths, default=1)


def _admit(need: Need, admitted: set[str], cap: int) -> bool:
    """Adds all of a need's photos to `admitted`, or returns False if they do not all fit."""
    new = {photo.key for photo in need.photos if photo.urls} - admitted
    if new and len(admitted) + len(new) > cap:
        return False
    admitted |= new
    return True
