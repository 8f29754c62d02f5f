"""Hashes that stand for a site, a URL or a photo where a dataset must not name it.

Datasets store these hashes. Changing how one is computed would make them forget their removals.
"""

import hashlib
import re
from collections.abc import Iterator
from functools import lru_cache

from imgsum.filters.personal import public_url
from imgsum.filters.urls import host_of, parent_domains, schemeless_key, site_of

PREFIX = "hash:"

# Tracking parameters. In these patterns, "_" stands for any separator within a name.
_TRACKING = re.compile(
    r"(?:(?:utm|mc|pk|mtm|ga|gad|hsa)_\w+|_(?:ga|gl|hs\w+|pos|psq|ss)|\w*braid|msclkid|igsh(?:id)?"
    r"|epik|spm|si|refer+er)=.*|ref=(?:\D*|\D+20\d\d|[a-z]{2,}_[a-z]\w*)"
)
# Parameters that say how a page or photo is shown, and not which one it is.
_PRESENTATION = re.compile(
    r"(?:(?:\w*_|product|item|results?|list)s?)?(?:sort|order|per_?page|page_?size|limit)"
    r"_?(?:by|ing|order|dir|direction|way|field|option)?=.*"
    r"|(?:product_?list\w*|srule|currency|quality|format|fmt|fm|auto|fit|dpr|gl)=.*"
    r"|(?:w|h|width|height|wid|hei)=(?:[\d.]*(?:px)?|auto)|dir=(?:asc|desc)"
    r"|(?:view|mode|display|layout)=(?:all|grid|list)"
)
# Paging and filter parameters. They are ignored only if the rest of the URL identifies the page or
# photo, since otherwise one of them may be its id.
_PAGING = re.compile(
    r"(?:p|pg|page_?(?:d|no|num|number)?|start|offset|sz|pos|show|v|q)=\d*|\w*filter\w*=.*"
)
_PHOTO_FILE = re.compile(r"\.(?:jpe?g|png|webp|avif)(?:[?#]|$)", re.IGNORECASE)
_PAGING_PATH = re.compile(r"(?:/(?:page/\d+|(?:sort|order)(?:[-_]?by)?/[^/]+|dir/(?:asc|desc)))+$")
_SCRIPT = re.compile(r"^[^/]*$|\.(?:php|as[hp]x?|jsp|cfm|cgi|do|action|mvc)$")
_NAMING = re.compile(
    r"(?:^|&)(?:(?!grid)\w*id|\w*cat\w*|\w*path|c|q|s|query|search\w*|url|src|file|key|sku"
    r"|collection|department|gallery|album|product|item)="
)


def hashed(kind: str, text: str) -> str:
    return PREFIX + hashlib.sha256(f"{kind} {text}".encode(errors="replace")).hexdigest()[:32]


def name_of(url: str) -> str:
    """The hashed name of a page or photo. Each sorting of a listing has its own name."""
    if _PHOTO_FILE.search(url.partition("?")[0]):
        return loose_name(url)
    return hashed("exact", schemeless_key(public_url(url)))


def loose_name(url: str) -> str:
    """A hashed name that is the same for all of a listing's sortings, pages and URL spellings."""
    return hashed("url", "?".join(filter(None, plain_url(url))))


def folder_name(url: str) -> str:
    return hashed("folder", plain_url(url)[0])


def names_covering(url: str) -> list[str]:
    """The names of the URL, of its path without a query, and of each folder and domain above it."""
    path, query = plain_url(url)
    names = [name_of(url), hashed("url", f"{path}?{query}")] if query else [name_of(url)]
    if not query or not (_SCRIPT.search(path) or _NAMING.search(query)):
        names.append(hashed("url", path))
    while "/" in path:
        names.append(hashed("folder", path))
        path = path.rpartition("/")[0]
    return [*names, *domain_names(host_of(url))]


def site_word(url: str) -> str:
    """The hashed word for a site in a file's name: that of "ashandoak" for
    www.ash-and-oak.co.uk."""
    return word_name(site_of(url).partition(".")[0])


def word_name(word: str) -> str:
    return hashed("word", re.sub(r"[\W_]", "", word))


@lru_cache(maxsize=1024)
def domain_names(host: str) -> tuple[str, ...]:
    return tuple(hashed("domain", domain) for domain in parent_domains(host))


def plain_url(url: str) -> tuple[str, str]:
    """The host and path, and the parameters that say which page or photo it is."""
    path, _, query = schemeless_key(public_url(url)).lower().partition("?")
    path = _PAGING_PATH.sub("", re.sub(r"/(?:index\.html?)?$", "", path.rstrip("/")))
    pairs = {p for p in _parameters(query) if not _TRACKING.fullmatch(p)}
    pairs = {pair for pair in pairs if not _PRESENTATION.fullmatch(pair)}
    unpaged = {pair for pair in pairs if not _PAGING.fullmatch(pair)}
    if not _SCRIPT.search(path) or _NAMING.search("&".join(unpaged)):
        pairs = unpaged
    return path, "&".join(sorted(pairs))


def without_tracking(url: str) -> str:
    """The URL without its query, if that holds only tracking parameters."""
    address, _, query = public_url(url).partition("#")[0].partition("?")
    return address if all(map(_TRACKING.fullmatch, _parameters(query.lower()))) else url


def _parameters(query: str) -> Iterator[str]:
    for name, _, value in (pair.partition("=") for pair in query.split("&") if pair):
        yield f"{re.sub(r'[^a-z0-9]+', '_', name.removeprefix('amp;')).rstrip('_')}={value}"
