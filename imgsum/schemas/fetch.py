"""What to download, the downloads, and the log of them."""

from dataclasses import dataclass, field

from imgsum.schemas.drops import Drop
from imgsum.schemas.record import Record

LANES_A_WORKER = 16


@dataclass(frozen=True, slots=True)
class FetchRequest(Record):
    """A photo that a page needs. Several pages may need the same one."""

    urls: list[str]
    """The candidates, to be tried in turn. With none, only the shop's rules are read."""
    page_url: str | None
    host: str
    lane: int = 0
    server: str = ""
    """The host's address, or its name if that did not resolve."""
    sha256: str | None = None
    """The photo's hash, where an earlier build knows it."""
    failure: Drop | None = None
    """If set, the URL is logged with this and `detail`, and not requested."""
    detail: str = ""
    was_refused: bool = False
    """The page's shop refused this use last time. That still applies if the shop is unreachable."""

    @property
    def key(self) -> str:
        """Requests with the same key go to the same worker. A server's lanes share one key, so that
        its limits are enforced in one place, unless it has more than `LANES_A_WORKER`."""
        return self.urls[0] if self.failure else f"{self.server} {self.lane // LANES_A_WORKER}"


@dataclass(frozen=True, slots=True)
class UseRule(Record):
    """What a site says about training on some of its paths."""

    location: str
    """A pattern, as in robots.txt."""
    refusal: str | None
    """The source and wording of the refusal, or None if the rule permits training."""


@dataclass(frozen=True, slots=True)
class SiteRefusal(Record):
    """A robots.txt or tdmrep.json in the crawl that refuses something."""

    key: str
    """The host, with its port."""
    rules: list[UseRule]
    """The first that matches decides."""
    crawl_rules: str = ""
    """The Allow and Disallow lines that apply to imgsum, in robots.txt form."""


@dataclass(frozen=True, slots=True)
class HostLoad(Record):
    """How many photos a plan takes from a host, and what its cap leaves out."""

    host: str
    server: str
    photos: int
    capped_groups: int = 0
    capped_pairs: int = 0
    capped_shops: int = 0
    capped_products: int = 0


@dataclass(frozen=True, slots=True)
class PhotoTask:
    urls: list[str]
    pages: list[str] = field(default_factory=list)
    """The photo is downloaded if the shop of any of these permits it."""
    sha256: str | None = None
    refused_pages: list[str] = field(default_factory=list)
    """The `pages` whose shop refused this use last time."""


@dataclass(frozen=True, slots=True)
class Lane:
    """Photos of one host that are fetched one after another."""

    host: str
    photos: list[PhotoTask]
    interval: float
    """The minimum time between two requests, in seconds."""
    server: str = ""


@dataclass(frozen=True, slots=True)
class HostLimits:
    lanes: int
    interval: float
    """The minimum time between two requests of one lane, in seconds."""
    cap: int
    """The most photos to fetch."""


@dataclass(frozen=True, slots=True)
class Hop:
    """A redirect that was followed."""

    url: str
    status: int
    target: str


@dataclass(frozen=True, slots=True)
class Download:
    url: str
    """As the page names it."""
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
    retry_at: float | None = None
    """For a failure of the whole host: when, by time.monotonic, it is worth another try."""
    requested: str | None = None
    """The URL that an image CDN was asked for instead of `url`."""


@dataclass(frozen=True, slots=True)
class FetchOutcome(Record):
    """A row of the fetch log. Format 1 has only the first three columns."""

    url: str
    failure: Drop | None = None
    detail: str = ""
    is_page: bool = False
    """True if the URL, usually a page's, was only checked against its site's rules."""
    settings: str = ""
    """A digest of the settings that can cause this failure."""
    time: float = 0.0


@dataclass(frozen=True, slots=True)
class Fetched:
    """The downloads of a photo's candidate URLs, and the verdicts of its pages' shops."""

    downloads: list[Download]
    pages: list[FetchOutcome] = field(default_factory=list)
