"""Downloads, and the log of them."""

from dataclasses import dataclass, field

from imgsum.schemas.drops import Drop


@dataclass(frozen=True, slots=True)
class Lane:
    """URLs of one host that are fetched one after another."""

    host: str
    urls: list[str]
    interval: float
    """The least seconds between two requests."""


@dataclass(frozen=True, slots=True)
class HostLimits:
    lanes: int
    interval: float
    """The least seconds between two requests of one lane."""
    cap: int
    """The most URLs to fetch."""


@dataclass(frozen=True, slots=True)
class Hop:
    """A redirect that was followed."""

    url: str
    status: int
    target: str


@dataclass(frozen=True, slots=True)
class Download:
    url: str
    """As it was asked for."""
    final_url: str
    """After redirects, normalized."""
    status: int | None = None
    headers: list[tuple[str, str]] = field(default_factory=list)
    """HTTP headers, names in lower case."""
    body: bytes = b""
    """Without transfer and content encodings. Empty after a failure."""
    failure: Drop | None = None
    detail: str = ""
    hops: tuple[Hop, ...] = ()


@dataclass(frozen=True, slots=True)
class FetchOutcome:
    """A row of the fetch log."""

    url: str
    failure: Drop | None = None
    detail: str = ""
