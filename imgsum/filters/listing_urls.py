"""Which of a site's URLs are likely listings, judged by the URLs alone.

A URL gets points for signs in its own path and query, and for what the site's other URLs show:
whether it is a shop, and how it names its products and its listings. The word lists are
model-written.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache

from imgsum.filters.text.wordlists import word_list

RULES_VERSION = 1
_ENOUGH = 3
_TELLING_URLS = 20  # a shop would show some sign among so many


def _any_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Path segments, in lower case and without separators or an extension.
_LISTING_SEGMENTS = _any_of(
    """productcategory productcategories productcat producttag productbrand productcollection
    productlist productlisting productslist productrange shopcategory shopby shopbycategory
    shopbybrand shopall allproducts storecategory plp categorydisplay newarrivals newin bestsellers
    newproducts productsnew productsall clearance catalogsearch categorypage categoryproducts"""
)
_CATEGORY_SEGMENTS = _any_of(
    """b c l cat cats category categories subcategory subcategories collection collections browse
    department departments dept brand brands manufacturer manufacturers range ranges market"""
)
_SHOP_SEGMENTS = _any_of(
    """shop store catalog catalogue shopping eshop webshop webstore onlineshop onlinestore
    shoponline shopnow ourshop ourproducts merch merchandise buy sale outlet"""
)
_PRODUCT_SEGMENTS = _any_of(
    """product products item itm dp prod productpage productdetail productdetails productinfo
    productdisplay productview viewproduct proddetail itemdetail itemdetails pd pdp sku"""
)
_CHECKOUT_SEGMENTS = _any_of(
    "cart basket checkout shoppingcart viewcart wishlist shippingpolicy shippingreturns sizeguide"
)
_OTHER_SEGMENTS = _CHECKOUT_SEGMENTS | _any_of(
    """blog blogs news article articles post posts story stories magazine press forum forums thread
    threads topic topics discussion discussions questions wiki docs documentation help support faq
    faqs guide guides learn resources recipe recipes review reviews event events jobs careers
    courses services solutions author authors user users account myaccount customer login signin
    register about aboutus contact contactus privacy privacypolicy terms policies pages feed
    sitemap gallery portfolio videos podcast glossary locations storelocator compare"""
)
_OTHER_HOSTS = re.compile(
    r"^(?:blogs?|news|forums?|community|docs|help|support|wiki|developers?)\."
    r"|\.(?:edu|gov|mil|(?:ac|edu|gov)\.\w\w)$"
)
_SHOP_HOSTS = re.compile(r"shop|store(?!y)|boutique|bigcartel|outlet|wholesale|supplies")
# Names of articles and of a shop's other pages hold these; names of categories do not.
_PROSE = _any_of(
    """best top how what why when which who is are can should you your my our we i vs versus guide
    guides tips ideas review reviews ways things history benefits types choosing choose to of the
    info information shipping delivery returns testimonials stockists conditions questions
    about repair repairs rental rentals hire service services installation faq policy"""
)
_GOODS_IN_GENERAL = _any_of("supplies gear equipment essentials sets bundles kits parts gifts")
_SHOPPERS = _any_of("men mens women womens ladies kids boys girls baby unisex")

_LISTING_NUMBER = re.compile(r"(?:^|[-_/])(?:c|cat|cid|category)[-_]?\d+(?:[-_/]|$)|-s/\d+$")
_NUMBER_FIRST = re.compile(r"\d{1,4}(?:-[a-z]+){1,3}")
_PRODUCT_NUMBER = re.compile(r"(?:^|[-_])(?:p|prod|pid)[-_]?\d{3,}(?:[-_]|$)")
_BLOG_PATH = re.compile(r"(?:^|/)20\d\d/|[-_](?:blog|news)(?:/|$)")
_LOCALE = re.compile(r"[a-z]{2}(?:[-_][a-z]{2})?")
_EXTENSION = re.compile(r"\.(?:s?html?|php|aspx?|jsp|cfm|cgi|do|action|mvc)$")
_WORD = re.compile(r"[a-z]+")
_SEPARATORS = str.maketrans("", "", "-_")
_URL = re.compile(r"[^/]*//(?:www\d?\.)?([^/?#:]*)[^/?#]*([^?#]*)\??([^#]*)")

# Query parameters, as name=value with the name's separators removed.
_LISTING_QUERY = re.compile(
    r"(?:cpath|product(?:cat|category|tag)|idcategory|manufacturers?id)=."
    r"|route=product(?:/|%2f)(?:category|manufacturer)|posttype=product$|screen=ctgy"
)
_CATEGORY_QUERY = re.compile(
    r"(?:(?:sub)?cat(?:egory)?|dept|department|collection|brand|cg)(?:id|code|name)?=."
)
_PRODUCT_QUERY = re.compile(
    r"(?:products?(?:id|code)?|prod(?:id)?|idproduct|pid|item(?:id|no)?|sku|variant|dwvar\w+)=."
)
_SHOP_QUERY = re.compile(r"(?:addtocart|minprice|maxprice|productlist\w+)=|\w+=price")
_PAGE_QUERY = re.compile(r"(?:p|pg|page|paged|pageno|pagenum|pagenumber|productpage|start|offset)=")
_FIRST_PAGE = re.compile(r"(?:start|offset)=0$|p\w*=[01]?$")
_VIEW_QUERY = re.compile(
    r"\w*(?:sort|order|limit|filter|view|perpage|pagesize|session|sessid|price|currency)[^=]*="
    r"|(?:utm\w+|dir|mode|display|sid|osc?sid|zenid|srsltid|gclid|fbclid|ref|lang|addto\w+)="
)
_SCRIPT = re.compile(r"\.(?:php|aspx?|jsp|cfm|cgi|do|action|mvc)$|/servlet/|/search/?$|^/?$")


class _Sign(Enum):
    """The strongest sign in one URL."""

    OTHER = auto()
    CHECKOUT = auto()
    PRODUCT = auto()
    LISTING = auto()
    """A form that only shops use for their listings."""
    CATEGORY = auto()
    """A form that blogs and directories use too."""
    SHOP_FRONT = auto()
    IN_SHOP = auto()
    NONE = auto()


@dataclass(frozen=True, slots=True)
class _Url:
    path: tuple[str, ...]
    """Segments, without a leading locale, an extension or a page number."""
    sign: _Sign
    mentions_goods: bool
    paged: bool
    shop_query: bool
    key: tuple[object, ...]
    """Equal for the sortings, filters and locales of one page of a listing."""


@dataclass(frozen=True, slots=True)
class _Site:
    points: int
    """For being a shop."""
    marked_listings: int
    """URLs in a form that only listings have."""
    marks_products: bool
    parents: frozenset[tuple[str, ...]]


def likely_listings(urls: Sequence[str]) -> list[int]:
    """The places, among the URLs of one host, of the plainest URL of each likely listing."""
    if not urls or _OTHER_HOSTS.search(host := _split(urls[0])[0]):
        return []
    parsed = [_parse(url) for url in urls]
    site = _site(host, parsed)
    chosen: dict[object, int] = {}
    likely = (place for place, url in enumerate(parsed) if _points(url, site) >= _ENOUGH)
    for place in sorted(likely, key=lambda place: (len(urls[place]), urls[place][4:5] != "s")):
        chosen.setdefault(parsed[place].key, place)
    return sorted(chosen.values())


def _site(host: str, urls: list[_Url]) -> _Site:
    signs = Counter(url.sign for url in urls)
    sells = signs[_Sign.PRODUCT] or signs[_Sign.LISTING] or signs[_Sign.CHECKOUT]
    about_goods = sum(url.mentions_goods for url in urls) >= max(3, len(urls) // 3)
    may_sell = (
        signs[_Sign.SHOP_FRONT] or signs[_Sign.IN_SHOP] or about_goods or _SHOP_HOSTS.search(host)
    )
    if sells or any(url.shop_query for url in urls):
        # A magazine with a few products is no shop throughout.
        points = 1 if signs[_Sign.OTHER] > max(20, len(urls) // 2) else 2
    elif may_sell:
        points = 1
    else:
        points = -2 if len(urls) >= _TELLING_URLS else 0
    return _Site(
        points=points,
        marked_listings=signs[_Sign.LISTING],
        marks_products=signs[_Sign.PRODUCT] > 0,
        parents=frozenset(url.path[:-1] for url in urls),
    )


def _points(url: _Url, site: _Site) -> int:
    if url.sign in (_Sign.LISTING, _Sign.SHOP_FRONT):
        return _ENOUGH
    if url.sign in (_Sign.OTHER, _Sign.CHECKOUT) or (url.sign is _Sign.NONE and not url.path):
        return 0
    name, is_parent = _name_points(url.path), bool(url.path) and url.path in site.parents
    if url.sign is _Sign.PRODUCT:
        # Some sites keep their categories under /products/ too.
        return 0 if site.marked_listings else name + is_parent + url.paged * 2
    points = name + site.points + url.paged + url.shop_query + is_parent
    if site.marked_listings >= 3:
        points -= 3  # its listings have a form of their own, and this is not it
    if url.sign is _Sign.CATEGORY:
        return points + 2
    # Where products have a form of their own, this is no product.
    return points + site.marks_products + (url.sign is _Sign.IN_SHOP and site.points < 2)


def _name_points(path: tuple[str, ...]) -> int:
    """A listing is named by a few words that end in goods, in the plural."""
    names = [words for segment in path[-3:] if (words := _name(segment))]
    if not names:
        return 0
    words = names[-1]
    if len(words) > 6 or not _PROSE.isdisjoint(words):
        return -1
    if len(words) > 4:
        return 0
    if words[-1] in _goods() or words[-1] in _SHOPPERS:
        return 3
    plural = words[-1].endswith("s") and not words[-1].endswith(("ss", "us"))
    goods = any(_is_goods(word) or word in _SHOPPERS for name in names for word in name)
    return (goods and (plural or len(words) <= 2)) + (plural and (goods or len(words) > 1))


def _name(segment: str) -> list[str]:
    """Its words, without codes such as "cat1024"."""
    tokens = re.split(r"[-_+,.]|%20", segment)
    return [token for token in tokens if _WORD.fullmatch(token) and token not in ("and", "s")]


def _is_goods(word: str) -> bool:
    return word in _goods() or f"{word}s" in _goods()


@cache
def _goods() -> frozenset[str]:
    return frozenset(word_list("goods")) | _GOODS_IN_GENERAL


def _split(url: str) -> tuple[str, ...]:
    found = _URL.match(url.lower())
    return found.groups() if found else ("", "", "")


def _parse(url: str) -> _Url:
    _, raw_path, raw_query = _split(url)
    raw_path = raw_path.partition(";")[0]
    path = [segment for segment in _EXTENSION.sub("", raw_path).split("/") if segment]
    while path and _LOCALE.fullmatch(path[0]) and path[0] not in _PRODUCT_SEGMENTS:
        del path[0]
    pairs = (parameter.partition("=") for parameter in raw_query.split("&") if parameter)
    query = [f"{name.translate(_SEPARATORS)}={value}" for name, _, value in pairs]
    if len(path) > 1 and path[-2] == "page" and path[-1].isdigit():
        query.append(f"page={path.pop()}")
        path.pop()
    if path[-1:] in (["index"], ["default"]):
        path.pop()
    pages = [parameter for parameter in query if _PAGE_QUERY.match(parameter)]
    sign = _sign(path, query)
    # A script's parameters say which page it is; those of a named path only change the view.
    if _SCRIPT.search(raw_path):
        naming = [p for p in query if not _VIEW_QUERY.match(p)]
    else:
        naming = pages + [p for p in query if _CATEGORY_QUERY.match(p) or _LISTING_QUERY.match(p)]
    return _Url(
        path=tuple(path),
        sign=sign,
        mentions_goods=any(map(_is_goods, _WORD.findall(path[-1]))) if path else False,
        paged=bool(pages),
        shop_query=any(map(_SHOP_QUERY.match, query)),
        key=(
            tuple(path),
            *sorted({p for p in naming if not (p in pages and _FIRST_PAGE.match(p))}),
        ),
    )


def _sign(path: list[str], query: list[str]) -> _Sign:
    names = [segment.translate(_SEPARATORS) for segment in path]
    if "collections" in names[:-1][:2] and "products" not in names[2:-1]:
        return _Sign.LISTING
    if not _LISTING_SEGMENTS.isdisjoint(names[:-1]) and names[-1] != "feed":
        return _Sign.LISTING
    if not _CHECKOUT_SEGMENTS.isdisjoint(names[-1:]):
        return _Sign.CHECKOUT
    if not _OTHER_SEGMENTS.isdisjoint(names) or _BLOG_PATH.search("/".join(path)):
        return _Sign.OTHER
    if any(map(_PRODUCT_QUERY.match, query)) or any(map(_PRODUCT_NUMBER.search, path[-1:])):
        return _Sign.PRODUCT
    if any(map(_LISTING_QUERY.match, query)) or not _LISTING_SEGMENTS.isdisjoint(names):
        return _Sign.LISTING
    return _path_sign(path, names, any(map(_CATEGORY_QUERY.match, query)))


def _path_sign(path: list[str], names: list[str], category_query: bool) -> _Sign:
    *folders, last = names or [""]
    category = not _CATEGORY_SEGMENTS.isdisjoint(folders) or any(
        name.endswith("category") for name in folders
    )
    in_shop = not _SHOP_SEGMENTS.isdisjoint(folders)
    product = not _PRODUCT_SEGMENTS.isdisjoint(folders) or (
        "p" in folders and (in_shop or len(folders) > 1)
    )
    if product and (not category or folders[-1] in _PRODUCT_SEGMENTS):
        return _Sign.PRODUCT
    if (category or last in _CATEGORY_SEGMENTS) and (in_shop or product):
        return _Sign.LISTING
    if last in _SHOP_SEGMENTS:
        return _Sign.SHOP_FRONT
    numbered = path and (
        _LISTING_NUMBER.search("/".join(path[-2:])) or _NUMBER_FIRST.fullmatch(path[-1])
    )
    if category or category_query or numbered or last in ("products", "search"):
        return _Sign.CATEGORY
    if last in _CATEGORY_SEGMENTS:
        return _Sign.OTHER  # a list of categories
    return _Sign.IN_SHOP if in_shop else _Sign.NONE
