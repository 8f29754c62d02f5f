"""Whether a page is an English shop's listing of several products."""

from collections.abc import Mapping, Set
from dataclasses import replace
from enum import StrEnum, auto

from imgsum.schemas.drops import Drop
from imgsum.schemas.pages import Page
from imgsum.schemas.settings.pages import PageSettings


class Sign(StrEnum):
    """Something that a page shows. Each is a key of `scores` in pages/."""

    CART = auto()
    BUY_BUTTON = auto()
    PRODUCT_MARKUP = auto()
    PRODUCT_DATA = auto()
    PRODUCT_LINKS = auto()
    SHOP_PLATFORM = auto()
    PRICE = auto()
    SHOP_ADDRESS = auto()

    PRODUCT_CARDS = auto()
    PRICED_CARDS = auto()
    MANY_CARDS = auto()
    MOST_IMAGES = auto()
    SORTING = auto()
    PRICE_SORTING = auto()
    FILTERS = auto()
    PAGING = auto()
    RESULT_COUNT = auto()
    LISTING_URL = auto()
    SAYS_LISTING = auto()

    IN_CAROUSEL = auto()
    ASIDE = auto()
    UNLINKED_CARDS = auto()
    CATEGORY_CARDS = auto()
    PRODUCT_URL = auto()
    SAYS_PRODUCT = auto()
    PRODUCT_TEMPLATE = auto()
    OWN_BUY_BOX = auto()
    HOME_PAGE = auto()
    ARTICLE = auto()
    RANKING_TITLE = auto()
    PROSE_CARDS = auto()
    LINKS_ELSEWHERE = auto()
    SERVICE_CARDS = auto()


SHOPPING_POINTS = {
    Sign.CART: 1.0,
    Sign.BUY_BUTTON: 0.5,
    Sign.PRICE: 0.5,
    Sign.PRODUCT_MARKUP: 0.5,
    Sign.PRICE_SORTING: 0.5,
    Sign.FILTERS: 0.5,
    Sign.PRODUCT_DATA: 0.5,
    Sign.PRODUCT_LINKS: 0.5,
    Sign.SHOP_PLATFORM: 0.5,
    # Only these two signs for a shop need the tree, which lets the prefilter be exact.
    Sign.PRODUCT_CARDS: 1.0,
    Sign.SHOP_ADDRESS: 0.5,
    Sign.PROSE_CARDS: -0.5,
    Sign.LINKS_ELSEWHERE: -0.5,
    Sign.RANKING_TITLE: -1.0,
    Sign.ARTICLE: -1.0,
    Sign.SERVICE_CARDS: -2.0,
}

LISTING_POINTS = {
    # A run of products,
    Sign.PRODUCT_CARDS: 1.5,
    Sign.PRICED_CARDS: 1.0,
    Sign.MANY_CARDS: 1.0,
    Sign.UNLINKED_CARDS: -1.5,
    Sign.CATEGORY_CARDS: -3.0,
    # which is the page's main content,
    Sign.MOST_IMAGES: 1.0,
    Sign.IN_CAROUSEL: -2.5,
    Sign.ASIDE: -3.0,
    # with the controls and the address of a listing,
    Sign.SORTING: 1.0,
    Sign.PRICE_SORTING: 1.0,
    Sign.FILTERS: 0.5,
    Sign.PAGING: 0.5,
    Sign.RESULT_COUNT: 0.5,
    Sign.LISTING_URL: 0.5,
    Sign.SAYS_LISTING: 1.5,
    # on a page that is not about one product,
    Sign.PRODUCT_URL: -1.5,
    Sign.SAYS_PRODUCT: -2.0,
    Sign.PRODUCT_TEMPLATE: -5.0,
    Sign.OWN_BUY_BOX: -3.0,
    # nor a shop's front,
    Sign.HOME_PAGE: -4.0,
    # nor an article.
    Sign.ARTICLE: -2.0,
    Sign.RANKING_TITLE: -1.0,
    Sign.PROSE_CARDS: -1.0,
    Sign.LINKS_ELSEWHERE: -2.0,
}


def points(signs: Set[Sign], table: Mapping[Sign, float]) -> float:
    return sum((value for sign, value in table.items() if sign in signs), 0.0)


def _with_shop_address(signs: Set[Sign]) -> Set[Sign]:
    """Blogs have a listing's addresses too, so one speaks for a shop only beside product cards."""
    has_address = not signs.isdisjoint({Sign.LISTING_URL, Sign.PRODUCT_URL})
    return {*signs, Sign.SHOP_ADDRESS} if has_address and Sign.PRODUCT_CARDS in signs else signs


def may_reach_shopping(signs: Set[Sign], settings: PageSettings) -> bool:
    """Whether the page would count as shopping if it turned out to have product cards."""
    with_cards = _with_shop_address({Sign.PRODUCT_CARDS, *signs})
    return points(with_cards, SHOPPING_POINTS) >= settings.min_shopping


def is_surely_no_listing(signs: Set[Sign], settings: PageSettings) -> bool:
    """Whether the page is a shop's front or a product's own, whatever cards it may show."""
    cards = {Sign.PRODUCT_CARDS, Sign.PRICED_CARDS, Sign.MANY_CARDS, Sign.MOST_IMAGES}
    return (
        not signs.isdisjoint({Sign.SAYS_PRODUCT, Sign.PRODUCT_TEMPLATE, Sign.HOME_PAGE})
        and points(signs, SHOPPING_POINTS) > settings.min_shopping
        and points({*cards, *signs}, LISTING_POINTS) < settings.min_listing
    )


def scores_of(signs: Set[Sign], **measured: float) -> dict[str, float]:
    """The points, what else was measured, and 1 for each sign that the page shows."""
    signs = _with_shop_address(signs)
    totals = {"shopping": points(signs, SHOPPING_POINTS), "listing": points(signs, LISTING_POINTS)}
    return totals | measured | {sign.value: 1.0 for sign in Sign if sign in signs}


def verdict(page: Page, settings: PageSettings) -> Page:
    """The page with its three answers, by its scores. What follows a no is not asked."""
    scores = page.scores
    if scores["shopping"] < settings.min_shopping:
        detail = f"{scores['shopping']:g} points of {settings.min_shopping:g}"
        return replace(page, shopping=False, drop_reason=Drop.NOT_SHOPPING, drop_detail=detail)
    page = replace(page, shopping=True, english=scores["english"] >= settings.min_english)
    if not page.english:
        detail = f"{scores['english']:.0%} English"
        return replace(page, drop_reason=Drop.NOT_ENGLISH, drop_detail=detail)
    if scores["cards"] >= settings.min_cards and scores["listing"] >= settings.min_listing:
        return replace(page, multi_product=True)
    detail = f"{scores['cards']:g} cards, {scores['listing']:g} points of {settings.min_listing:g}"
    against = [sign for sign, value in LISTING_POINTS.items() if value < 0 and sign in scores]
    return replace(
        page,
        multi_product=False,
        drop_reason=Drop.NOT_MULTI_PRODUCT,
        drop_detail="; ".join([detail, *against]),
    )
