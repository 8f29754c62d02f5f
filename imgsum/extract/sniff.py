"""The signs of a shop and of a listing that show in a page's bytes, before any tree is built."""

from collections.abc import Sequence, Set
from functools import cache
from typing import NamedTuple

from imgsum.extract.html.cards import PRODUCT_SEGMENTS
from imgsum.extract.html.patterns import PatternSequence, PatternSet
from imgsum.extract.html.text import without_scripts
from imgsum.extract.html.wording import (
    BUY,
    CHOOSE,
    ORDER,
    PRICES_IN_MARKUP,
    SIGNS_AFTER_IN_MARKUP,
    STOCK,
)
from imgsum.filters.listing_signs import Sign, may_reach_shopping, rests_on_cards
from imgsum.filters.opt_out import META_WORDS
from imgsum.filters.shop_words import any_of, in_any_case
from imgsum.schemas.languages import is_english_only
from imgsum.schemas.settings.pages import PageSettings

# These count in scripts too.
_DATA = {
    "product": r"\"@type\"\s?:\s?\"product(group)?\"|og:type\"[^<>]{1,12}\"(og:)?product\"",
    "list": r"(products|hits|items|results)\\?\":\s?\[\s*\{",
    "price": r"price\\?\"\s?:",
    "opt-out": rf"\b({'|'.join(META_WORDS)})",
}

_IN_CLASS = r"(class|id|name)=[\"']?[^\"'<>]*"
_SHOP = {
    Sign.CART: r"[/=._-](cart|basket|trolley)(\.\w+)?[/?\"'>]|/bag[/?\"']"
    r"|(shopping|mini|view|my|your|header|icon)[ _-]{0,4}(cart|basket|bag)[^a-z]"
    r"|[>\"]\s*(cart|basket|bag)\s*[<(\",]|(cart|bag|basket)[_-]{0,4}(icon|count|drawer|link)"
    r"|(class|id|label|title)=\"([^\"<>]{0,200}[ _-])?cart[\" _-]",
    Sign.BUY_BUTTON: rf"{BUY}|>\s*({ORDER})\s*</(a|button)",
    Sign.PRODUCT_MARKUP: r"schema\.org/Product[\"']|(product|og):price:amount"
    r"|product[_-]{0,4}(card|item|tile|grid|list|thumb|price|form|box|name|title|wrap|detail)"
    r"|class=\"product[\" ]",
    Sign.PRODUCT_LINKS: r"([\"'/](products?|product-page|product-details?|shop/p)/[\w%]"
    r"|product([_-]?(details?|info))?\.(php|aspx?)\?)"
    r"[^<>]*>\s*(<(div|span|figure)[^<>]*>\s*){0,3}<(img|picture)"
    r"|<h[2-6][^<>]*>\s*<a [^<>]*[\"'/]products?/[\w%]",
    Sign.SHOP_PLATFORM: r"cdn\.shopify\.com|/cdn/shop/|bigcommerce\.com/s-"
    r"|woocommerce-(page|loop|price-)|type-product"
    r"|magento_|/skin/frontend/|product-miniature|catalog/view/theme|demandware\.st|oe_product"
    r"|vtexassets|bigcartel\.com|w-commerce-|data-hook=\"product|com_virtuemart|ecwid-",
    Sign.PRODUCT_TEMPLATE: r"<body[^<>]*[\"'=\s]"
    r"(template-+product|catalog-product-view|single-product)[\"'>\s]",
    Sign.PRICE_SORTING: r"low(est)?( to |\s?-\s?)high|price[ :,(_-]+(low|asc|high|desc)"
    r"|sort by price|>\s*price\s*</option",
}
_FILTER_NAME = "(facet|refinement|layered|filter-options|product-filter)"
_FILTER_LABEL = (
    r">\s*(all |show |hide )?filters?( by| results| (and|&amp;|&) sort)?:?\s*<"
    r"|>\s*(refine|narrow)( by| your| results|\s*<)"
)
# Any kind of page shows these, so they count only with a sign above, or a shop's URL or title.
_COMMON = {
    Sign.PRICE: PRICES_IN_MARKUP,
    Sign.FILTERS: [_IN_CLASS + _FILTER_NAME, _FILTER_LABEL],
    Sign.SORTING: rf"{_IN_CLASS}(sort[_-]?by|orderby|sorter|sort[_-]?order)|>\s*sort by"
    r"|>\s*sort:?\s*<|<select[^<>]*sort",
    Sign.PAGING: rf"rel=[\"']?next|{_IN_CLASS}(paginat|pager|paging)|[?;&]p(age)?=2\D|/page/2"
    r"|(load|show|view) more (products|items|results)|per page",
    Sign.RESULT_COUNT: r"[1-9]\d*\s*(</\w+>\s*)?(products|results|items|styles)\s*(found\s*)?<"
    r"|showing (all )?\d|\d\s*(-|–|to)\s*\d+ of \d",
}
# This pass reads every page of a crawl. It leaves out prices and takes a filter's name outside
# attributes too, since either would double its time.
_IN_WHOLE_PAGE = PatternSet(_DATA | _SHOP | {Sign.FILTERS: [_FILTER_NAME, _FILTER_LABEL]})
_OUTSIDE_SCRIPTS = PatternSet(_SHOP | _COMMON)

