"""Whether a page is a shop's listing of several products, in a wanted language."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from enum import StrEnum, auto

from imgsum.schemas.drops import Drop
from imgsum.schemas.languages import ALL, ENGLISH, is_english_only, name_of
from imgsum.schemas.pages import Page
from imgsum.schemas.settings.pages import PageSettings


class Sign(StrEnum):
    """Evidence about what kind of page this is. Each sign is a key of `scores` in pages/."""

    CART = auto()  # a link to a cart, or its icon
    BUY_BUTTON = auto()  # "Add to cart", "Order now" and the like
    PRODUCT_MARKUP = auto()  # product classes, microdata or JSON
    PRODUCT_DATA = auto()  # a product in JSON-LD or Open Graph
    PRODUCT_LINKS = auto()  # an image or heading that links to /products/NAME or the like
    SHOP_PLATFORM = auto()  # the files or classes of Shopify, WooCommerce and others
    PRICE = auto()  # a price anywhere
    SHOP_WORD = auto()  # "shop", "products" or "catalogue" in the path or the title
    SHOP_ADDRESS = auto()  # products at a listing's or a product's URL
    CATALOGUE = auto()  # a shop word, and a grid of products that opens the page
    SHOP_FRONT = auto()  # a home page with a cart and products
    CHECKOUT = auto()  # a cart, a price and a product's buy button, outside a blog's paths

    PRODUCT_CARDS = auto()  # most cards are products
    PRICED_CARDS = auto()  # most cards have a price
    MANY_CARDS = auto()  # five cards or more
    MOST_IMAGES = auto()  # the cards hold most of the content's images
    OPENING_GRID = auto()  # many product cards, with no gallery or long text above them
    SORTING = auto()  # a sort control
    PRICE_SORTING = auto()  # sorting by price
    FILTERS = auto()  # filter controls
    PAGING = auto()  # links to further pages
    RESULT_COUNT = auto()  # "24 products" and the like
    LISTING_URL = auto()  # /category/, /search, ?q= and the like
    SAYS_LISTING = auto()  # stated by Open Graph, JSON-LD, or a platform's body class or path

    IN_CAROUSEL = auto()  # the cards are in a carousel
    ASIDE = auto()  # the cards are in a menu, a sidebar or suggestions
    UNLINKED_CARDS = auto()  # the cards have no links of their own, and no buy buttons
    CATEGORY_CARDS = auto()  # the cards lead to categories
    PRODUCT_URL = auto()  # /products/NAME and the like
    SAYS_PRODUCT = auto()  # stated by Open Graph, JSON-LD or the heading's class
    PRODUCT_TEMPLATE = auto()  # a platform's body class for a product page
    OWN_BUY_BOX = auto()  # a price and a way to buy follow the heading
    HOME_PAGE = auto()  # by the path or the body class
    ARTICLE = auto()  # by JSON-LD, the path or the body class
    RANKING_TITLE = auto()  # "10 best" and the like
    PROSE_CARDS = auto()  # the cards are long texts
    LINKS_ELSEWHERE = auto()  # the cards lead to other sites
    SERVICE_CARDS = auto()  # the cards offer homes, stays or courses

    PRODUCT_ID = auto()  # ?product_id=12, NAME_p_12 and the like
    INFO_URL = auto()  # /pages/, /about, /blog/ and the like
    OWN_PRICE = auto()  # a price follows the heading
    OWN_BUY_BUTTON = auto()  # a way to buy follows the heading
    TITLED_HEADING = auto()  # the title or the declared name repeats the heading
    GALLERY = auto()  # the main photo is in an element that is named like a gallery
    STATED_PHOTO = auto()  # the page shows the photo that its structured data names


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
    Sign.PRODUCT_TEMPLATE: 1.0,
    Sign.SHOP_FRONT: 0.5,
    Sign.CHECKOUT: 0.5,
    # Only these positive signs need the parsed page. The prefilter assumes them.
    Sign.PRODUCT_CARDS: 1.0,
    Sign.SHOP_ADDRESS: 0.5,
    Sign.CATALOGUE: 0.5,
    Sign.PROSE_CARDS: -0.5,
    Sign.LINKS_ELSEWHERE: -0.5,
    Sign.RANKING_TITLE: -1.0,
    Sign.ARTICLE: -1.0,
    Sign.SERVICE_CARDS: -2.0,
}

LISTING_POINTS = {
    # A listing has a run of products,
    Sign.PRODUCT_CARDS: 1.5,
    Sign.PRICED_CARDS: 1.0,
    Sign.MANY_CARDS: 1.0,
    Sign.UNLINKED_CARDS: -1.5,
    Sign.CATEGORY_CARDS: -3.0,
    # which is the page's main content,
    Sign.MOST_IMAGES: 1.0,
    Sign.OPENING_GRID: 2.0,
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

_PRODUCTS = frozenset({Sign.PRODUCT_CARDS, Sign.PRODUCT_DATA, Sign.PRODUCT_TEMPLATE})
_SELLING = frozenset({Sign.CART, Sign.PRICE, Sign.BUY_BUTTON, Sign.PRODUCT_MARKUP})
_ADDRESSES = frozenset({Sign.LISTING_URL, Sign.PRODUCT_URL})


def points(signs: Set[Sign], table: Mapping[Sign, float]) -> float:
    return sum((value for sign, value in table.items() if sign in signs), 0.0)


def _with_joint_signs(signs: Set[Sign]) -> Set[Sign]:
    """A shop-like URL or title counts only beside products, since blogs have them too."""
    joint = set()
    if signs & _PRODUCTS and signs & _ADDRESSES:
        joint.add(Sign.SHOP_ADDRESS)
    if Sign.OPENING_GRID in signs and Sign.SHOP_WORD in signs:
        joint.add(Sign.CATALOGUE)
    if signs >= {Sign.HOME_PAGE, Sign.CART} and signs & {Sign.PRODUCT_MARKUP, Sign.PRODUCT_LINKS}:
        joint.add(Sign.SHOP_FRONT)
    # Some site builders call every page an article.
    if signs >= _SELLING and Sign.INFO_URL not in signs:
        joint.add(Sign.CHECKOUT)
    return {*signs, *joint}


def without_overruled(signs: set[Sign]) -> set[Sign]:
    """Leaves out the signs of a grid that the page's other signs explain."""
    overruled = {
        # A shop's front and a table of plans may open with a grid too.
        Sign.OPENING_GRID: Sign.HOME_PAGE in signs
        or (Sign.UNLINKED_CARDS in signs and Sign.LISTING_URL not in signs),
        # A collection may show an offer above its grid.
        Sign.OWN_BUY_BOX: Sign.SAYS_LISTING in signs
        and signs.isdisjoint({Sign.SAYS_PRODUCT, Sign.ASIDE}),
        # A shop may be served under a second name.
        Sign.LINKS_ELSEWHERE: signs >= {Sign.CART, Sign.PRICED_CARDS, Sign.LISTING_URL},
    }
    return {sign for sign in signs if not overruled.get(sign)}


