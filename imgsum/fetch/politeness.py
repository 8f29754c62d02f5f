"""Rate limits for each host name and each server (an IP address), and giving up on failing ones."""

import asyncio
import random
import time
from collections import deque
from dataclasses import dataclass

from imgsum.fetch.targets import FetchError
from imgsum.filters.urls import parent_domains
from imgsum.schemas.drops import Drop
from imgsum.schemas.fetch import HostLimits
from imgsum.schemas.settings.fetch import FetchSettings

FEW_LANES = 16
"""Up to this many lanes can compete for one server without wasting any of its rate."""

POLL_SECONDS = 0.01


async def sleep_until(when: float) -> None:
    """`when` is by time.monotonic, like all times in this package but deadlines."""
    if (seconds := when - time.monotonic()) > 0:
        await asyncio.sleep(seconds)


def host_limits(host: str, settings: FetchSettings) -> HostLimits:
    """Each limit comes from the nearest listed domain that sets it, else from the defaults."""
    domains = parent_domains(host.lower().rstrip("."))
    listed = [settings.hosts[domain] for domain in domains if domain in settings.hosts]
    lanes = next((own.lanes for own in listed if own.lanes is not None), settings.lanes)
    rate = next((own.rate for own in listed if own.rate is not None), settings.rate)
    cap = next((own.cap for own in listed if own.cap is not None), settings.cap)
    return HostLimits(lanes, lanes / rate, cap)


def server_limits(address: str, host: HostLimits, settings: FetchSettings) -> HostLimits:
    """The limits that all names on an address share. Unless the address is listed in `fetch.hosts`,
    they are the defaults for one host, or the requesting host's own if those are higher."""
    if address in settings.hosts:
        return host_limits(address, settings)
    lanes = max(host.lanes, settings.lanes)
    return HostLimits(lanes, lanes / max(host.lanes / host.interval, settings.rate), 1)


@dataclass(slots=True)
class Pace:
    """A lane's share of its host's rate. The other lanes may be in other workers."""

    host: str
    interval: float
    last_request: float = float("-inf")


class Slots:
    """Limits the requests in flight in one worker. Waiters are served in order.

    asyncio.Semaphore does not tell how many are waiting, and slows down when hundreds are.
    """

    def __init__(self, count: int) -> None:
        self._count = self._free = count
        self._waiters: deque[asyncio.Future[None]] = deque()

    @property
    def has_backlog(self) -> bool:
        return len(self._waiters) > self._count

    async def acquire(self) -> None:
        if self._free:
            self._free -= 1
        else:
            self._waiters.append(waiter := asyncio.get_running_loop().create_future())
            await waiter

    def release(self) -> None:
        while self._waiters:
            if not (waiter := self._waiters.popleft()).cancelled():
                waiter.set_result(None)
                return
        self._free += 1


class Health:
    """Gives up on a server that keeps failing, so that its URLs do not each wait out a deadline."""

    def __init__(self, settings: FetchSettings) -> None:
        self._settings = settings
        self._failures = 0
        self._last: tuple[Drop, str, float] | None = None

    def check(self) -> None:
        if self._failures >= self._settings.give_up_after and self._last:
            reason, detail, when = self._last
            if time.monotonic() < (until := when + self._settings.give_up_for):
                detail = f"not tried after {self._failures} failures in a row, the last: {detail}"
                raise FetchError(reason, detail, retry_at=until)

    def answered(self) -> None:
        self._failures = 0

    def failed_since(self, when: float) -> bool:
        return self._last is not None and self._last[2] > when

    def failed(self, error: FetchError) -> None:
        self._last = (error.reason, error.detail, time.monotonic())
        self._failures += 1


class ServerGate:
    """The request counts and failures of one address, shared by all host names on it."""

    def __init__(self, address: str, limits: HostLimits, settings: FetchSettings) -> None:
        self.address, self.limits = address, limits
        self.spacing = limits.interval / limits.lanes
        self.in_flight = 0
        self.waiting = 0
        self.last_request = float("-inf")
        self.health = Health(settings)
        self._refusing: set[str] = set()
        self._refuses_photos = False
        self._give_up_after = settings.give_up_after

    def check(self) -> None:
        if self.limits.cap == 0:
            raise FetchError(Drop.FETCH_HOST_CAP, f"the cap of {self.address} is 0")
        self.health.check()

    def answered(self, for_rules: bool = False) -> None:
        """Resets the failure count. A rules file does not reset it while photos are refused, since
        a server can send the one and throttle the other."""
        if not (for_rules and self._refuses_photos):
            self._refusing.clear()
            self._refuses_photos = False
            self.health.answered()

    def refused(self, host: str, error: FetchError, for_rules: bool = False) -> None:
        """Each host name counts once, so one refusing shop cannot make us give up on the rest."""
        self._refuses_photos |= not for_rules
        if host not in self._refusing or len(self._refusing) >= self._give_up_after:
            self._refusing.add(host)
            self.health.failed(error)


