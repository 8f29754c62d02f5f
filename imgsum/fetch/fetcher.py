"""Downloads one untrusted URL: obeys its site's rules, waits its turn, retries and redirects."""

import asyncio
import time
from collections.abc import Callable, Container, MutableMapping
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

from cachetools import LRUCache

from imgsum.fetch import site_rules
from imgsum.fetch.clock import deadline_clock
from imgsum.fetch.connections import most_in_flight
from imgsum.fetch.exchange import Client, Reply, Request, user_agent
from imgsum.fetch.politeness import Health, HostGate, Pace, ServerGate, Slots, server_limits
from imgsum.fetch.resolver import Resolver
from imgsum.fetch.site_rules import RULES_SECONDS, Robots
from imgsum.fetch.targets import FetchError, Origin, Target, target_of
from imgsum.filters.opt_out import image_opted_out, page_opted_out
from imgsum.filters.urls import host_of
from imgsum.schemas.drops import TRANSIENT, Drop
from imgsum.schemas.feeds import is_feed
from imgsum.schemas.fetch import Download, Hop, HostLimits
from imgsum.schemas.settings.fetch import FetchSettings
from imgsum.sources.remote import retry_after
from imgsum.sources.responses import REDIRECTS

R = TypeVar("R")

PURPOSE = "collects images to train models"

_REMEMBERED_SITES = 10_000
_RULES_REDIRECTS = 5  # RFC 9309, 2.3.1.2
_RULES_REQUEST = Request("*/*", site_rules.MAX_BYTES, clip=True)
_RETRIED = frozenset({Drop.FETCH_CONNECTION, Drop.FETCH_THROTTLED, Drop.FETCH_SERVER_ERROR})
# If a rules file fails in one of these ways, the site does not have that file.
_NO_RULES = frozenset({Drop.FETCH_REFUSED, Drop.FETCH_REDIRECTS, Drop.FETCH_BAD_URL})
# Shopify throttles with 430. CloudFront uses 403, which counts only if it is repeated or comes with
# Retry-After, since it can also mean that one file is forbidden.
_SLOW_DOWN = (429, 430)
_LEAST_BACKOFF = 0.05


@dataclass(slots=True)
class _RulesFile(Generic[R]):
    """A site's cached robots.txt or tdmrep.json."""

    path: str
    parse: Callable[[bytes], R]
    optional: bool = False
    """An optional file counts as absent after a permanent failure or two transient ones."""
    rules: R | FetchError | None = None
    expires: float = 0.0
    failures: int = 0
    loading: asyncio.Lock = field(default_factory=asyncio.Lock)


class _Site:
    def __init__(self, settings: FetchSettings) -> None:
        self.health = Health(settings)
        self.robots = _RulesFile(site_rules.ROBOTS_PATH, Robots)
        self.reservations = _RulesFile(
            site_rules.TDMREP_PATH, site_rules.reservations, optional=True
        )


@dataclass(slots=True)
class _Journey:
    """The state of one URL on its way through redirects and retries."""

    request: Request
    pace: Pace | None
    seconds_left: float
    max_redirects: int
    obey_robots: bool = False
    hops: list[Hop] = field(default_factory=list)
    reply: Reply = field(default_factory=Reply)


