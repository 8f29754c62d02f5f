"""The links and photos that a feed's cells name, and the URLs that stand for local files."""

import json
import os
import re
from contextlib import suppress
from urllib.parse import quote, urljoin, urlsplit
from urllib.request import url2pathname

import ada_url

from imgsum.schemas.credentials import without_access
from imgsum.schemas.feeds import FEED, FeedPhoto
from imgsum.schemas.ids import digest
from imgsum.sources.feeds.feed import Feed
from imgsum.sources.remote import is_http

_MAX_CHARS = 8192
# A URL may hold commas and a file's name spaces, so a cell is cut only where a photo ends or a URL
# begins.
_BETWEEN_PHOTOS = re.compile(
    r"(\.(?:jpe?g|png|webp|avif|gif))\s{0,9}[,;|]\s*|[,;|\s]\s{0,9}(?=https?://)", re.IGNORECASE
)
_BARE_DOMAIN = re.compile(r"(?:[\w-]+\.)+[a-z]{2,}/", re.IGNORECASE)
_OTHER_SCHEME = re.compile(r"(?!file:)[a-z][\w+.-]+:", re.IGNORECASE)


def link_in(cell: str) -> str:
    """The http(s) URL of a product's page, or ""."""
    return _web_url(f"//{cell}" if _BARE_DOMAIN.match(cell) else cell)


def shopify_link(handle: str, feed: Feed) -> str:
    """A product's page, if the feed is a shop's own products.json. That shop's rules then apply."""
    url = without_access(feed.path)
    if not (handle and is_http(url) and url.endswith("/products.json")):
        return ""
    return _web_url(urljoin(url, f"/products/{quote(handle, safe='')}"))


def photos_named(cell: str) -> list[str]:
    """A cell holds one photo, several between separators, or a JSON list of them."""
    if cell.startswith("["):
        with suppress(ValueError, RecursionError):
            names = (name for name in json.loads(cell.replace("'", '"')) if isinstance(name, str))
            cell = "\n".join(names).encode(errors="replace").decode()
    lines = _BETWEEN_PHOTOS.sub(lambda found: f"{found[1] or ''}\n", cell).splitlines()
    return [name for line in lines if (name := line.strip(" \t,;|"))]


def is_path(name: str) -> bool:
    return not (_OTHER_SCHEME.match(name) or name.startswith("//") or "\0" in name)


def photo_at(name: str, feed: Feed) -> FeedPhoto | None:
    """None for what is neither a web URL nor a file that this feed may name."""
    if not is_path(name):
        return FeedPhoto(url) if (url := _web_url(name)) else None
    if feed.folder is None or len(name) > _MAX_CHARS:
        return None
    if name[:5].lower() == "file:":
        name = url2pathname(urlsplit(name).path)
    path = os.path.normpath(os.path.join(feed.folder, os.path.expanduser(name.replace("\\", "/"))))
    if name[:4].lower() == "www." and not os.path.exists(path) and (url := link_in(name)):
        return FeedPhoto(url)
    shown = path.removeprefix(os.path.join(feed.folder, ""))
    # The folders that lead to a file elsewhere, or on another machine's drive, are private.
    if shown == path or ":" in shown or shown.startswith("~"):
        folder, file = os.path.split(shown)
        shown = f"{digest(folder)[:12]}/{file}"
    return FeedPhoto(own_url(feed, shown.replace(os.sep, "/")), path)


def own_url(feed: Feed, path: str) -> str:
    """A URL for something that has none. Nothing ever requests it."""
    return f"{FEED}//{feed.host}/{quote(path, errors='replace')}"


def _web_url(text: str) -> str:
    """Without a user name and password, which a shop's staging site may write into every URL."""
    url = f"https:{text}" if text.startswith("//") else text
    if not is_http(url) or len(url) > _MAX_CHARS:
        return ""
    try:
        parsed = ada_url.URL(url)
    except ValueError:
        return ""
    parsed.username = parsed.password = ""
    return parsed.href
