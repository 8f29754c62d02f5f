"""Which of a site's URLs are likely listings or product pages, judged by the URLs alone.

A URL gets points for signs in its own path and query, and for what the site's other URLs show:
whether it is a shop, and how it names its products and its listings.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from imgsum.filters.url_signs import SELLING, Sign, UrlSigns, signs_of, split_url
from imgsum.schemas.hosts import without_www

# Raise this whenever the choice of URLs changes, even by a word list. The index is then read again.
RULES_VERSION = 4

_ENOUGH = 3
_TELLING_URLS = 20  # This many URLs are enough to judge what kind of site it is.
_OTHER_HOSTS = re.compile(
    r"^(?:blogs?|news|forums?|community|docs|help|support|wiki|developers?)\."
    r"|\.(?:edu|gov|mil|(?:ac|edu|gov)\.\w\w)$"
)
_SHOP_HOSTS = re.compile(
    r"shop|store(?!y)|boutique|bigcartel|outlet|wholesale|supplies|tienda|loja|sklep|winkel|butik"
)


@dataclass(frozen=True, slots=True)
class _Site:
    points: int
    """The site's points for being a shop, which are added to those of its URLs."""
    marks_listings: bool
    marks_products: bool
    parents: frozenset[tuple[str, ...]]


def likely_listings(urls: Sequence[str], with_products: bool = False) -> list[int]:
    """The indexes of the likely listings among one host's URLs, and perhaps of its likely product
    pages, with the shortest URL of each."""
    if not urls or _OTHER_HOSTS.search(host := without_www(split_url(urls[0])[0])):
        return []
    parsed = [signs_of(url) for url in urls]
    site = _site(host, parsed)
    keys: dict[int, object] = {}
    for place, url in enumerate(parsed):
        if _points(url, site) >= _ENOUGH:
            keys[place] = url.key
        elif with_products and _is_product(url, site):
            keys[place] = url.product_key
    chosen: dict[object, int] = {}
    for place in sorted(keys, key=lambda place: (len(urls[place]), urls[place][4:5] != "s")):
        chosen.setdefault(keys[place], place)
    return sorted(chosen.values())


def _is_product(url: UrlSigns, site: _Site) -> bool:
    if url.sign is Sign.PRODUCT:
        # Newsletters keep their posts under /p/ too.
        may_be_post = url.path[:1] == ("p",) and len(url.path) == 2 and not url.mentions_goods
        return site.marks_listings or (site.points > 0 and not may_be_post)
    # A shop with no pattern for its products keeps them below its listings, or names them plainly.
    is_leaf = bool(url.path) and url.path not in site.parents and not url.paged
    if site.marks_products or not is_leaf or not (site.points > 0 or site.marks_listings):
        return False
    return url.sign is Sign.IN_SHOP or (
        url.sign is Sign.NONE and url.mentions_goods and not url.article
    )


def _site(host: str, urls: list[UrlSigns]) -> _Site:
    signs = Counter(url.sign for url in urls)
    marks_products = signs[Sign.PRODUCT] > len(urls) // 20
    if len(urls) >= _TELLING_URLS:
        points = _points_by_shares(urls, marks_products)
    elif any(url.shop_query or url.sign in (*SELLING, Sign.CHECKOUT) for url in urls):
        points = 2 if signs[Sign.IN_SHOP] < len(urls) else 1
    else:
        goods = sum(url.mentions_goods and not url.article for url in urls)
        about_goods = goods >= max(2, len(urls) / 3)
        points = about_goods + bool(signs[Sign.SHOP_FRONT] or _SHOP_HOSTS.search(host))
    unmarked = sum(url.name == 3 and url.sign in (Sign.NONE, Sign.CATEGORY) for url in urls)
    return _Site(
        points=points,
        marks_listings=signs[Sign.LISTING] >= max(3, unmarked / 2),
        marks_products=marks_products and points > 0,
        parents=frozenset(url.path[:-1] for url in urls),
    )


def _points_by_shares(urls: list[UrlSigns], marks_products: bool) -> int:
    """Scores a site by the share of its URLs that name or sell goods. A magazine with a few things
    for sale, or a firm with software products, should not count as a shop."""
    plain = [url for url in urls if not url.article]
    articles = 1 - len(plain) / len(urls)
    goods = sum(url.mentions_goods for url in plain) / len(urls)
    selling = sum(url.sign in SELLING or url.shop_query for url in plain) / len(urls)
    if goods + selling >= max(0.4, 2 * articles) and (goods >= 0.15 or selling >= 0.5):
        return 2 if marks_products else 1
    return 0 if goods + selling >= max(0.2, articles) else -_ENOUGH


def _points(url: UrlSigns, site: _Site) -> int:
    if url.sign is Sign.LISTING:
        return _ENOUGH
    if url.sign is Sign.SHOP_FRONT:
        return _ENOUGH + (site.points if len(url.path) > 1 else 0)
    if url.sign in (Sign.OTHER, Sign.CHECKOUT) or (url.sign is Sign.NONE and not url.path):
        return 0
    name, is_parent = url.name, bool(url.path) and url.path in site.parents
    if url.sign is Sign.PRODUCT:
        # Some sites keep their categories under /products/ too.
        return 0 if site.marks_listings else name + is_parent + url.paged + min(site.points, 0)
    points = name + site.points + url.paged + url.shop_query + is_parent
    if url.sign is Sign.DEPARTMENT:
        return points + _ENOUGH
    if site.marks_listings:
        points -= 3  # The site's listings have a URL pattern, and this URL does not fit it.
    if url.sign is Sign.CATEGORY:
        return points + 2
    # If the site's products have a URL pattern, this URL is at least not a product.
    return points + site.marks_products + (url.sign is Sign.IN_SHOP and site.points < 2)
