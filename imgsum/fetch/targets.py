"""A URL as something to request, and the ways in which a request fails."""

from typing import NamedTuple

import ada_url

from imgsum.schemas.drops import Drop

_MAX_URL = 8192
_DEFAULT_PORTS = {"http:": 80, "https:": 443}


class FetchError(Exception):
    def __init__(self, reason: Drop, detail: str, wait: float | None = None) -> None:
        super().__init__(detail)
        self.reason = reason
        self.detail = detail[:300]
        self.wait = wait
        """The seconds that the whole host asks to be left alone; 0 if it names none."""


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
    """Parsed once, as a browser would, so that what is checked is what is requested."""
    if len(url) > _MAX_URL:
        raise FetchError(Drop.FETCH_BAD_URL, f"over {_MAX_URL} characters")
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
