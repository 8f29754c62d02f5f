"""What a plan will download, how long that will take, and what the hosts' caps will cost."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import timedelta

from imgsum.fetch.connections import most_in_flight
from imgsum.fetch.politeness import host_limits, server_limits
from imgsum.schemas.fetch import HostLimits, HostLoad
from imgsum.schemas.settings.fetch import FetchSettings

_TYPICAL_DOWNLOAD_SECONDS = 0.3
_RULES_FILES = 2
_CAPPED_SHOWN = 3


def forecast(loads: Iterable[HostLoad], settings: FetchSettings, workers: int) -> list[str]:
    photos = hosts = 0
    seconds: dict[str, float] = defaultdict(float)
    names: Counter[str] = Counter()
    longest = 0.0, ""
    capped = []
    for load in loads:
        if load.capped_shops:
            capped.append(load)
        if load.photos:
            photos, hosts = photos + load.photos, hosts + 1
            limits, requests = host_limits(load.host, settings), load.photos + _RULES_FILES
            longest = max(longest, (requests * _seconds_each(limits), load.host))
            shared = server_limits(load.server, limits, settings)
            seconds[load.server] += requests * _seconds_each(shared)
            names[load.server] += 1
    lines = []
    if photos:
        server, needs = max(seconds.items(), key=lambda item: item[1])
        if needs > longest[0]:
            longest = needs, f"{server}, the address of {_counted(names[server], 'host')}"
        in_flight = max(workers, 1) * most_in_flight(settings.threads)
        least = photos * _TYPICAL_DOWNLOAD_SECONDS / in_flight
        cause = f", set by the limit for {longest[1]}" if longest[0] > least else ""
        lines.append(
            f"To fetch: {photos:,} URLs from {hosts:,} hosts. "
            f"Expected time: about {_duration(max(least, longest[0]))}{cause}."
        )
    return lines + _cap_lines(capped, settings)


def _cap_lines(capped: list[HostLoad], settings: FetchSettings) -> list[str]:
    worst = heapq.nlargest(
        _CAPPED_SHOWN,
        capped,
        key=lambda load: (load.capped_groups, load.capped_products, load.capped_pairs, load.host),
    )
    lines = [
        f"The cap of {host_limits(load.host, settings).cap:,} photos for {load.host} leaves out "
        f"{_cost([load])} of {_counted(load.capped_shops, 'shop')}."
        for load in worst
    ]
    if others := [load for load in capped if load not in worst]:
        lines.append(f"The caps of {_counted(len(others), 'more host')} leave out {_cost(others)}.")
    if lines:
        lines.append("To fetch those too, raise fetch.cap, or one host's in fetch.hosts.")
    return lines


def _seconds_each(limits: HostLimits) -> float:
    return max(limits.interval, _TYPICAL_DOWNLOAD_SECONDS) / limits.lanes


def _cost(loads: list[HostLoad]) -> str:
    groups = sum(load.capped_groups for load in loads)
    pairs = sum(load.capped_pairs for load in loads)
    products = sum(load.capped_products for load in loads)
    of_products = f", {_counted(products, 'product')}" if products else ""
    return f"{_counted(groups, 'group')}{of_products} and {_counted(pairs, 'pair')}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _duration(seconds: float) -> timedelta:
    return timedelta(seconds=max(1, round(seconds)))