def may_reach_shopping(signs: Set[Sign], settings: PageSettings) -> bool:
    """Whether the page would count as shopping if it turned out to have product cards."""
    with_cards = _with_joint_signs({Sign.PRODUCT_CARDS, Sign.OPENING_GRID, *signs})
    return points(with_cards, SHOPPING_POINTS) >= settings.min_shopping


def rests_on_cards(signs: Set[Sign], settings: PageSettings) -> bool:
    """Whether only product cards could make the page a shop's, and its address says nothing."""
    # The body's class may still show that it is a home page.
    without_cards = points(_with_joint_signs({Sign.HOME_PAGE, *signs}), SHOPPING_POINTS)
    return without_cards < settings.min_shopping and signs.isdisjoint({Sign.SHOP_WORD, *_ADDRESSES})


def is_surely_no_listing(signs: Set[Sign], settings: PageSettings) -> bool:
    """Whether the page is a shop's home page or a product page, whatever cards it may show."""
    cards = {Sign.PRODUCT_CARDS, Sign.PRICED_CARDS, Sign.MANY_CARDS, Sign.MOST_IMAGES}
    if Sign.HOME_PAGE not in signs:
        cards.add(Sign.OPENING_GRID)
    return (
        not signs.isdisjoint({Sign.SAYS_PRODUCT, Sign.PRODUCT_TEMPLATE, Sign.HOME_PAGE})
        and points(signs, SHOPPING_POINTS) > settings.min_shopping
        and points({*cards, *signs}, LISTING_POINTS) < settings.min_listing
    )


def scores_of(signs: Set[Sign], **measured: float) -> dict[str, float]:
    """The points, what else was measured, and 1 for each sign that the page shows."""
    signs = _with_joint_signs(signs)
    totals = {"shopping": points(signs, SHOPPING_POINTS), "listing": points(signs, LISTING_POINTS)}
    return totals | measured | {sign.value: 1.0 for sign in Sign if sign in signs}


def _is_wanted(page: Page, languages: Sequence[str]) -> bool:
    if ALL in languages:
        return page.language is not None
    return page.language in languages and (page.language != ENGLISH or bool(page.english))


def verdict(page: Page, settings: PageSettings, languages: Sequence[str]) -> Page:
    """Sets `shopping`, `english` and `multi_product` from the page's scores, in that order. Each
    stays None if the page failed an earlier check."""
    scores = page.scores
    if scores["shopping"] < settings.min_shopping:
        detail = f"{scores['shopping']:g} points of {settings.min_shopping:g}"
        return replace(page, shopping=False, drop_reason=Drop.NOT_SHOPPING, drop_detail=detail)
    page = replace(page, shopping=True, english=scores["english"] >= settings.min_english)
    if not _is_wanted(page, languages):
        detail = f"{scores['english']:.0%} English"
        if page.language not in (None, ENGLISH):
            detail = f"{name_of(page.language or '')}, {detail}"
        reason = Drop.NOT_ENGLISH if is_english_only(languages) else Drop.OTHER_LANGUAGE
        return replace(page, drop_reason=reason, drop_detail=detail)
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
