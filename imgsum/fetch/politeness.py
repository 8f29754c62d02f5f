"""When a host may next be asked, and when it is left alone."""

import random
import threading
import time
from collections.abc import Generator
from dataclasses import dataclass
from typing import TypeVar

from imgsum.fetch.targets import FetchError
from imgsum.filters.urls import parent_domains
from imgsum.schemas.drops import Drop
from imgsum.schemas.fetch import HostLimits
from imgsum.schemas.settings.fetch import FetchSettings

T = TypeVar("T")
Steps = Generator[float, None, T]
"""Work that never sleeps: it yields the time (by time.monotonic) at which it can go on."""

POLL_SECONDS = 0.01


def host_limits(host: str, settings: FetchSettings) -> HostLimits:
    """Each limit comes from the nearest listed domain that sets it, else from the defaults."""
    domains = parent_domains(host.lower().rstrip("."))
    listed = [settings.hosts[domain] for domain in domains if domain in settings.hosts]
    lanes = next((own.lanes for own in listed if own.lanes is not None), settings.lanes)
    rate = next((own.rate for own in listed if own.rate is not None), settings.rate)
    cap = next((own.cap for own in listed if own.cap is not None), settings.cap)
    return HostLimits(lanes, lanes / rate, cap)


@dataclass(slots=True)
class Pace:
    """A lane's share of its host's rate. The other lanes may be in other workers."""

    host: str
    interval: float
    last_request: float = float("-inf")


class HostGate:
    """Holds all that a process asks of one host, redirects too, within the host's limits."""

    def __init__(self, host: str, settings: FetchSettings) -> None:
        self.host = host
        self.crawl_delay = 0.0
        self._settings = settings
        self._limits = host_limits(host, settings)
        self._spacing = self._limits.interval / self._limits.lanes
        self._lock = threading.Lock()
        self._in_flight = 0
        self._waiting = 0
        self._last_request = float("-inf")
        self._paused_until = 0.0
        self._imposed = 0.0

    def enter(self, pace: Pace | None) -> Steps[None]:
        if self._limits.cap == 0:
            raise FetchError(Drop.FETCH_HOST_CAP, f"the cap of {self.host} is 0")
        self._refuse_long_waits()
        if pace and pace.host == self.host:
            interval = max(pace.interval, self.crawl_delay * self._limits.lanes)
            if (turn := pace.last_request + interval) > time.monotonic():
                yield turn
        while (turn := self._try_to_enter()) > 0:
            try:
                yield turn
            finally:
                with self._lock:
                    self._waiting -= 1
            self._refuse_long_waits()

    def leave(self, pace: Pace | None, sent_at: float) -> None:
        with self._lock:
            self._in_flight -= 1
            self._last_request = max(self._last_request, sent_at)
        if pace and pace.host == self.host:
            pace.last_request = sent_at

    def pause(self, seconds: float) -> None:
        with self._lock:
            self._pause(seconds)
            if self._imposed > self._settings.patience:
                self._lose_patience()

    def _pause(self, seconds: float) -> None:
        now = time.monotonic()
        if seconds <= self._settings.max_wait:
            self._imposed += max(0.0, now + seconds - max(now, self._paused_until))
        self._paused_until = max(self._paused_until, now + seconds)

    def _lose_patience(self) -> None:
        self._imposed = 0.0
        self._pause(self._settings.max_wait + self._settings.give_up_for)

    def _refuse_long_waits(self) -> None:
        if (left := self._paused_until - time.monotonic()) > self._settings.max_wait:
            detail = f"not tried: {self.host} is left alone for another {left:.0f} s"
            raise FetchError(Drop.FETCH_THROTTLED, detail)

    def _try_to_enter(self) -> float:
        """0 once entered, else when to try again."""
        with self._lock:
            now = time.monotonic()
            spacing = max(self._spacing, self.crawl_delay)
            turn = max(self._last_request + spacing, self._paused_until)
            if turn <= now and self._in_flight < self._limits.lanes:
                self._in_flight += 1
                self._last_request = now
                self._imposed += spacing - self._spacing
                if self._imposed > self._settings.patience:
                    self._lose_patience()
                return 0.0
            # Spread out, or thousands of redirects to one host would all wake at each turn.
            spread = random.random() * self._waiting * max(self._spacing, POLL_SECONDS)
            self._waiting += 1
            return (turn if turn > now else now + POLL_SECONDS) + spread


class Health:
    """Gives up on a server that keeps failing, so that its URLs do not each wait out a deadline."""

    def __init__(self, settings: FetchSettings) -> None:
        self._settings = settings
        self._failures = 0
        self._last: tuple[Drop, str, float] | None = None

    def check(self) -> None:
        if self._failures >= self._settings.give_up_after and self._last:
            reason, detail, when = self._last
            if time.monotonic() < when + self._settings.give_up_for:
                detail = f"not tried after {self._failures} failures in a row, the last: {detail}"
                raise FetchError(reason, detail)

    def answered(self) -> None:
        self._failures = 0

    def failed(self, error: FetchError) -> None:
        self._last = (error.reason, error.detail, time.monotonic())
        self._failures += 1
