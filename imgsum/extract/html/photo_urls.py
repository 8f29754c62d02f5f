"""The URLs under which one image element names its photo."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

import ada_url

from imgsum.extract.html.patterns import PatternSet

MAX_URL_CHARS = 2048
MAX_ATTRIBUTE_CHARS = 32_768
_MAX_SOURCES = 100
_SPACES = " \t\n\f\r"  # Any other space is part of a URL.
_NO_BASE = "about:blank"
_HTTP_ON_ITS_PORT = re.compile(r"http://[^/:]*+/")

# Wide enough for a vision model, and no wider than is worth the download.
_GOOD_WIDTHS = range(400, 1001)
_TEMPLATE_WIDTH = "720"

# Attributes that name the element's own photo, that may name it, and that name something else.
_OWN_ATTRIBUTE = re.compile(r"src|lazy|defer|orig|echo|zoom|large|full|retina|bg|background")
_LOOSE_ATTRIBUTE = re.compile(r"ima?ge?|thumb|photo|^rel$")
_OTHER_ATTRIBUTE = re.compile(
    r"hover|second|alt|back(?!ground)|over|swap|flip|swatch|variant|placeholder|fallback|error"
    r"|pin-|link|title|caption|description|meta|video|\d$"
)
# Matches one entry of a srcset. A URL may hold commas and, against the standard, spaces.
_SRCSET_ENTRY = re.compile(
    r"[\s,]*+(\S*+(?:(?<!,) (?![\d.]++[wxh]\b)[^\s,]++)*+)(?:(?<!,)\s++(?:(\d{1,5})w)?[^,]*+)?",
    re.ASCII,
)
_CSS_URL = re.compile(r"url\(\s*+(?:\"([^\"]*+)\"|'([^']*+)'|([^()]*+)\))")
_QUOTED_URL = re.compile(r"[\"']((?:https?:)?/[^\"'\s]++)[\"']", re.ASCII)
_LOOKS_LIKE_URL = re.compile(
    r"(?:https?:)?[/\\]|(?:[^\s{}/]*+/[^{}]*|[^\s{}]*)\.(?:(?:jpe?g|png|webp|avif)\b|(?:php|as[ph]x)\?)",
    re.IGNORECASE,
)
_TEMPLATE = re.compile(r"\{(?:width|w|size|:size)\}|%7B(?:width|size)%7D", re.IGNORECASE)
_WIDTH = re.compile(r"(?:[?&,/](?:width|wid|sw|w|imwidth|resize|fit)[=_]|[_/-](?=\d+x))(\d{2,4})")
_NOT_JPEG = re.compile(r"[.=_](?:webp|avif|png)")
# "vase-transparent.png" is a real photo, so these words count only as a whole file name, or in a
# GIF's.
_FILLER = "blank|spacer|pixel|trans|transparent|clear|empty|gr[ae]y|loading|loader|spinner|lazy"
_PLACEHOLDER = PatternSet(
    {
        "named so": r"place[_-]?holder|[^a-z]no[_-]?(image|photo|picture)|coming[_-]?soon\."
        r"|image[_-]?not[_-]?available",
        "no photo": r"\.(svg|mp4|webm|js|html?)$",
        "filler": rf"(^|/)({_FILLER}|lazyload|1x1|1px)([_-]?(\d+x\d+|image|img))?\.\w+$"
        rf"|({_FILLER}|1x1)[^/]*\.gif$",
    }
)
# Matches a query, or a CDN's default-image parameter (d_...), which may name a placeholder.
_QUERY_OR_DEFAULT = re.compile(r"[?#].*|[/,]d_[^/,]*", re.DOTALL)
_SIZE_WORDS = re.compile(
    r"[?&](?:width|height|wid|hei|sw|sh|w|h|q|qlt|quality|fmt|format|fm|auto|fit|crop|resize|dpr|v)"
    r"=[^&]*|[_-](?:\d{1,5}x\d{0,5}|\{width\}x)(?:@\dx)?(?=[._])"
    r"|_(?:small|compact|medium|large|grande)(?=\.)|\.(?:jpe?g|png|webp|avif)\b"
)


class Source(NamedTuple):
    url: str
    width: int = 0
    """In pixels where the page says it, else 0."""
    likely_jpeg: bool = True
    in_set: bool = False
    """One of a srcset's sizes. A crawler is less likely to have taken it than a src."""


class Base:
    """Makes a page's URLs absolute as a browser does."""

    def __init__(self, page_url: str, base_href: str | None = None) -> None:
        self._url = _join(page_url, base_href or "") or _NO_BASE

    def resolve(self, url: str) -> str:
        """An http or https URL, or "" where there is none."""
        return _join(self._url, url)


def _join(base: str, url: str) -> str:
    try:
        joined = ada_url.join_url(base, url)
    except ValueError:
        return ""
    return joined if joined.startswith(("https://", "http://")) else ""


class Sources(NamedTuple):
    picked: list[Source]
    """The sources that a lazy loader or the browser chooses among."""
    plain: list[Source]
    """The src or the background, which may be a placeholder."""
    loose: list[Source]
    """Sources in a theme's own attributes, which may be another view of the product."""


