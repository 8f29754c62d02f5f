"""Downloading a URL from a stranger, politely and safely."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic, Self, TypeVar

from cachetools import LRUCache

from imgsum.archives.remote import retry_after
from imgsum.archives.responses import REDIRECTS
from imgsum.fetch import site_rules
from imgsum.fetch.connections import Connections
from imgsum.fetch.exchange import Client, Reply, Request, user_agent
from imgsum.fetch.politeness import POLL_SECONDS, Health, HostGate, Pace, Steps
from imgsum.fetch.site_rules import Reservations, Robots
from imgsum.fetch.targets import FetchError, Origin, Target, target_of
from imgsum.filters.opt_out import image_opted_out, page_opted_out
from imgsum.schemas.drops import TRANSIENT, Drop
from imgsum.schemas.fetch import Download, Hop
from imgsum.schemas.settings.fetch import FetchSettings

__all__ = ["Download", "Fetcher"]

R = TypeVar("R")

_REMEMBERED_SITES = 10_000
_RULES_SECONDS = 24 * 3600  # RFC 9309, 2.4
_RULES_REDIRECTS = 5  # RFC 9309, 2.3.1.2
_RULES_REQUEST = Request("*/*", site_rules.MAX_BYTES, clip=True)
_RETRIED = frozenset({Drop.FETCH_CONNECTION, Drop.FETCH_THROTTLED, Drop.FETCH_SERVER_ERROR})
_NO_RULES = frozenset({Drop.FETCH_REFUSED, Drop.FETCH_REDIRECTS, Drop.FETCH_BAD_URL})


@dataclass(slots=True)
class _RulesFile(Generic[R]):
    path: str
    parse: Callable[[bytes], R]
    rules: R | FetchError | None = None
    expires: float = 0.0
    loading: threading.Lock = field(default_factory=threading.Lock)


class _Site:
    def __init__(self, settings: FetchSettings) -> None:
        self.health = Health(settings)
        self.robots = _RulesFile("/robots.txt", Robots)
        self.reservations = _RulesFile("/.well-known/tdmrep.json", Reservations)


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
    """Thread-safe. It remembers connections, addresses and each site's rules until it is closed."""

    def __init__(
        self, settings: FetchSettings, purpose: str = "collects images to train models"
    ) -> None:
        self._settings = settings
        self._connections = Connections(settings.allow)
        self._client = Client(self._connections, user_agent(purpose, settings.contact))
        self._lock = threading.Lock()
        self._gates: LRUCache[str, HostGate] = LRUCache(_REMEMBERED_SITES)
        self._sites: LRUCache[Origin, _Site] = LRUCache(_REMEMBERED_SITES)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._connections.close()

    def get(self, url: str, accept: str, *, obey_robots: bool = True) -> Download:
        """Whatever the URL or its host does, the answer is a Download; see its `failure`.

        `obey_robots` covers robots.txt, TDMRep and X-Robots-Tag. Leave it on except for an API.
        """
        steps = self.steps(url, accept, obey_robots=obey_robots)
        while True:
            try:
                time.sleep(max(0.0, next(steps) - time.monotonic()))
            except StopIteration as done:
                download: Download = done.value
                return download

    def steps(
        self, url: str, accept: str, *, obey_robots: bool = True, pace: Pace | None = None
    ) -> Steps[Download]:
        """`get`, for a caller that has other work to do during the polite waits."""
        settings = self._settings
        opted_out = image_opted_out if accept.startswith("image/") else page_opted_out
        request = Request(accept, settings.max_bytes, opted_out=opted_out if obey_robots else None)
        journey = _Journey(request, pace, settings.deadline, settings.max_redirects, obey_robots)
        final_url, failure, detail = url, None, ""
        try:
            target = target_of(url)
            final_url = target.url
            yield from self._follow(target, journey)
        except FetchError as error:
            failure, detail = error.reason, error.detail
        hops, reply = tuple(journey.hops), journey.reply
        final_url = hops[-1].target if hops else final_url
        if failure and hops:
            detail = f"{detail} (redirected to {final_url[:200]})"
        return Download(
            url, final_url, reply.status, reply.headers, reply.body, failure, detail, hops
        )

    def _follow(self, target: Target, journey: _Journey) -> Steps[None]:
        while True:
            gate, site = self._known(target.origin)
            site.health.check()
            if journey.obey_robots:
                yield from self._ask_permission(target, gate, site, journey.pace)
            yield from self._persist(target, gate, site.health, journey)
            status, location = journey.reply.status, journey.reply.header("location")
            if status == 200:
                return
            if status is None or status not in REDIRECTS or not location:
                raise FetchError(Drop.FETCH_REFUSED, f"HTTP {status}")
            if len(journey.hops) == journey.max_redirects:
                raise FetchError(Drop.FETCH_REDIRECTS, f"over {journey.max_redirects} redirects")
            source, target = target, target_of(location, target.url)
            journey.hops.append(Hop(source.url, status, target.url))

    def _known(self, origin: Origin) -> tuple[HostGate, _Site]:
        host = origin.host.rstrip(".")
        with self._lock:
            if (gate := self._gates.get(host)) is None:
                gate = self._gates[host] = HostGate(host, self._settings)
            if (site := self._sites.get(origin)) is None:
                site = self._sites[origin] = _Site(self._settings)
        return gate, site

    def _ask_permission(
        self, target: Target, gate: HostGate, site: _Site, pace: Pace | None
    ) -> Steps[None]:
        robots = yield from self._rules(site.robots, target.origin, pace)
        if not robots.allows(target.url):
            raise FetchError(Drop.FETCH_ROBOTS, "Disallow")
        if robots.crawl_delay > self._settings.max_wait:
            detail = f"its Crawl-delay of {robots.crawl_delay:g} s is past fetch.max_wait"
            raise FetchError(Drop.FETCH_ROBOTS, detail)
        gate.crawl_delay = max(gate.crawl_delay, robots.crawl_delay)
        reservations = yield from self._rules(site.reservations, target.origin, pace)
        if refusal := robots.refusal(target.url) or reservations.refusal(target.url):
            raise FetchError(Drop.OPTED_OUT, refusal)

    def _rules(self, file: _RulesFile[R], origin: Origin, pace: Pace | None) -> Steps[R]:
        """Read once, by whoever needs them first."""
        wait = POLL_SECONDS
        while file.rules is None or file.expires < time.monotonic():
            if not file.loading.acquire(blocking=False):
                yield time.monotonic() + (wait := min(wait * 1.5, 1.0))
                continue
            try:
                if file.expires < time.monotonic():
                    yield from self._load(file, origin, pace)
                    break
            finally:
                file.loading.release()
        if isinstance(file.rules, FetchError):
            raise FetchError(file.rules.reason, file.rules.detail)
        assert file.rules is not None
        return file.rules

    def _load(self, file: _RulesFile[R], origin: Origin, pace: Pace | None) -> Steps[None]:
        journey = _Journey(_RULES_REQUEST, pace, self._settings.deadline, _RULES_REDIRECTS)
        lifetime: float = _RULES_SECONDS
        try:
            yield from self._follow(Target(origin, file.path), journey)
            file.rules = file.parse(journey.reply.body)
        except FetchError as error:
            if error.reason in _NO_RULES:
                file.rules = file.parse(b"")
            elif error.reason in _RETRIED or error.reason is Drop.FETCH_TIMEOUT:
                detail = f"{file.path}: {error.detail}"
                file.rules = FetchError(Drop.FETCH_ROBOTS_UNREACHABLE, detail)
            else:
                file.rules = FetchError(error.reason, error.detail)
            if error.reason in TRANSIENT:
                lifetime = self._settings.give_up_for
        file.expires = time.monotonic() + lifetime

    def _persist(
        self, target: Target, gate: HostGate, health: Health, journey: _Journey
    ) -> Steps[None]:
        """Ask for one URL, and again while that may help."""
        for attempt in range(self._settings.retries + 1):
            yield from gate.enter(journey.pace)
            try:
                self._ask(target, gate, journey)
            except FetchError as error:
                if error.reason not in TRANSIENT:
                    raise
                wait = min(self._settings.backoff * 2**attempt, self._settings.max_wait)
                if error.wait is not None:
                    gate.pause(wait := max(wait, error.wait))
                last = attempt == self._settings.retries or wait > self._settings.max_wait
                if last or error.reason not in _RETRIED:
                    health.failed(error)
                    raise
                yield time.monotonic() + wait
            else:
                health.answered()
                return

    def _ask(self, target: Target, gate: HostGate, journey: _Journey) -> None:
        began = time.monotonic()
        reply = journey.reply = Reply(sent_at=began)
        try:
            self._client.exchange(target, journey.request, began + journey.seconds_left, reply)
        finally:
            journey.seconds_left -= time.monotonic() - began
            gate.leave(journey.pace, reply.sent_at)
        status = reply.status or 0
        if status in (429, 503):
            asked = reply.header("retry-after")
            reason = Drop.FETCH_THROTTLED if status == 429 or asked else Drop.FETCH_SERVER_ERROR
            detail = f"HTTP {status}, Retry-After: {asked}" if asked else f"HTTP {status}"
            raise FetchError(reason, detail, wait=retry_after(asked))
        if status >= 500 or status == 408:
            raise FetchError(Drop.FETCH_SERVER_ERROR, f"HTTP {status}")
