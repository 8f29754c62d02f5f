"""Hashes that stand for a site, a URL or a photo where a dataset must not name it.

Datasets store them, so a change to what one is made from would make them forget their removals.
"""

import hashlib
import re
from functools import lru_cache

from imgsum.filters.personal import public_url
from imgsum.filters.urls import host_of, parent_domains, schemeless_key

PREFIX = "hash:"

# Query parameters that say who came, or how a page or photo is shown, and not which one it is.
_PRESENTATION = re.compile(
    r"(?:\w*(?:sort|order|perpage|pagesize|limit)(?:by|ing|dir|direction|way|field|option)?"
    r"|(?:utm|mc|pk|mtm|ga|productlist)\w*|\w*braid|refer+er|igshid|gl|psq|dir|srule|currency"
    r"|w|h|width|height|wid|hei|quality|format|fmt|fm|auto|fit|dpr)=.*"
    r"|(?:show|v|q)=\d*|(?:view|mode|display|layout)=(?:all|grid|list)|ref=\D*"
)
# These do so after a path that names a listing. After a script's name they may be its id.
_PAGING = re.compile(r"(?:p|pg|page(?:d|no|num|number)?|start|offset|sz|pos)=\d*|\w*filter\w*=.*")
_PHOTO_FILE = re.compile(r"\.(?:jpe?g|png|webp|avif)(?:[?#]|$)", re.IGNORECASE)
_PAGING_PATH = re.compile(r"(?:/(?:page/\d+|(?:sort|order)(?:[-_]?by)?/[^/]+|dir/(?:asc|desc)))+$")
_SCRIPT = re.compile(r"^[^/]*$|\.(?:php|as[hp]x?|jsp|cfm|cgi|do|action|mvc)$")
_NAMING = re.compile(r"(?:^|&)(?:\w*id|\w*cat\w*|c|q|s|query|search\w*|url|src|file|path|key)=")


def hashed(kind: str, text: str) -> str:
    return PREFIX + hashlib.sha256(f"{kind} {text}".encode(errors="replace")).hexdigest()[:32]


def name_of(url: str) -> str:
    """Of one page or photo. A listing's other sortings are other pages."""
    if _PHOTO_FILE.search(url.partition("?")[0]):
        return loose_name(url)
    return hashed("exact", schemeless_key(public_url(url)))


def loose_name(url: str) -> str:
    """Equal for a listing's sortings and pages, and for a URL however it is written down."""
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


@lru_cache(maxsize=1024)
def domain_names(host: str) -> tuple[str, ...]:
    return tuple(hashed("domain", domain) for domain in parent_domains(host))


def plain_url(url: str) -> tuple[str, str]:
    """The host and path, and the parameters that say which page or photo it is."""
    path, _, query = schemeless_key(public_url(url)).lower().partition("?")
    path = _PAGING_PATH.sub("", path.rstrip("/"))
    naming, is_named = set(), not _SCRIPT.search(path)
    for name, _, value in (pair.partition("=") for pair in query.split("&") if pair):
        pair = f"{re.sub(r'[^a-z0-9]', '', name.removeprefix('amp;'))}={value}"
        if not (_PRESENTATION.fullmatch(pair) or (is_named and _PAGING.fullmatch(pair))):
            naming.add(pair)
    return path, "&".join(sorted(naming))
