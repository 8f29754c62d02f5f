"""Which host names are one host, and which registered domain a host is under."""

import re
from functools import cache, lru_cache

from publicsuffixlist import PublicSuffixList

_IP_ADDRESS = re.compile(r"[\d.]+|.*:.*")
_WWW = re.compile(r"w{2,4}(?:-?\d+)?\.")


def without_www(host: str) -> str:
    """A lower-case host less www., www2., www-2., ww2. and the like, which all serve one site.

    A registered name stays whole: ww2.co.uk is a site of its own, and co.uk is everyone's.
    """
    while (found := _WWW.match(host)) and host != registered_domain(host):
        host = host[found.end() :]
    return host


@lru_cache(maxsize=4096)
def registered_domain(host: str) -> str:
    """Each x.myshopify.com is one. A host that has none, such as an address, is its own."""
    if _IP_ADDRESS.fullmatch(host):
        return host
    return _suffixes().privatesuffix(host) or host


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()
