"""Settings for fetching images."""

import ipaddress
import re
from contextlib import suppress
from typing import Annotated

import ada_url
from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
)

from imgsum.schemas.settings.section import MB, Seconds, Section

Lanes = Annotated[int, Field(ge=1, le=256)]
Rate = Annotated[float, Field(ge=0.001)]


def _network(text: str) -> str:
    try:
        return str(ipaddress.ip_network(text.strip(), strict=False))
    except ValueError:
        raise ValueError(f"{text!r} is not a network such as 10.0.0.0/8") from None


def _domain(text: str) -> str:
    with suppress(ValueError):
        return str(ipaddress.ip_address(text.strip().strip("[]")))
    name = text.strip().removeprefix("*").strip(".")
    domain = ada_url.idna_to_ascii(name).decode()
    if not re.fullmatch(r"[\w-]+(\.[\w-]+)*", domain):
        raise ValueError(f"{text!r} is not a domain such as cdn.example.com")
    return domain


class HostSettings(Section):
    lanes: Lanes | None = None
    """Replaces `fetch.lanes` for this domain's hosts."""
    rate: Rate | None = None
    """Replaces `fetch.rate` for this domain's hosts."""
    cap: NonNegativeInt | None = None
    """Replaces `fetch.cap` for this domain's hosts; 0 fetches nothing from them."""


class FetchSettings(Section):
    enabled: bool = False
    """Download the images that the crawl lacks."""
    allow: list[Annotated[str, AfterValidator(_network)]] = []
    """Non-public networks (CIDR) that may be contacted."""
    contact: Annotated[str, Field(pattern=r"^[ -~]*$", max_length=200)] = ""
    """Your URL or e-mail address, in ASCII, shown to hosts in the User-Agent."""
    commit_every: PositiveInt = 1000
    """The most URLs in each committed WARC file."""
    threads: Annotated[int, Field(ge=1, le=1024)] = 256
    """Downloads in flight in each worker, up to half of the files that it may open."""
    lanes: Lanes = 2
    """The most requests in flight to one host, and to one address."""
    rate: Rate = 4.0
    """The most requests a second to one host, and to one address."""
    cap: NonNegativeInt = 50_000
    """The most photos fetched from one host, shared fairly among its shops."""
    hosts: dict[Annotated[str, AfterValidator(_domain)], HostSettings] = {}
    """Other `lanes`, `rate` and `cap` for each host in a domain, or for an address."""
    deadline: Seconds = 30.0
    """Seconds that a download may take, counting redirects but not waits for a rate limit."""
    max_bytes: Annotated[int, Field(ge=1024, le=1024 * MB)] = 16 * MB
    """The largest download, as sent and once decompressed."""
    max_redirects: Annotated[int, Field(ge=0, le=20)] = 5
    """The most redirects followed for one URL."""
    retries: Annotated[int, Field(ge=0, le=10)] = 2
    """Further attempts after a 429, a 430, a server error or a broken connection."""
    backoff: Annotated[NonNegativeFloat, Field(le=3600)] = 1.0
    """Seconds to wait before the first retry, unless the host asks for longer."""
    max_wait: Seconds = 60.0
    """The longest Retry-After or Crawl-delay to wait for. A host that asks for more is
    postponed."""
    linger: Annotated[NonNegativeFloat, Field(le=86_400)] = 180.0
    """Seconds that an idle worker waits in order to return to a postponed host."""
    patience: Seconds = 3600.0
    """Seconds of waiting for one host, in all, after which its URLs are left for a retry."""
    give_up_after: PositiveInt = 10
    """Failures or 403s in a row after which a host's other URLs fail without a request."""
    give_up_for: Seconds = 600.0
    """Seconds until a host that reached `give_up_after` is tried again."""