_CARD_BYTES = 4000
# An image, and the marks by which a parsed card may count as a product's.
_OF_CARD = PatternSequence(
    {
        "image": r"<(amp-)?img|url[(&]|data-(src|bg|background|original)",
        "price": [
            *PRICES_IN_MARKUP,
            *SIGNS_AFTER_IN_MARKUP,
            rf"{_IN_CLASS}price|price ?: ?\d|\d(,-|/=)|\d[.,]\d\d\s*<",
            # Any three capitals may be a currency, and so may a short word before an amount.
            r"(?-i:[ >][A-Z]{3} ?\d|\d ?[A-Z]{3}[ <]|>[A-Z][A-Za-z]{0,3}\.? ?\d[\d ,]*<)",
        ],
        "buy": f"{BUY}|{ORDER}|{CHOOSE}|{STOCK}",
        "class": rf"{_IN_CLASS}(prod|goods|catalog)",
        "link": rf"/({PRODUCT_SEGMENTS})/|[/_-]p-?\d{{4}}",
    }
)


@cache
def _in_other_languages() -> PatternSet[Sign]:
    """Built on first use, so that an English scan neither compiles it nor parses more pages."""
    return PatternSet(
        {
            Sign.CART: rf"/({any_of('cart_path')})(\.\w+)?[/?\"'>]"
            rf"|[>\"]\s*({in_any_case('cart')})\s*[<(\":]",
            Sign.BUY_BUTTON: rf"{in_any_case('add')}|>\s*({in_any_case('buy')})\s*</",
            Sign.PRODUCT_LINKS: rf"/({any_of('product_path')})/[^<>]*>\s*<(img|picture)",
            Sign.SHOP_PLATFORM: r"/bundles/storefront/|jtl-shop|myshoptet\.com|mitiendanube\.com"
            r"|awsli\.com\.br|tcdn\.com\.br|insales-?cdn|bx[_-]catalog|xans-product|ec-shelfgrid"
            r"|shop-pro\.jp|makeshop|shoplineapp|cdn\.salla\.|hstatic\.net|dktcdn\.net|ticimax",
            # Programmers name a sort order in English, whatever its label says.
            Sign.PRICE_SORTING: rf"{in_any_case('by_price')}|<option[^<>]*value=\"price"
            r"|(sort|order)(_?by)?=(\w+\.)?price",
            Sign.PRICE: SIGNS_AFTER_IN_MARKUP,
            Sign.FILTERS: rf">\s*({in_any_case('filter')}):?\s*<",
            Sign.SORTING: rf">\s*({in_any_case('sort')})",
            Sign.RESULT_COUNT: rf"[1-9]\d* ?(</\w+> ?)?({in_any_case('counted')})\s*<",
            Sign.PAGING: r"[?;&](pagen_\d|seite|pagina|strona|sayfa)=2\D"
            r"|/(seite|pagina|strona|sayfa)/2",
        }
    )


class Sniffed(NamedTuple):
    signs: set[Sign]
    seen: bytes
    """The markup without scripts. Signs in those do not count: all of a site's pages share them."""


def sniff(
    markup: bytes, known: set[Sign], settings: PageSettings, languages: Sequence[str]
) -> Sniffed | None:
    """The page's signs, including those `known`. None if it is not worth parsing."""
    anywhere = _IN_WHOLE_PAGE.found_in(markup)

    def may_be_shop(shown: set[Sign]) -> bool:
        return may_reach_shopping(_counted(shown, anywhere, known, settings), settings)

    at_most = {Sign.PRICE, *(sign for sign in anywhere if isinstance(sign, Sign))}
    if _is_shell(anywhere):
        at_most.add(Sign.PRODUCT_MARKUP)
    # Most pages of a crawl are rejected here, after one pass.
    if settings.prefilter and not (
        may_be_shop(at_most)
        or ((others := _translated(markup, languages)) and may_be_shop(at_most | others))
    ):
        return None
    seen = without_scripts(markup)
    shown = _OUTSIDE_SCRIPTS.found_in(seen) | _translated(seen, languages)
    signs = _counted(shown, anywhere, known, settings)
    if not settings.prefilter:
        return Sniffed(signs, seen)
    if not may_reach_shopping(signs, settings):
        return None
    # The marks of a card are known only in English.
    needs_cards = is_english_only(languages) and rests_on_cards(signs, settings)
    if needs_cards and anywhere.isdisjoint({"price", "opt-out"}) and not _may_hold_cards(seen):
        return None
    return Sniffed(signs, seen)


def _counted(
    shown: set[Sign], data: Set[str], known: set[Sign], settings: PageSettings
) -> set[Sign]:
    """The signs that count, of those `shown` in the markup, in the page's `data` and `known`."""
    if "product" in data:
        shown = shown | {Sign.PRODUCT_DATA, Sign.PRODUCT_MARKUP}
    if shown.isdisjoint(_SHOP) and known.isdisjoint({Sign.LISTING_URL, Sign.SHOP_WORD}):
        shown = set()
    if _is_shell(data) and not may_reach_shopping(shown, settings):
        shown = shown | {Sign.PRICE, Sign.PRODUCT_MARKUP}
    return shown | known


def _is_shell(data: Set[str]) -> bool:
    """Whether scripts hold products, with which they may fill an empty page."""
    return "price" in data and not data.isdisjoint({"product", "list"})


def _translated(markup: bytes, languages: Sequence[str]) -> set[Sign]:
    return set() if is_english_only(languages) else _in_other_languages().found_in(markup)


def _may_hold_cards(seen: bytes) -> bool:
    """Whether two images are followed by the same mark of a product, such as a price."""
    image = -_CARD_BYTES
    first_image_of: dict[str, int] = {}

    def is_second(mark: str, end: int) -> bool:
        nonlocal image
        if mark == "image":
            image = end
            return False
        return end - image < _CARD_BYTES and first_image_of.setdefault(mark, image) != image

    return _OF_CARD.is_accepted(seen, is_second)
