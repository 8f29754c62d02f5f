"""The signs of a shop and of a listing that show in a page's bytes, before any tree is built."""

from collections.abc import Sequence
from functools import cache

from imgsum.extract.html.patterns import PatternSet
from imgsum.extract.html.wording import BUY, ORDER, PRICE_IN_MARKUP, SIGN_AFTER_IN_MARKUP
from imgsum.filters.listing_signs import Sign, may_reach_shopping
from imgsum.filters.shop_words import any_of, in_any_case
from imgsum.schemas.languages import is_english_only
from imgsum.schemas.settings.pages import PageSettings

# Looked for in the whole page, scripts included.
_DATA = PatternSet(
    {
        "product": r"\"@type\"\s?:\s?\"product(group)?\"|og:type\"[^<>]{1,12}\"(og:)?product\"",
        "list": r"(products|hits|items|results)\\?\":\s?\[\s*\{",
        "price": r"price\\?\"\s?:",
    }
)

_IN_CLASS = r"(class|id|name)=[\"']?[^\"'<>]*"
_SHOP = PatternSet(
    {
        Sign.CART: r"[/=._-](cart|basket|trolley)(\.\w+)?[/?\"'>]|/bag[/?\"']"
        r"|(shopping|mini|view|my|your|header|icon)[ _-]*(cart|basket|bag)[^a-z]"
        r"|[>\"]\s*(cart|basket|bag)\s*[<(\",]|(cart|bag|basket)[_-]*(icon|count|drawer|link)"
        r"|(class|id|label|title)=\"([^\"<>]*[ _-])?cart[\" _-]",
        Sign.BUY_BUTTON: rf"{BUY}|>\s*({ORDER})\s*</(a|button)",
        Sign.PRODUCT_MARKUP: r"schema\.org/Product[\"']|(product|og):price:amount"
        r"|product[_-]*(card|item|tile|grid|list|thumb|price|form|box|name|title|wrap|detail)"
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
)
# Any kind of page shows these, so they count only with a sign above, or a shop's URL or title.
_COMMON = PatternSet(
    {
        Sign.PRICE: PRICE_IN_MARKUP,
        Sign.FILTERS: rf"{_IN_CLASS}(facet|refinement|layered|filter-options|product-filter)"
        r"|>\s*(all |show |hide )?filters?( by| results| (and|&amp;|&) sort)?:?\s*<"
        r"|>\s*(refine|narrow)( by| your| results|\s*<)",
        Sign.SORTING: rf"{_IN_CLASS}(sort[_-]?by|orderby|sorter|sort[_-]?order)|>\s*sort by"
        r"|>\s*sort:?\s*<|<select[^<>]*sort",
        Sign.PAGING: rf"rel=[\"']?next|{_IN_CLASS}(paginat|pager|paging)|[?;&]p(age)?=2\D|/page/2"
        r"|(load|show|view) more (products|items|results)|per page",
        Sign.RESULT_COUNT: r"[1-9]\d*\s*(</\w+>\s*)?(products|results|items|styles)\s*(found\s*)?<"
        r"|showing (all )?\d|\d\s*(-|–|to)\s*\d+ of \d",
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
            Sign.PRICE: SIGN_AFTER_IN_MARKUP,
            Sign.FILTERS: rf">\s*({in_any_case('filter')}):?\s*<",
            Sign.SORTING: rf">\s*({in_any_case('sort')})",
            Sign.RESULT_COUNT: rf"[1-9]\d* ?(</\w+> ?)?({in_any_case('counted')})\s*<",
            Sign.PAGING: r"[?;&](pagen_\d|seite|pagina|strona|sayfa)=2\D"
            r"|/(seite|pagina|strona|sayfa)/2",
        }
    )


def signs_in_bytes(
    markup: bytes, seen: bytes, known: set[Sign], settings: PageSettings, languages: Sequence[str]
) -> set[Sign] | None:
    """The page's signs, including those `known`. None if even product cards would not make it a
    shop.

    `seen` is the markup without scripts, since all of a site's pages share those.
    """
    signs, data = _SHOP.found_in(seen), _DATA.found_in(markup)
    if "product" in data:
        signs |= {Sign.PRODUCT_DATA, Sign.PRODUCT_MARKUP}
    translated = set() if is_english_only(languages) else _in_other_languages().found_in(seen)
    if (
        signs
        or not translated.isdisjoint(_SHOP.names)
        or known & {Sign.LISTING_URL, Sign.SHOP_WORD}
    ):
        signs |= _COMMON.found_in(seen) | translated
    if "price" in data and len(data) > 1 and not may_reach_shopping(signs, settings):
        # The page is an empty shell that scripts will fill.
        signs |= {Sign.PRICE, Sign.PRODUCT_MARKUP}
    signs |= known
    return None if settings.prefilter and not may_reach_shopping(signs, settings) else signs
