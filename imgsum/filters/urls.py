"""When two URLs are the same, and which site one belongs to."""

from urllib.parse import quote, unquote_to_bytes

import ada_url

from imgsum.schemas.hosts import registered_domain, without_www


def url_key(url: str) -> str:
    """Equal for URLs that differ only in escaping, fragment, host case or default port."""
    try:
        url = ada_url.normalize_url(url)
    except ValueError:
        return url
    return quote(unquote_to_bytes(url.partition("#")[0]), safe="/:?&=,@+;")


def schemeless_key(url: str) -> str:
    """Like `url_key`, but also equal over http and https, and with or without www. and the like."""
    address, slash, path = url_key(url).partition("://")[2].partition("/")
    host, colon, port = address.partition(":")
    return without_www(host) + colon + port + slash + path


def host_of(url: str) -> str:
    """The host in lower-case ASCII, or "" when the URL has none."""
    try:
        return ada_url.URL(url).hostname.lower().strip("[]").rstrip(".")
    except ValueError:
        return ""


def site_of(url: str) -> str:
    """The registered domain (each x.myshopify.com is one), else the host."""
    return registered_domain(host_of(url))


def parent_domains(host: str) -> list[str]:
    """The host itself and each domain above it."""
    labels = host.split(".")
    return [".".join(labels[start:]) for start in range(len(labels))]
