"""What one URL shows of the kind of page behind it. The word lists are model-written."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache

from imgsum.filters.shop_words import path_segments
from imgsum.filters.text.wordlists import word_list


def _any_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _translated(name: str) -> frozenset[str]:
    return frozenset(segment.replace("-", "") for segment in path_segments(name))


# Path segments, in lower case and without separators or an extension.
_LISTING_SEGMENTS = _translated("listing_path") | _any_of(
    """productcategory productcategories productcat producttag productbrand productcollection
    productlist productlisting productslist productrange shopcategory shopby shopbycategory
    shopbybrand storecategory plp categorydisplay
    catalogsearch categorypage categoryproducts"""
)
_DEPARTMENT_SEGMENTS = _any_of(
    """c cat collection collections department departments dept brand brands manufacturer
    manufacturers range ranges subcategory subcategories"""
)
_CATEGORY_SEGMENTS = (
    _DEPARTMENT_SEGMENTS
    | _translated("category_path")
    | _any_of("b l cats category categories browse market")
)
_SHOP_SEGMENTS = _translated("shop_path") | _any_of(
    """shop store catalog catalogue shopping eshop webshop webstore onlineshop onlinestore
    shoponline shopnow ourshop ourproducts merch merchandise sale outlet clearance shopall
    allproducts newarrivals newin bestsellers newproducts productsnew productsall"""
)
_PRODUCT_SEGMENTS = _translated("product_path") | _any_of(
    """p product products item itm dp prod productpage productdetail productdetails productinfo
    productdisplay productview viewproduct proddetail itemdetail itemdetails pd pdp sku"""
)
_CHECKOUT_SEGMENTS = _translated("cart_path") | _any_of(
    "cart basket checkout shoppingcart viewcart wishlist shippingpolicy shippingreturns sizeguide"
)
_OTHER_SEGMENTS = _CHECKOUT_SEGMENTS | _any_of(
    """blog blogs news article articles post posts story stories magazine press forum forums thread
    threads topic topics discussion discussions questions wiki doc docs documentation help support
    faq faqs guide guides learn resources recipe recipes review reviews event events jobs careers
    courses services solutions author authors user users account myaccount customer login signin
    register about aboutus contact contactus privacy privacypolicy terms policies pages feed
    sitemap gallery portfolio videos podcast glossary locations storelocator compare
    logon logonform member members chapter"""
)
_OTHER_SEGMENTS |= _translated("article_path") | _translated("service_path")
# Names of articles and of a shop's other pages hold these; names of categories do not.
_PROSE = _any_of(
    """best top how what why when which who is are can should you your my our we i vs versus guide
    guides tips ideas review reviews ways things history benefits types choosing choose to of the
    info information shipping delivery returns testimonials stockists conditions questions
    about repair repairs rental rentals hire service services installation faq policy"""
)
_GOODS_IN_GENERAL = _any_of("supplies gear equipment essentials sets bundles kits parts gifts")
_WEB_WORDS = _any_of("tags posts threads files cookies carts maps mobiles hubs servers")
_SHOPPERS = _any_of("men mens women womens ladies kids boys girls baby unisex")

_LISTING_NUMBER = re.compile(r"(?:^|[-_/])(?:c|cat|cid|category)[-_]?\d+(?:[-_/]|$)|-s/\d+$")
# Endeca's navigation state, which many large shops put in their listings' paths.
_NAVIGATION_STATE = re.compile(r"/[-_]/n-\w")
# PrestaShop's categories. With a final slash, it is an article that counts things.
_NUMBER_FIRST = re.compile(r"/\d{1,4}(?:-[a-z]+){1,3}$")
_SERIAL_NUMBER = re.compile(r"[a-z]-\d{6,}$")
_PRODUCT_NUMBER = re.compile(r"(?:^|[-_])(?:p|prod|pid)[-_]?\d{3,}(?:[-_]|$)")
_COLLECTION = re.compile(r"(?:[^/]*/)?collections/(?!(?:[^/]*/)?products/).")
_BLOG_PATH = re.compile(r"(?:^|/)20\d\d/|[-_](?:blog|news)(?:/|$)")
_LOCALE = re.compile(r"[a-z]{2}(?:[-_][a-z]{2})?")
_EXTENSION = re.compile(r"\.(?:s?html?|php|aspx?|jsp|cfm|cgi|do|action|mvc)$")
_WORD = re.compile(r"[a-z]+")
_SEPARATORS = str.maketrans("", "", "-_")
_URL = re.compile(r"[^/]*//([^/?#:]*)[^/?#]*([^?#]*)\??([^#]*)")

# Query parameters, as name=value with the name's separators removed.
_LISTING_QUERY = re.compile(
    r"(?:cpath|product(?:cat|category|tag)|idcategory|manufacturers?id)=."
    r"|route=product(?:/|%2f)(?:category|manufacturer)|posttype=product$|screen=ctgy"
)
_CATEGORY_QUERY = re.compile(
    r"(?:(?:sub)?cat(?:egory)?|dept|department|collection|brand|cg)(?:id|code|name)?=."
)
_PRODUCT_QUERY = re.compile(
    r"(?:products?(?:id|code)?|prod(?:id)?|idproduct|pid|item(?:no)?|sku|variant|dwvar\w+)=."
)
_SHOP_QUERY = re.compile(r"(?:addtocart|minprice|maxprice|productlist\w+)=|\w+=price")
_PAGE_QUERY = re.compile(r"(?:p|pg|page|paged|pageno|pagenum|pagenumber|productpage|start|offset)=")
_FIRST_PAGE = re.compile(r"(?:start|offset)=0$|p\w*=[01]?$")
_VIEW_QUERY = re.compile(
    r"\w*(?:sort|order|limit|filter|view|perpage|pagesize|session|sessid|price|currency)[^=]*="
    r"|(?:utm\w+|dir|mode|display|sid|osc?sid|zenid|srsltid|gclid|fbclid|ref|lang|addto\w+)="
)
_SCRIPT = re.compile(r"\.(?:php|aspx?|jsp|cfm|cgi|do|action|mvc)$|/servlet/")
_GENERIC_NAMES = _CATEGORY_SEGMENTS | _any_of("search products shop store catalog vendors types")


class Sign(Enum):
    """The strongest sign in one URL."""

    OTHER = auto()
    CHECKOUT = auto()
    PRODUCT = auto()
    LISTING = auto()
    """A URL pattern that only shops use for their listings."""
    DEPARTMENT = auto()
    """A URL pattern that mostly shops use."""
    CATEGORY = auto()
    """A URL pattern that blogs and directories use too."""
    SHOP_FRONT = auto()
    IN_SHOP = auto()
    NONE = auto()


SELLING = (Sign.PRODUCT, Sign.LISTING, Sign.DEPARTMENT, Sign.IN_SHOP)


@dataclass(frozen=True, slots=True)
class UrlSigns:
    path: tuple[str, ...]
    """Segments, without a leading locale, an extension or a page number."""
    sign: Sign
    name: int
    """Points for being named like a listing."""
    article: bool
    mentions_goods: bool
    paged: bool
    shop_query: bool
    key: tuple[object, ...]
    """Equal for the sortings, filters and locales of one page of a listing."""
    product_key: tuple[object, ...]
    """Equal for a product's variants and locales, and for its URLs under several collections."""


