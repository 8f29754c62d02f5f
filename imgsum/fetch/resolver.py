"""Looks up host names, and keeps only the addresses that may be contacted."""

import asyncio
import socket
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from ipaddress import ip_address, ip_network
from itertools import chain, zip_longest

from cachetools import LRUCache

from imgsum.fetch.addresses import may_contact
from imgsum.fetch.targets import FetchError
from imgsum.schemas.drops import Drop

_REMEMBERED_SECONDS = 300
_REMEMBERED_NAMES = 10_000
_MOST_ADDRESSES = 4


class Resolver:
    """A thread-safe cache of look-ups. If a name stops resolving, its old addresses stay in use."""

    def __init__(self, allow: Sequence[str]) -> None:
        self._allowed = [ip_network(network) for network in allow]
        self._lock = threading.Lock()
        self._lookups: LRUCache[str, tuple[float, Future[list[str]]]] = LRUCache(_REMEMBERED_NAMES)

    async def addresses(self, host: str, seconds: float) -> list[str]:
        """The host's permitted addresses. This is the cache's own list, so a caller can move an
        address that answered to the front."""
        lookup = self.look_up(host)
        if not lookup.done():
            with suppress(TimeoutError, FetchError):
                async with asyncio.timeout(seconds):
                    await asyncio.wrap_future(lookup)
            if not lookup.done():
                raise FetchError(Drop.FETCH_DNS, "the look-up passed the deadline", no_server=True)
        if isinstance(error := lookup.exception(), FetchError):
            raise replace(error)
        return lookup.result()

    def look_up(self, host: str) -> Future[list[str]]:
        """The cached look-up of a host, or else a new one."""
        with self._lock:
            expires, lookup = self._lookups.get(host, (0.0, None))
            if lookup is None or expires < time.monotonic():
                earlier, lookup = lookup, Future()
                lookup.set_running_or_notify_cancel()  # or one waiter's timeout would cancel it
                self._lookups[host] = time.monotonic() + _REMEMBERED_SECONDS, lookup
                # getaddrinfo has no time limit. asyncio would run it on a thread that the process
                # waits for when it exits, so it gets a daemon thread here.
                arguments = host, lookup, earlier
                threading.Thread(target=self._complete, args=arguments, daemon=True).start()
        return lookup

    def permitted(self, addresses: list[str]) -> list[str]:
        if permitted := [address for address in addresses if may_contact(address, self._allowed)]:
            return permitted
        detail = f"{addresses[0]} is not public; --fetch-allow can admit it"
        raise FetchError(Drop.FETCH_ADDRESS_REFUSED, detail, no_server=True)

    def _complete(
        self, host: str, lookup: Future[list[str]], earlier: Future[list[str]] | None
    ) -> None:
        try:
            lookup.set_result(_in_order(self.permitted(_resolve(host))))
        except FetchError as error:
            if error.reason is Drop.FETCH_DNS:
                if earlier and earlier.done() and not earlier.exception():
                    lookup.set_result(earlier.result())
                    return
                with self._lock:
                    self._lookups.pop(host, None)
            lookup.set_exception(error)


def _resolve(host: str) -> list[str]:
    with suppress(ValueError):
        return [str(ip_address(host))]
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, ValueError) as error:
        raise FetchError(Drop.FETCH_DNS, str(error), no_server=True) from None
    if not found:
        raise FetchError(Drop.FETCH_DNS, "the name has no address", no_server=True)
    return [str(entry[4][0]) for entry in found]


def _in_order(addresses: list[str]) -> list[str]:
    """Alternates IPv4 and IPv6. Sorting gives all names of one server the same first address."""
    ipv4, ipv6 = (sorted({a for a in addresses if (":" in a) is v6}) for v6 in (False, True))
    return list(filter(None, chain.from_iterable(zip_longest(ipv4, ipv6))))[:_MOST_ADDRESSES]
