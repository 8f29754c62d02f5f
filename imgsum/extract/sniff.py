"""The signs of a shop and of a listing that show in a page's bytes, before any tree is built."""

import re

from imgsum.extract.patterns import PatternSet
from imgsum.extract.wording import BUY, PRICE_IN_MARKUP
from imgsum.filters.listing_signs import Sign, may_reach_shopping
from imgsum.schemas.settings.pages import PageSettings

# Looked for in the whole page, scripts included. Most pages show fewer than two kinds.
_WORDS = PatternSet(
    {
        "cart": r"cart[^eiohrw]|basket[^b]|trolley|(shopping|to|my|mini)[ _-]?bag|/bag",
        "price": r"price|>(\$|£|€)[\d<]",
        "product": r"product[_-]*(card|item|tile|grid|list|thumb|image|name|id)|\"products?\"",
        "sort": r"sort[ _-]?by|low to high",
    }
)
_PRODUCT_DATA = PatternSet(
    {
        "price": r"price\"\s?:",
        "products": r"\"@type\"\s?:\s?\"product\"|(products|hits)\":\s?\[\s*\{",
    }
)

_IN_CLASS = r"(class|id|name)=[\"']?[^\"'<>]*"
_MARKUP = PatternSet(
    {
        Sign.CART: r"[/=._-](cart|basket|trolley)(\.\w+)?[/?\"'>]|/bag[/?\"']"
        r"|(shopping|mini|view|my|your|header|icon)[ _-]*(cart|basket|bag)[^a-z]"
        r"|[>\"]\s*(cart|basket|bag)\s*[<(\",]|(cart|bag|basket)[_-]*(icon|count|drawer|link)"
        r"|(class|id|label|title)=\"([^\"<>]*[ _-])?cart[\" _-]",
        Sign.BUY_BUTTON: BUY,
        Sign.PRICE: PRICE_IN_MARKUP,
        Sign.PRODUCT_MARKUP: r"schema\.org/Product[\"']|(product|og):price:amount"
        r"|product[_-]*(card|item|tile|grid|list|thumb|price|form)",
        Sign.PRICE_SORTING: r"low(est)?( to |\s?-\s?)high|price[ :,(_-]+(low|asc|high|desc)"
        r"|sort by price|>\s*price\s*</option",
        Sign.SORTING: rf"{_IN_CLASS}(sort[_-]?by|orderby|sorter|sort[_-]?order)|>\s*sort by"
        r"|>\s*sort:?\s*<|<select[^<>]*sort",
        Sign.FILTERS: rf"{_IN_CLASS}(facet|refinement|layered|filter-options|product-filter)"
        r"|>\s*(all |show |hide )?filters?( by| results| (and|&amp;|&) sort)?:?\s*<"
        r"|>\s*(refine|narrow)( by| your| results|\s*<)",
        Sign.PAGING: rf"rel=[\"']?next|{_IN_CLASS}(paginat|pager|paging)|[?;&]p(age)?=2\D|/page/2"
        r"|(load|show|view) more (products|items|results)|per page",
        Sign.RESULT_COUNT: r"[1-9]\d*\s*(</\w+>\s*)?(products|results|items|styles)\s*(found\s*)?<"
        r"|showing (all )?\d|\d\s*(-|–|to)\s*\d+ of \d",
    }
)

# Scripts and styles are shared by all of a site's pages, so they speak of everything.
_UNSEEN = re.compile(
    rb"<(?:!--(?:[^-]++|-(?!->))*+"
    rb"|(?i:script[\s>](?:[^<]++|<(?!/script))*+|style[\s>](?:[^<]++|<(?!/style))*+))"
)


def signs_in_bytes(body: bytes, settings: PageSettings) -> set[Sign] | None:
    """None where the prefilter finds that the page is not worth parsing."""
    if settings.prefilter and len(_WORDS.found_in(body)) < 2:
        return None
    signs = _MARKUP.found_in(_UNSEEN.sub(b"", body))
    if not may_reach_shopping(signs, settings) and len(_PRODUCT_DATA.found_in(body)) == 2:
        signs |= {Sign.PRICE, Sign.PRODUCT_MARKUP}  # A shell that scripts will fill.
    return None if settings.prefilter and not may_reach_shopping(signs, settings) else signs
