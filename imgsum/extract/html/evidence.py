"""What a page says about itself: its site's name, its brands, its heading and its breadcrumb.

This runs on every shop page, so each search stops at its first hit where it can, and no selector
has a combinator: those take quadratic time on deep markup.
"""

import html
import re
from collections.abc import Iterable
from itertools import islice
from urllib.parse import unquote_plus

from selectolax.lexbor import LexborHTMLParser, LexborNode

from imgsum.extract.html.structured import Scripts
from imgsum.filters.text.brand_page import BRAND_PAGE
from imgsum.filters.urls import host_of
from imgsum.schemas.text import Evidence

_NAME_CHARS = 80
_PROSE_CHARS = 300
_MOST_NAMES = 24
_MOST_BRAND_NODES = 16
_MOST_NODES = 40
_MOST_JSON_CHARS = 20_000

_SITE_METAS = ("og:site_name", "application-name", "apple-mobile-web-app-title")
_BRAND_METAS = ("og:brand", "product:brand")
_BRAND = "[itemprop=brand], [class*=vendor], [class*=brand]"
_BRAND_CLASS = re.compile(r"(?:product|card|item|tile)[\w-]{0,20}(?:brand|vendor)|\bvendor\b")
_BRAND_CHOICE = "input[name*=vendor], input[name*=brand], a[href*=brand], a[href*=vendors]"
_BRAND_LABEL = re.compile(
    r"^(?:(?:vendor|brand|by)\b:?|(?:marca|marque|marke|merk|marka|anbieter|hersteller|distributeur"
    r"|fournisseur|proveedor|fornecedor|fabricante|produttore|verkoper|бренд|производитель)\s?:)\s*",
    re.IGNORECASE,
)

# Shops' JSON-LD is often invalid, and only these few strings are wanted.
_JSON_SITE = re.compile(
    r'"@type"\s*:\s*"(?:WebSite|Organization|OnlineStore|Store)"[^{}]{0,300}?'
    r'"name"\s*:\s*"([^"\\]{1,80})"'
)
_JSON_BRAND = re.compile(r'"brand"\s*:\s*(?:\{[^{}]{0,200}?"name"\s*:\s*)?"([^"\\]{1,80})"')
_JSON_VENDOR = re.compile(r'"vendor": ?"([^"\\]{1,80})"')


def page_evidence(tree: LexborHTMLParser, scripts: Scripts, url: str) -> Evidence:
    metas = _metas(tree)
    structured = "".join(text[:_MOST_JSON_CHARS] for text in scripts.linked[:4])
    site_names = _names([*(metas.get(k, "") for k in _SITE_METAS), *_JSON_SITE.findall(structured)])
    return Evidence(
        host=host_of(url),
        site_names=site_names,
        logos=[] if site_names else _names(_logos(tree)),
        brands=_names(
            [
                *(metas.get(key, "") for key in _BRAND_METAS),
                *_JSON_BRAND.findall(structured),
                *map(_brand, tree.css(_BRAND)[:_MOST_BRAND_NODES]),
            ]
        ),
        heading=_tidy(" ".join(_texts(tree.css_first("h1")))),
        breadcrumb=_names(_texts(tree.css_first("[class*=readcrumb]"))),
        description=_tidy(metas.get("description") or metas.get("og:description", "")),
        path=_tidy("/" + "".join(url.split("/", 3)[3:])),
    )


def _metas(tree: LexborHTMLParser) -> dict[str, str]:
    found = (meta.attributes for meta in tree.head.css("meta")) if tree.head else ()
    return {
        (meta.get("property") or meta.get("name") or "").lower(): meta.get("content") or ""
        for meta in found
    }


def brands_in_title(tree: LexborHTMLParser, scripts: Scripts, title: str) -> list[str]:
    """Of the many brands that a listing's filters, links and scripts name, those in its title."""
    found = [name for text in scripts.others for name in _JSON_VENDOR.findall(text)]
    for node in tree.css(_BRAND_CHOICE):
        link = unquote_plus((node.attrs.get("href") or "")[:_PROSE_CHARS])
        found += BRAND_PAGE.findall(link) or [node.attrs.get("value") or ""]
    words = _spaced(title)
    return _names(name for name in dict.fromkeys(found) if _spaced(name[:_PROSE_CHARS]) in words)


def _spaced(text: str) -> str:
    """The lower-case words between spaces, so "farrow-ball" is found in "Farrow & Ball Paint"."""
    words = (word for word in re.findall(r"[^\W_]+", text.lower()) if word != "and")
    return f" {' '.join(words)} "


def _logos(tree: LexborHTMLParser) -> list[str]:
    logo = tree.css_first("a[class*=logo], img[class*=logo], h1[class*=logo], div[class*=logo]")
    return _alts(logo) or _texts(logo)[:1]


def _alts(node: LexborNode | None) -> list[str]:
    alts = (inner.attrs.get("alt") for inner in _within(node) if inner.tag == "img")
    return list(islice(filter(None, alts), 1))


def _brand(node: LexborNode) -> str:
    attributes = node.attributes
    if attributes.get("itemprop") == "brand" or _BRAND_CLASS.search(attributes.get("class") or ""):
        texts = _texts(node) or _alts(node)
        names = (_BRAND_LABEL.sub("", text) for text in texts)
        return attributes.get("content") or next(filter(None, names), "")
    return ""


def _within(node: LexborNode | None) -> Iterable[LexborNode]:
    return islice(node.traverse(include_text=True), _MOST_NODES) if node else ()


def _texts(node: LexborNode | None) -> list[str]:
    texts = (
        (inner.text_content or "")[: 4 * _PROSE_CHARS].strip()
        for inner in _within(node)
        if inner.is_text_node and inner.parent and inner.parent.tag not in ("script", "style")
    )
    return [text for text in texts if text]


def _names(found: Iterable[str]) -> list[str]:
    names = (_tidy(name) for name in dict.fromkeys(found))
    wanted = (name for name in names if 1 < len(name) <= _NAME_CHARS)
    return list(dict.fromkeys(islice(wanted, _MOST_NAMES)))


def _tidy(text: str) -> str:
    plain = " ".join(html.unescape(text[: 2 * _PROSE_CHARS]).split())
    return plain[:_PROSE_CHARS].encode(errors="replace").decode()
