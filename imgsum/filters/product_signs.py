"""Whether a shop's page that is no listing is about one product."""

from collections.abc import Iterable, Set

from imgsum.filters.listing_signs import Sign, points

# These signs are known only once the product has been looked for.
_OWN_POINTS = {
    Sign.OWN_PRICE: 1.5,
    Sign.OWN_BUY_BUTTON: 1.0,
    Sign.GALLERY: 1.0,
    Sign.STATED_PHOTO: 0.5,
    Sign.TITLED_HEADING: 0.5,
}
PRODUCT_POINTS = _OWN_POINTS | {
    Sign.PRODUCT_TEMPLATE: 6.0,
    Sign.SAYS_PRODUCT: 2.5,
    Sign.PRODUCT_URL: 2.5,
    Sign.PRODUCT_ID: 2.0,
    Sign.SHOP_WORD: 0.5,
    Sign.BUY_BUTTON: 0.5,
    Sign.CATEGORY_CARDS: -0.5,
    Sign.OPENING_GRID: -1.0,
    Sign.ARTICLE: -1.5,
    Sign.SAYS_LISTING: -2.0,
    Sign.INFO_URL: -2.0,
    Sign.RANKING_TITLE: -2.0,
    Sign.HOME_PAGE: -10.0,
}
MIN_PRODUCT = 3.0


def is_product_page(signs: Set[Sign]) -> bool:
    return points(signs, PRODUCT_POINTS) >= MIN_PRODUCT


def may_be_product_page(signs: Set[Sign], unknown: Iterable[Sign] = _OWN_POINTS) -> bool:
    """Whether it is one if it turns out to have the `unknown` signs too."""
    return is_product_page({*signs, *unknown})


def product_scores(signs: Set[Sign]) -> dict[str, float]:
    """The points, and 1 for each sign that only the search for a product finds."""
    found = {sign.value: 1.0 for sign in _OWN_POINTS if sign in signs}
    return {"product": points(signs, PRODUCT_POINTS)} | found