def _name_points(path: list[str]) -> int:
    """A listing is named by a few words that end in goods, in the plural."""
    names = [words for segment in path[-3:] if (words := _name(segment))]
    if not names:
        return 0
    words = names[-1]
    if len(words) > 6 or not _PROSE.isdisjoint(words):
        return -1
    if len(words) > 4 or (len(words) > 2 and _SERIAL_NUMBER.search(path[-1])):
        return 0
    if words[-1] in _goods() or words[-1] in _SHOPPERS:
        # Under /products/, a name of three words may be one product, such as "acme-hiking-boots".
        return 2 if len(words) > 2 and not _PRODUCT_SEGMENTS.isdisjoint(path[-2:-1]) else 3
    if any(word in _goods() and word.endswith("s") for word in words[1:]):
        return 2
    plural = words[-1].endswith("s") and not words[-1].endswith(("ss", "us"))
    goods = any(_is_goods(word) or word in _SHOPPERS for name in names for word in name)
    return (goods and (plural or len(words) <= 2)) + (plural and (goods or len(words) > 1))


def _name(segment: str) -> list[str]:
    """A path segment's words, without codes such as "cat1024"."""
    tokens = re.split(r"[-_+,.]|%20", segment)
    return [token for token in tokens if _WORD.fullmatch(token) and token not in ("and", "s")]


def _is_goods(word: str) -> bool:
    return word in _goods() or f"{word}s" in _goods()


