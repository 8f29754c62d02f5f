"""Which host names are one host, and which registered domain a host is under."""

import re
from functools import cache, lru_cache

from publicsuffixlist import PublicSuffixList

_IP_ADDRESS = re.compile(r"[\d.]+|.*:.*")
_WWW = re.compile(r"w{2,4}(?:-?\d+)?\.")


def without_www(host: str) -> str:
    """A lower-case host without www., www2., www-2., ww2. and the like, which all serve one site.

    A registered name stays whole: ww2.co.uk is a site of its own, while co.uk is a public suffix.
    """
    while (found := _WWW.match(host)) and host != registered_domain(host):
        host = host[found.end() :]
    return host


@lru_cache(maxsize=4096)
def registered_domain(host: str) -> str:
    """The domain under the public suffix, so each x.myshopify.com is its own. An IP address, or a
    host without such a domain, is returned as it is."""
    if _IP_ADDRESS.fullmatch(host):
        return host
    return _suffixes().privatesuffix(host) or host


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()
