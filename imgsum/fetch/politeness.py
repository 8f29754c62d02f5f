"""When a server may next get a request, and when it is left alone."""

import random
import threading
import time
from dataclasses import dataclass

from imgsum.fetch.steps import POLL_SECONDS, Steps
from imgsum.fetch.targets import FetchError
from imgsum.filters.urls import parent_domains
from imgsum.schemas.drops import Drop
from imgsum.schemas.fetch import HostLimits
from imgsum.schemas.settings.fetch import FetchSettings

FEW_LANES = 16
"""So many lanes can share a server's turns without losing any."""


def host_limits(host: str, settings: FetchSettings) -> HostLimits:
    """Each limit comes from the nearest listed domain that sets it, else from the defaults."""
    domains = parent_domains(host.lower().rstrip("."))
    listed = [settings.hosts[domain] for domain in domains if domain in settings.hosts]
    lanes = next((own.lanes for own in listed if own.lanes is not None), settings.lanes)
    rate = next((own.rate for own in listed if own.rate is not None), settings.rate)
    cap = next((own.cap for own in listed if own.cap is not None), settings.cap)
    return HostLimits(lanes, lanes / rate, cap)


def server_limits(address: str, host: HostLimits, settings: FetchSettings) -> HostLimits:
    """What the names on an address share: its own listed limits, else those of one host. A name
    that was given higher limits raises them for its own requests."""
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
    """What the host names on one address share."""

    def __init__(self, address: str, limits: HostLimits, settings: FetchSettings) -> None:
        self.address, self.limits = address, limits
        self.spacing = limits.interval / limits.lanes
        self.lock = threading.Lock()
        self.in_flight = 0
        self.waiting = 0
        self.last_request = float("-inf")
        self.health = Health(settings)
        self._refusing: set[str] = set()
        self._refuses_photos = False
        self._give_up_after = settings.give_up_after

    def answered(self, for_rules: bool = False) -> None:
        """A server may send its rules files, and still refuse every photo."""
        if not (for_rules and self._refuses_photos):
            self._refusing.clear()
            self._refuses_photos = False
            self.health.answered()

    def refused(self, host: str, error: FetchError, for_rules: bool = False) -> None:
        """Each name counts once, so that one shop cannot condemn its neighbours."""
        self._refuses_photos |= not for_rules
        if host not in self._refusing or len(self._refusing) >= self._give_up_after:
            self._refusing.add(host)
            self.health.failed(error)


class HostGate:
    """Holds all of a process's requests to one host, redirects too, within the limits of the host
    and of its server."""

    def __init__(self, host: str, settings: FetchSettings) -> None:
        self.host = host
        self.crawl_delay = 0.0
        self.limits = host_limits(host, settings)
        self.server: ServerGate | None = None
        self._settings = settings
        self._spacing = self.limits.interval / self.limits.lanes
        self._lock = threading.Lock()
        self._in_flight = 0
        self._last_request = float("-inf")
        self._paused_until = 0.0
        self._imposed = 0.0
        self._out_of_patience_until = 0.0

    def check(self) -> None:
        """Fails if the host is left alone for longer than a URL may wait."""
        if self.limits.cap == 0:
            raise FetchError(Drop.FETCH_HOST_CAP, f"the cap of {self.host} is 0")
        now = time.monotonic()
        if now < self._out_of_patience_until:
            detail = f"not tried: the waits that {self.host} asked for passed fetch.patience"
            raise FetchError(Drop.FETCH_THROTTLED, detail)
        if (left := self._paused_until - now) > self._settings.max_wait:
            detail = f"not tried: {self.host} is left alone for another {left:.0f} s"
            raise FetchError(Drop.FETCH_THROTTLED, detail, retry_at=self._paused_until)

    def enter(self, server: ServerGate, site: Health, pace: Pace | None) -> Steps[None]:
        if server.limits.cap == 0:
            raise FetchError(Drop.FETCH_HOST_CAP, f"the cap of {server.address} is 0")
        server.health.check()
        if pace and pace.host == self.host:
            interval = max(pace.interval, self.crawl_delay * self.limits.lanes)
            if (turn := pace.last_request + interval) > time.monotonic():
                yield turn
        while True:
            self.check()
            site.check()
            server.health.check()
            if not (turn := self._try_to_enter(server)):
                return
            try:
                yield turn
            finally:
                with server.lock:
                    server.waiting -= 1

    def leave(self, server: ServerGate, pace: Pace | None, sent_at: float) -> None:
        with self._lock, server.lock:
            self._in_flight -= 1
            self._last_request = max(self._last_request, sent_at)
            server.in_flight -= 1
            server.last_request = max(server.last_request, sent_at)
        if pace and pace.host == self.host:
            pace.last_request = sent_at

    def pause(self, seconds: float) -> float:
        """Leave the host alone, and say until when."""
        with self._lock:
            now = time.monotonic()
            self._impose(max(0.0, now + seconds - max(now, self._paused_until)), now)
            self._paused_until = max(self._paused_until, now + seconds)
            return self._paused_until

    def _impose(self, seconds: float, now: float) -> None:
        self._imposed += seconds
        if self._imposed > self._settings.patience:
            self._imposed = 0.0
            self._out_of_patience_until = now + self._settings.give_up_for

    def _try_to_enter(self, server: ServerGate) -> float:
        """0 once entered, else when to try again."""
        with self._lock, server.lock:
            now = time.monotonic()
            spacing = max(self._spacing, self.crawl_delay)
            turn = max(
                self._last_request + spacing,
                server.last_request + server.spacing,
                self._paused_until,
            )
            full = self._in_flight >= self.limits.lanes or server.in_flight >= server.limits.lanes
            if turn <= now and not full:
                self._in_flight += 1
                server.in_flight += 1
                self._last_request = server.last_request = now
                self._impose(spacing - self._spacing, now)
                return 0.0
            # Spread out, or thousands of redirects to one host would all wake at each turn.
            crowd = max(0, server.waiting - FEW_LANES) if turn > now else server.waiting
            server.waiting += 1
            spread = random.random() * crowd * max(server.spacing, POLL_SECONDS)
            return (turn if turn > now else now + POLL_SECONDS) + spread
