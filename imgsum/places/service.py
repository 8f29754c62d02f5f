"""A JSON API on a server that the user has named."""

import socket
from typing import TypeVar
from urllib.parse import urlencode

from pydantic import BaseModel, ValidationError

from imgsum.fetch.fetcher import Fetcher
from imgsum.filters.urls import host_of
from imgsum.schemas.errors import ImgsumError, UsageError
from imgsum.schemas.settings.fetch import FetchSettings

R = TypeVar("R", bound=BaseModel)

PURPOSE = "finds text about landmarks to caption photos"


class Service:
    """The named host may be on the user's own network; anywhere it redirects to may not."""

    def __init__(
        self, name: str, url: str, settings: FetchSettings, advice: dict[int, str]
    ) -> None:
        if not host_of(url) or not url.lower().startswith(("http://", "https://")):
            raise UsageError(f"the {name} server must be an http:// or https:// URL, not {url!r}")
        self._name, self._advice = f"{name} at {host_of(url)}", advice
        allow = [*settings.allow, *_addresses(host_of(url))]
        self._fetcher = Fetcher(settings.model_copy(update={"allow": allow}), PURPOSE)

    def ask(self, url: str, parameters: dict[str, str], reply: type[R]) -> R:
        # These services' robots.txt keeps crawlers off the API; it is not meant for its clients.
        download = self._fetcher.get(
            f"{url}?{urlencode(parameters)}", "application/json", obey_robots=False
        )
        if download.failure:
            advice = self._advice.get(download.status or 0)
            problem = f"{self._name} failed: {download.detail or download.failure}"
            raise ImgsumError(f"{problem}; {advice}" if advice else problem)
        try:
            return reply.model_validate_json(download.body)
        except ValidationError:
            raise ImgsumError(f"{self._name} did not answer in its API's JSON") from None

    def close(self) -> None:
        self._fetcher.__exit__()


def base_of(url: str) -> str:
    """A server's URL as pasted from a browser, less its query and last slash."""
    return url.strip().partition("#")[0].partition("?")[0].rstrip("/")


def _addresses(host: str) -> list[str]:
    try:
        return [str(found[4][0]) for found in socket.getaddrinfo(host, None)]
    except (OSError, UnicodeError):
        return []  # the first request will say that the name is unknown