@cache
def _goods() -> frozenset[str]:
    return frozenset(word_list("goods")) - _WEB_WORDS | _GOODS_IN_GENERAL


def split_url(url: str) -> tuple[str, ...]:
    found = _URL.match(url.lower())
    return found.groups() if found else ("", "", "")


def signs_of(url: str) -> UrlSigns:
    _, raw_path, raw_query = split_url(url)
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
    sign, words = _sign(raw_path, path, query), _WORD.findall("/".join(path[-2:]))
    # A script's parameters say which page it is; those of a named path only change the view.
    if _SCRIPT.search(raw_path) or not path or path[-1] in _GENERIC_NAMES:
        naming = [p for p in query if not _VIEW_QUERY.match(p)]
    else:
        naming = pages + [p for p in query if _CATEGORY_QUERY.match(p) or _LISTING_QUERY.match(p)]
    return UrlSigns(
        path=tuple(path),
        sign=sign,
        name=_name_points(path),
        article=sign is Sign.OTHER or (sign not in SELLING and not _PROSE.isdisjoint(words)),
        mentions_goods=any(map(_is_goods, words)),
        paged=bool(pages),
        shop_query=any(map(_SHOP_QUERY.match, query)),
        key=(
            tuple(path),
            *sorted({p for p in naming if not (p in pages and _FIRST_PAGE.match(p))}),
        ),
        product_key=_product_key(raw_path, path, query),
    )


def _product_key(raw_path: str, path: list[str], query: list[str]) -> tuple[object, ...]:
    own_path = path[2:] if path[:1] == ["collections"] else path
    if not (_SCRIPT.search(raw_path) or not path or path[-1] in _PRODUCT_SEGMENTS):
        return ("product", *own_path)
    ids = [p for p in query if _PRODUCT_QUERY.match(p) and not p.startswith(("variant", "dwvar"))]
    return ("product", *own_path, *sorted(ids or (p for p in query if not _VIEW_QUERY.match(p))))


def _sign(raw_path: str, path: list[str], query: list[str]) -> Sign:
    names = [segment.translate(_SEPARATORS) for segment in path]
    if _COLLECTION.match("/".join(names)) and names[0] not in _OTHER_SEGMENTS:
        return Sign.LISTING
    if not _LISTING_SEGMENTS.isdisjoint(names[:-1]) and names[-1] != "feed":
        return Sign.LISTING
    if not _CHECKOUT_SEGMENTS.isdisjoint(names[-1:]):
        return Sign.CHECKOUT
    if not _OTHER_SEGMENTS.isdisjoint(names) or _BLOG_PATH.search("/".join(path)):
        return Sign.OTHER
    if any(map(_PRODUCT_QUERY.match, query)) or any(map(_PRODUCT_NUMBER.search, path[-1:])):
        return Sign.PRODUCT
    if any(map(_LISTING_QUERY.match, query)) or not _LISTING_SEGMENTS.isdisjoint(names):
        return Sign.LISTING
    if _NAVIGATION_STATE.search(raw_path) and _PRODUCT_SEGMENTS.isdisjoint(names[:1]):
        return Sign.LISTING
    category_form = any(map(_CATEGORY_QUERY.match, query)) or _NUMBER_FIRST.search(raw_path)
    return _path_sign(path, names, bool(category_form))


def _path_sign(path: list[str], names: list[str], category_form: bool) -> Sign:
    *folders, last = names or [""]
    category = not _CATEGORY_SEGMENTS.isdisjoint(folders) or any(
        name.endswith(("category", "kategorie")) for name in folders
    )
    in_shop = not _SHOP_SEGMENTS.isdisjoint(folders)
    product = not _PRODUCT_SEGMENTS.isdisjoint(folders)
    if product and (not category or folders[-1] in _PRODUCT_SEGMENTS):
        return Sign.PRODUCT
    if (category or last in _CATEGORY_SEGMENTS) and (in_shop or product):
        return Sign.LISTING
    if last in _SHOP_SEGMENTS:
        return Sign.SHOP_FRONT
    numbered = _LISTING_NUMBER.search("/".join(path[-2:]))
    if numbered or last == "products" or not _DEPARTMENT_SEGMENTS.isdisjoint(folders):
        return Sign.DEPARTMENT
    if category or category_form or last == "search":
        return Sign.CATEGORY
    if last in _CATEGORY_SEGMENTS:
        return Sign.OTHER  # a list of categories
    return Sign.IN_SHOP if in_shop else Sign.NONE