class HostGate:
    """Keeps a worker's requests to one host, redirects included, within the limits of the host and
    of its server."""

    def __init__(self, host: str, settings: FetchSettings) -> None:
        self.host = host
        self.crawl_delay = 0.0
        self.limits = host_limits(host, settings)
        self.server: ServerGate | None = None
        self._settings = settings
        self._spacing = self.limits.interval / self.limits.lanes
        self._in_flight = 0
        self._last_request = float("-inf")
        self._paused_until = 0.0
        self._waited = 0.0
        self._out_of_patience_until = 0.0

    def check(self) -> None:
        """Raises if the host is barred, or is paused for longer than a URL may wait."""
        if self.limits.cap == 0:
            raise FetchError(Drop.FETCH_HOST_CAP, f"the cap of {self.host} is 0")
        now = time.monotonic()
        if now < self._out_of_patience_until:
            detail = f"not tried: the waits that {self.host} asked for passed fetch.patience"
            raise FetchError(Drop.FETCH_THROTTLED, detail)
        if (left := self._paused_until - now) > self._settings.max_wait:
            detail = f"not tried: {self.host} is left alone for another {left:.0f} s"
            raise FetchError(Drop.FETCH_THROTTLED, detail, retry_at=self._paused_until)

    async def keep_pace(self, pace: Pace | None) -> None:
        """Waits until the lane's own interval has passed since its last request."""
        if pace and pace.host == self.host:
            interval = max(pace.interval, self.crawl_delay * self.limits.lanes)
            await sleep_until(pace.last_request + interval)

    def try_to_enter(self, server: ServerGate) -> bool:
        """Whether a request may be sent now. If so, it counts as in flight until `leave`."""
        now = time.monotonic()
        is_full = self._in_flight >= self.limits.lanes or server.in_flight >= server.limits.lanes
        if is_full or self._next_turn(server) > now:
            return False
        self._in_flight += 1
        server.in_flight += 1
        self._last_request = server.last_request = now
        self._count_wait(max(0.0, self.crawl_delay - self._spacing), now)
        return True

    async def wait_for_turn(self, server: ServerGate) -> None:
        """Sleeps until `try_to_enter` is worth calling again."""
        turn, crowd = self._next_turn(server), max(0, server.waiting - FEW_LANES)
        if turn <= (now := time.monotonic()):  # too many requests are in flight
            turn, crowd = now + POLL_SECONDS, server.waiting
        # Waiters wake at random times, or thousands of redirects to one host would wake together.
        turn += random.random() * crowd * max(server.spacing, POLL_SECONDS)
        server.waiting += 1
        try:
            await sleep_until(turn)
        finally:
            server.waiting -= 1

    def leave(self, server: ServerGate, pace: Pace | None, sent_at: float) -> None:
        self._in_flight -= 1
        self._last_request = max(self._last_request, sent_at)
        server.in_flight -= 1
        server.last_request = max(server.last_request, sent_at)
        if pace and pace.host == self.host:
            pace.last_request = sent_at

    def pause(self, seconds: float) -> float:
        """Sends the host no request for this long. Returns the time at which the pause ends."""
        now = time.monotonic()
        self._count_wait(max(0.0, now + seconds - max(now, self._paused_until)), now)
        self._paused_until = max(self._paused_until, now + seconds)
        return self._paused_until

    def _next_turn(self, server: ServerGate) -> float:
        return max(
            self._last_request + max(self._spacing, self.crawl_delay),
            server.last_request + server.spacing,
            self._paused_until,
        )

    def _count_wait(self, seconds: float, now: float) -> None:
        """Adds up the waits that the host asked for, and gives up on it past `fetch.patience`."""
        self._waited += seconds
        if self._waited > self._settings.patience:
            self._waited = 0.0
            self._out_of_patience_until = now + self._settings.give_up_for
