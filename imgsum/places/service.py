"""A JSON API on a server that the user has named."""

import logging
import socket
import threading
from collections import defaultdict
from dataclasses import dataclass
from time import monotonic, sleep
from typing import TypeVar
from urllib.parse import urlencode

from pydantic import BaseModel, ValidationError

from imgsum.fetch.blocking import BlockingFetcher
from imgsum.filters.urls import host_of
from imgsum.schemas.drops import Drop
from imgsum.schemas.errors import ImgsumError, UsageError
from imgsum.schemas.fetch import Download
from imgsum.schemas.settings.fetch import FetchSettings
from imgsum.sources.remote import retry_after

R = TypeVar("R", bound=BaseModel)

PURPOSE = "finds text about landmarks to caption photos"
_RETRIED = (Drop.FETCH_CONNECTION, Drop.FETCH_THROTTLED, Drop.FETCH_SERVER_ERROR)

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Limits:
    """What a service demands of its clients, in seconds."""

    between_requests: float = 0.0
    after_429: float = 0.0


class _Turn:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.not_before = float("-inf")


# By service URL. Limits hold for the process, since each `caption_place` opens its services anew.
_turns: defaultdict[str, _Turn] = defaultdict(_Turn)


class Service:
    """The named host may be on the user's own network; anywhere it redirects to may not."""

    def __init__(
        self,
        name: str,
        url: str,
        settings: FetchSettings,
        advice: dict[int, str],
        limits: Limits | None = None,
    ) -> None:
        if not host_of(url) or not url.lower().startswith(("http://", "https://")):
            raise UsageError(f"the {name} server must be an http:// or https:// URL, not {url!r}")
        self._name, self._advice = f"{name} at {host_of(url)}", advice
        self._settings, self._limits, self._turn = settings, limits or Limits(), _turns[url]
        # Retries are made here, so that they keep to the limits too.
        own = {"allow": [*settings.allow, *_addresses(host_of(url))], "retries": 0}
        self._fetcher = BlockingFetcher(settings.model_copy(update=own), PURPOSE)

    def get(self, url: str, parameters: dict[str, str], reply: type[R]) -> R:
        with self._turn.lock:
            download = self._download(f"{url}?{urlencode(parameters)}")
        if download.failure:
            advice = self._advice.get(download.status or 0)
            problem = f"{self._name} failed: {download.detail or download.failure}"
            raise ImgsumError(f"{problem}; {advice}" if advice else problem)
        try:
            return reply.model_validate_json(download.body)
        except ValidationError:
            raise ImgsumError(f"{self._name} did not answer in its API's JSON") from None

    def close(self) -> None:
        self._fetcher.close()

    def _download(self, url: str) -> Download:
        settings = self._settings
        for attempt in range(settings.retries + 1):
            self._wait_for_turn()
            # These services' robots.txt keeps crawlers off the API; it is not meant for clients.
            download = self._fetcher.get(url, "application/json", obey_robots=False)
            pause = self._limits.between_requests
            if download.status == 429:
                pause = max(pause, self._limits.after_429)
            if download.failure in _RETRIED:
                backoff = min(settings.backoff * 2**attempt, settings.max_wait)
                pause = max(pause, backoff, retry_after(dict(download.headers).get("retry-after")))
            self._turn.not_before = monotonic() + pause
            if download.failure not in _RETRIED or pause > self._longest_wait():
                break
            if download.status == 429 and attempt < settings.retries:
                log.info("%s is busy: waiting %.0f s", self._name, pause)
        return download

    def _wait_for_turn(self) -> None:
        wait = self._turn.not_before - monotonic()
        if wait > self._longest_wait():
            raise ImgsumError(f"{self._name} is busy, and is left alone for another {wait:.0f} s")
        sleep(max(wait, 0.0))

    def _longest_wait(self) -> float:
        return max(self._settings.max_wait, self._limits.between_requests)


def base_of(url: str) -> str:
    """A server's URL as pasted from a browser, less its query and last slash."""
    return url.strip().partition("#")[0].partition("?")[0].rstrip("/")


def _addresses(host: str) -> list[str]:
    try:
        return [str(found[4][0]) for found in socket.getaddrinfo(host, None)]
    except (OSError, UnicodeError):
        return []  # the first request will say that the name is unknown
