"""Domains as people type them."""

import re

import ada_url

_TYPED = re.compile(
    r"(?:https?://)?(?:\*?\.|www\.(?=.+\..))?([\w-]+(?:\.[\w-]+)+)\.?/?", re.IGNORECASE
)


def domain_name(typed: str) -> str | None:
    """The domain in "Shop.com", "*.shop.com" or "https://shop.com/", or None for anything else.
    "www." is removed, since a domain covers its subdomains."""
    found = _TYPED.fullmatch(typed.strip())
    return (ada_url.idna_to_ascii(found[1]).decode() or None) if found else None
