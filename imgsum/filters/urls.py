"""When two URLs are the same, and which site one belongs to."""

import re
from functools import cache, lru_cache
from urllib.parse import quote, unquote_to_bytes, urlsplit

import ada_url
from publicsuffixlist import PublicSuffixList

_IP_ADDRESS = re.compile(r"[\d.]+|.*:.*")


def url_key(url: str) -> str:
    """Equal for URLs that differ only in escaping, fragment, host case or default port."""
    try:
        url = ada_url.normalize_url(url)
    except ValueError:
        return url
    return quote(unquote_to_bytes(url.partition("#")[0]), safe="/:?&=,@+;")


def schemeless_key(url: str) -> str:
    """Also equal over http and https."""
    return url_key(url).partition("://")[2]


def host_of(url: str) -> str:
    """The host in lower-case ASCII, or "" when the URL has none."""
    try:
        return (urlsplit(ada_url.normalize_url(url)).hostname or "").rstrip(".")
    except ValueError:
        return ""


def site_of(url: str) -> str:
    """The registered domain (each x.myshopify.com is one), else the host."""
    return _registered_domain(host_of(url))


def parent_domains(host: str) -> list[str]:
    """The host itself and each domain above it."""
    labels = host.split(".")
    return [".".join(labels[start:]) for start in range(len(labels))]


@lru_cache(maxsize=4096)
def _registered_domain(host: str) -> str:
    if _IP_ADDRESS.fullmatch(host):
        return host
    return _suffixes().privatesuffix(host) or host


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()