def sources_of(attributes: Mapping[str, str | None]) -> Sources:
    found = Sources([], [], [])
    for name, value in attributes.items():
        if value and (role := _role_of(name)) is not None:
            sources = _sources_in(name, value[:MAX_ATTRIBUTE_CHARS].strip(_SPACES))
            found[role].extend(filter(_is_url, sources))
    for sources in (found.picked, found.loose):
        if sources and (is_placeholder(sources[0].url) or is_placeholder(sources[-1].url)):
            sources[:] = [source for source in sources if not is_placeholder(source.url)]
    return found


@lru_cache(maxsize=4096)
def _role_of(attribute: str) -> int | None:
    """The index of the field of `Sources` that an attribute fills, or None."""
    if attribute in ("src", "style"):
        return Sources._fields.index("plain")
    if _OTHER_ATTRIBUTE.search(attribute):
        return None
    if _OWN_ATTRIBUTE.search(attribute):
        return Sources._fields.index("picked")
    return Sources._fields.index("loose") if _LOOSE_ATTRIBUTE.search(attribute) else None


def _sources_in(name: str, value: str) -> Iterable[Source]:
    if name == "src":
        return [Source(value)]
    if value.startswith("data:") and not name.endswith("set"):
        return []
    if name == "style" or value.startswith("url("):
        return [Source("".join(url).strip(_SPACES)) for url in _CSS_URL.findall(value)[:1]]
    if value.startswith(("{", "[")) or name.startswith((":", "x-bind", "v-bind")):
        # Packed JSON, or a script's expression.
        urls = _QUOTED_URL.findall(value.replace("\\/", "/").replace("\\u0026", "&"))[:_MAX_SOURCES]
        return [Source(url) for url in urls if photo_identity(url) == photo_identity(urls[0])]
    if name.endswith("set"):
        return _srcset(value)
    return [Source(value)] if name.endswith("src") or _LOOKS_LIKE_URL.match(value) else []


def _srcset(value: str) -> list[Source]:
    entries = _SRCSET_ENTRY.findall(value)[:_MAX_SOURCES]
    return [Source(url.rstrip(","), int(width or 0), True, True) for url, width in entries]


def _is_url(source: Source) -> bool:
    url = source.url
    return (
        4 < len(url) <= MAX_URL_CHARS
        and not url.startswith(("data:", "blob:", "about:", "#", "{{", "${"))
        and url not in ("undefined", "false")
    )


@lru_cache(maxsize=1024)
def is_placeholder(url: str) -> bool:
    return bool(_PLACEHOLDER.found_in(_QUERY_OR_DEFAULT.sub("", url).encode(errors="replace")))


@lru_cache(maxsize=1024)
def photo_identity(url: str) -> str:
    """Equal for the sizes and formats of one photo, as far as its URLs show."""
    return _SIZE_WORDS.sub("", unquote(url).lower().partition("//")[2] or url).replace("&", "?")


def best_first(sources: Iterable[Source], base: Base, limit: int) -> list[str]:
    """Absolute URLs, each once: likely JPEGs first, and among those the nearest to a good width."""
    costs: dict[str, float] = {}
    alone = set()
    for url, width, likely_jpeg, in_set in sources:
        if "{" in url or "%7" in url:
            filled = _TEMPLATE.sub(_TEMPLATE_WIDTH, url)
            if filled != url:
                costs.setdefault(url, float("inf"))  # Some crawlers ask for the template itself.
                url = filled
        if url not in costs:
            jpeg = likely_jpeg and _NOT_JPEG.search(url) is None
            costs[url] = _width_cost(width or _width_in(url)) + (0 if jpeg else 10)
        if not in_set:
            alone.add(url)
    ranked: dict[str, bool] = {}  # True for the URLs to keep first if there are too many.
    for url in sorted(costs, key=costs.__getitem__):
        for form in _forms_of(base.resolve(url)):
            ranked[form] = ranked.get(form, not ranked) or url in alone
    if len(ranked) <= limit:
        return list(ranked)
    kept = set(sorted(ranked, key=ranked.__getitem__, reverse=True)[:limit])
    return [url for url in ranked if url in kept]


def _forms_of(url: str) -> tuple[str, ...]:
    """An http URL and its https form, since a browser may have requested either."""
    if _HTTP_ON_ITS_PORT.match(url):
        return url, "https" + url.removeprefix("http")
    return (url,) if url else ()


def _width_in(url: str) -> int:
    match = _WIDTH.search(url)
    return int(match[1]) if match else 0


def _width_cost(width: int) -> float:
    """A penalty from 0 to 20. Too wide is better than too narrow, and a thumbnail is useless."""
    if width in _GOOD_WIDTHS:
        return 0
    if width == 0:
        return 1
    if width > _GOOD_WIDTHS.start:
        return min(width / _GOOD_WIDTHS.stop, 3)
    return (4 if width > 100 else 20) - width / _GOOD_WIDTHS.start
