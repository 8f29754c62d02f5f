"""Parses a URL into the origin and path to request, and defines the error of a failed request."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import ada_url

from imgsum.schemas.drops import Drop

_MAX_URL = 8192
# The parser would not change the path and query of such a URL, so only its origin is parsed.
_PLAIN_URL = re.compile(r"(https?://[\w.:-]+)((?:/(?!\.)[\w.~,=&?+-]*+)++)", re.ASCII)
_DEFAULT_PORTS = {"http:": 80, "https:": 443}


@dataclass(eq=False)
class FetchError(Exception):
    """Raise a cached error as `replace(error)`, since each raise would lengthen its traceback."""

    reason: Drop
    detail: str
    retry_at: float | None = None
    """For a failure of the whole host: when, by time.monotonic, it is worth another try."""
    no_server: bool = False
    """The name leads nowhere, or nothing listens there."""

    def __post_init__(self) -> None:
        self.detail = self.detail[:300]


class Origin(NamedTuple):
    secure: bool
    host: str
    """A name in ASCII, or an IP address in its usual form without brackets."""
    port: int
    authority: str
    """As in a Host header."""

    def url(self, path: str) -> str:
        return f"{'https' if self.secure else 'http'}://{self.authority}{path}"


class Target(NamedTuple):
    origin: Origin
    path: str
    """With the query, percent-encoded."""

    @property
    def url(self) -> str:
        return self.origin.url(self.path)


def target_of(url: str, base: str | None = None) -> Target:
    """Parses a URL as a browser would. The checks and the request both use this one result, so
    they cannot disagree about its host."""
    if len(url) > _MAX_URL:
        raise FetchError(Drop.FETCH_BAD_URL, f"over {_MAX_URL} characters")
    if plain := _PLAIN_URL.fullmatch(url):
        return Target(_origin(plain[1]), plain[2])
    return _parsed(url, base)


@lru_cache(maxsize=4096)
def _origin(url: str) -> Origin:
    return _parsed(url, None).origin


def _parsed(url: str, base: str | None) -> Target:
    try:
        href = ada_url.join_url(base, url) if base else ada_url.normalize_url(url)
    except ValueError:
        raise FetchError(Drop.FETCH_BAD_URL, f"{url[:200]!a} is no URL") from None
    scheme, _, rest = href.partition("#")[0].partition("//")
    if scheme not in _DEFAULT_PORTS:
        raise FetchError(Drop.FETCH_BAD_URL, f"its scheme is {href.partition(':')[0]}")
    authority, _, path = rest.partition("/")
    if "@" in authority:
        raise FetchError(Drop.FETCH_BAD_URL, "it holds a user name or password")
    host, colon, port = authority.rpartition(":")
    if not colon or authority.endswith("]"):
        host, port = authority, str(_DEFAULT_PORTS[scheme])
    return Target(Origin(scheme == "https:", host.strip("[]"), int(port), authority), f"/{path}")