class Fetcher:
    """Caches connections, addresses and each site's rules until it is closed. Use it on one
    SelectorEventLoop, or through BlockingFetcher."""

    def __init__(self, settings: FetchSettings, purpose: str = PURPOSE) -> None:
        self._settings = settings
        self._resolver = Resolver(settings.allow)
        self._client = Client(self._resolver, user_agent(purpose, settings.contact))
        self.slots = Slots(most_in_flight(settings.threads))
        self._gates: LRUCache[str, HostGate] = LRUCache(_REMEMBERED_SITES)
        self._servers: MutableMapping[tuple[str, HostLimits], ServerGate] = WeakValueDictionary()
        self._sites: LRUCache[Origin, _Site] = LRUCache(_REMEMBERED_SITES)

    def close(self) -> None:
        self._client.close()

    async def get(
        self,
        url: str,
        accept: str,
        *,
        obey_robots: bool = True,
        pace: Pace | None = None,
        formats: Container[str] | None = None,
    ) -> Download:
        """Never raises for anything that the URL or its host does: see the Download's `failure`.

        `obey_robots` covers robots.txt, TDMRep and X-Robots-Tag. Leave it on except for an API.
        """
        settings = self._settings
        opted_out = image_opted_out if accept.startswith("image/") else page_opted_out
        request = Request(
            accept, settings.max_bytes, False, opted_out if obey_robots else None, formats
        )
        journey = _Journey(request, pace, settings.deadline, settings.max_redirects, obey_robots)
        final_url, failure, detail, retry_at = url, None, "", None
        try:
            target = target_of(url)
            final_url = target.url
            await self._follow(target, journey)
        except FetchError as error:
            failure, detail, retry_at = error.reason, error.detail, error.retry_at
        hops, reply = tuple(journey.hops), journey.reply
        final_url = hops[-1].target if hops else final_url
        if failure and hops and failure is not Drop.NOT_JPEG:
            detail = f"{detail} (redirected to {final_url[:200]})"
        return Download(
            url, final_url, reply.status, reply.headers, reply.body, failure, detail, hops, retry_at
        )

    async def objection(self, url: str, pace: Pace | None = None) -> FetchError | None:
        """Why a site's rules forbid the use of a URL, or could not be read. The URL itself is not
        requested."""
        if is_feed(url):  # A feed's row without a link is on no site.
            return None
        try:
            target = target_of(url)
            await self._obey_rules(target, *self._state_of(target.origin), pace)
        except FetchError as error:
            return replace(error)
        return None

    async def _follow(self, target: Target, journey: _Journey) -> None:
        """Follows redirects to a reply with status 200. Each hop is checked like the first."""
        while True:
            gate, site = self._state_of(target.origin)
            if journey.obey_robots:
                await self._obey_rules(target, gate, site, journey.pace)
                self._check_crawl_delay(site)
            await self._request_with_retries(target, gate, site.health, journey)
            status, location = journey.reply.status, journey.reply.header("location")
            if status == 200:
                return
            if status is None or status not in REDIRECTS or not location:
                raise FetchError(Drop.FETCH_REFUSED, f"HTTP {status}")
            if len(journey.hops) == journey.max_redirects:
                raise FetchError(Drop.FETCH_REDIRECTS, f"over {journey.max_redirects} redirects")
            source, target = target, target_of(location, target.url)
            journey.hops.append(Hop(source.url, status, target.url))

    def _state_of(self, origin: Origin) -> tuple[HostGate, _Site]:
        host = origin.host.rstrip(".")
        if (gate := self._gates.get(host)) is None:
            gate = self._gates[host] = HostGate(host, self._settings)
        if (site := self._sites.get(origin)) is None:
            site = self._sites[origin] = _Site(self._settings)
        return gate, site

    async def _server(self, origin: Origin, gate: HostGate, journey: _Journey) -> ServerGate:
        """Looks the host up, and returns the gate that it shares with others on its address."""
        began = deadline_clock()
        try:
            known = await self._resolver.addresses(origin.host, journey.seconds_left)
        except FetchError as error:
            error.retry_at = self._soonest_return(1) if error.reason is Drop.FETCH_DNS else None
            raise
        address = known[0]
        journey.seconds_left -= deadline_clock() - began
        if gate.server is None or gate.server.address != address:
            key = address, server_limits(address, gate.limits, self._settings)
            gate.server = self._servers.setdefault(key, ServerGate(*key, self._settings))
        return gate.server

    async def _obey_rules(
        self, target: Target, gate: HostGate, site: _Site, pace: Pace | None
    ) -> None:
        url = target.url
        robots = await self._rules(site.robots, target.origin, pace)
        if refusal := site_rules.refusal(robots.use_rules, url):
            raise FetchError(Drop.OPTED_OUT, refusal + site_rules.scope_of(robots.use_rules))
        if not robots.allows(url):
            raise FetchError(Drop.FETCH_ROBOTS, robots.disallowed)
        if robots.crawl_delay <= self._settings.max_wait:
            gate.crawl_delay = max(gate.crawl_delay, robots.crawl_delay)
        reservations = await self._rules(site.reservations, target.origin, pace)
        if refusal := site_rules.refusal(reservations, url):
            raise FetchError(Drop.OPTED_OUT, refusal + site_rules.scope_of(reservations))

    def _check_crawl_delay(self, site: _Site) -> None:
        robots = site.robots.rules
        if isinstance(robots, Robots) and robots.crawl_delay > self._settings.max_wait:
            detail = f"its Crawl-delay of {robots.crawl_delay:g} s is past fetch.max_wait"
            raise FetchError(Drop.FETCH_ROBOTS, detail)

    async def _rules(self, file: _RulesFile[R], origin: Origin, pace: Pace | None) -> R:
        """The first task that needs a rules file downloads it, and the others wait for that."""
        if file.expires < time.monotonic():
            async with file.loading:
                if file.expires < time.monotonic():
                    await self._load(file, origin, pace)
        if isinstance(file.rules, FetchError):
            raise replace(file.rules)
        assert file.rules is not None
        return file.rules

    async def _load(self, file: _RulesFile[R], origin: Origin, pace: Pace | None) -> None:
        journey = _Journey(_RULES_REQUEST, pace, self._settings.deadline, _RULES_REDIRECTS)
        expires = None
        try:
            await self._follow(Target(origin, file.path), journey)
            file.rules, file.failures = file.parse(journey.reply.body), 0
        except FetchError as error:
            file.failures += 1
            is_final = file.failures > 1 or error.reason not in TRANSIENT
            if error.reason in _NO_RULES or (file.optional and is_final):
                file.rules = file.parse(b"")
            else:
                file.rules = self._unreadable(file, error)
                expires = file.rules.retry_at
        file.expires = expires or time.monotonic() + RULES_SECONDS

    def _unreadable(self, file: _RulesFile[R], error: FetchError) -> FetchError:
        reason, detail, retry_at = error.reason, error.detail, None
        if reason in TRANSIENT:
            retry_at = max(self._soonest_return(file.failures), error.retry_at or 0.0)
        if reason in _RETRIED or reason is Drop.FETCH_TIMEOUT:
            reason, detail = Drop.FETCH_ROBOTS_UNREACHABLE, f"{file.path}: {detail}"
        return FetchError(reason, detail, retry_at=retry_at, no_server=error.no_server)

    def _soonest_return(self, failures: int) -> float:
        """When to come back to a host that did not resolve or did not send its rules."""
        wait = max(self._settings.backoff, _LEAST_BACKOFF) * 4.0 ** min(failures, 10)
        return time.monotonic() + min(wait, self._settings.give_up_for)

    async def _request_with_retries(
        self, target: Target, gate: HostGate, health: Health, journey: _Journey
    ) -> None:
        """Requests one URL, and retries after a transient failure. This is a plain loop because
        benchmarks/fetch.py took 33% more CPU time with tenacity 9.1 around each request."""
        settings = self._settings
        for attempt in range(settings.retries + 1):
            server = await self._enter(target.origin, gate, health, journey)
            try:
                await self._request(target, gate, server, journey)
            except FetchError as error:
                if error.reason not in TRANSIENT:
                    _note_answer(gate, server, health, journey)
                    raise
                wait = min(settings.backoff * 2**attempt, settings.max_wait)
                throttled = error.reason is Drop.FETCH_THROTTLED
                if throttled or journey.reply.status == 503:
                    wait = max(wait, retry_after(journey.reply.header("retry-after")))
                    paused_until = gate.pause(wait)
                    error.retry_at = paused_until if throttled else None
                last = attempt == settings.retries or wait > settings.max_wait
                gives_up = last or error.reason not in _RETRIED
                # Requests that were in flight together when the host throttled are one failure.
                if throttled and not health.failed_since(journey.reply.sent_at):
                    server.refused(gate.host, error, journey.request is _RULES_REQUEST)
                    health.failed(error)
                elif gives_up and not throttled:
                    health.failed(error)
                if gives_up:
                    raise
                await asyncio.sleep(wait)
            else:
                _note_answer(gate, server, health, journey)
                return

    async def _enter(
        self, origin: Origin, gate: HostGate, health: Health, journey: _Journey
    ) -> ServerGate:
        """Waits until the host, its server and `fetch.threads` all allow one more request. The
        caller must then call `_request`, which gives the turn and the slot back."""
        gate.check()
        health.check()
        await gate.keep_pace(journey.pace)
        while True:
            await self.slots.acquire()
            try:
                server = await self._server(origin, gate, journey)
                gate.check()
                health.check()
                server.check()
                if gate.try_to_enter(server):
                    return server
            except FetchError:
                self.slots.release()
                raise
            self.slots.release()  # a polite wait must not keep other hosts from the slot
            await gate.wait_for_turn(server)

    async def _request(
        self, target: Target, gate: HostGate, server: ServerGate, journey: _Journey
    ) -> None:
        began = deadline_clock()
        reply = journey.reply = Reply(sent_at=time.monotonic())
        try:
            deadline = began + journey.seconds_left
            await self._client.exchange(target, journey.request, deadline, reply)
        finally:
            journey.seconds_left -= deadline_clock() - began
            gate.leave(server, journey.pace, reply.sent_at)
            self.slots.release()
        if (status := reply.status or 0) < 400:
            return
        wait = reply.header("retry-after")
        if status in _SLOW_DOWN or (wait and (status == 403 or status >= 500)):
            detail = f"HTTP {status}, Retry-After: {wait}" if wait else f"HTTP {status}"
            raise FetchError(Drop.FETCH_THROTTLED, detail)
        if status >= 500 or status == 408:
            raise FetchError(Drop.FETCH_SERVER_ERROR, f"HTTP {status}")


def _note_answer(gate: HostGate, server: ServerGate, health: Health, journey: _Journey) -> None:
    """Updates the failure counts of the host and its server. A rules file or a redirect within the
    host does not reset the host's count, since it does not show that photos will be served."""
    location = journey.reply.header("location") if journey.reply.status in REDIRECTS else None
    if journey.request is _RULES_REQUEST:
        server.answered(for_rules=True)
    elif location and host_of(location) in ("", gate.host):
        return
    elif journey.reply.status == 403:
        refusal = FetchError(Drop.FETCH_THROTTLED, "HTTP 403")
        health.failed(refusal)
        server.refused(gate.host, refusal)
    else:
        health.answered()
        server.answered()
