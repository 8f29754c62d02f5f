"""The signs for and against a listing in its address and its tree."""

import re
from collections.abc import Iterator
from statistics import median_high

from selectolax.lexbor import LexborNode

from imgsum.extract.html.cards import (
    PRICED,
    PRODUCT_LIKE,
    PRODUCT_PATH,
    Card,
    Run,
    has_product_class,
)
from imgsum.extract.html.outline import Outline, ancestors
from imgsum.extract.html.structured import Item
from imgsum.extract.html.text import squeeze
from imgsum.extract.html.wording import offer_words, offers_service
from imgsum.extract.html.zones import Zone
from imgsum.filters.listing_signs import Sign
from imgsum.filters.shop_words import path_segments, shop_words
from imgsum.filters.urls import site_of


def _segment(name: str) -> str:
    return f"/(?:{'|'.join(path_segments(name))})"


# Several times as fast as `urlsplit`, which would run on every page of a crawl.
_URL_PARTS = re.compile(
    r"(?:[a-z][a-z\d+.-]*+:)?(?://[^/?#]*+)?(?P<path>[^?#]*+)\??(?P<query>[^#]*+)"
)
# Shopify's and WooCommerce's paths are certain. The other patterns are only conventions.
_COLLECTION_PATH = re.compile(
    r"/collections/[^/]+(?:/(?!products)[^/]*)?/?$|/product-category/"
    rf"|{_segment('listing_path')}/"
)
_CATEGORY_PATH = re.compile(
    r"/(?:collections?|cat|c|browse|search|catalogsearch|brands?|product-tag|market|[bs])(?:/|$)"
    rf"|[ck]ategor|{_segment('category_path')}/"
)
_SHOP_WORDS = ("shop", "store", "products", "goods", "catalog", "catalogue")
_SHOP_PATH = re.compile(
    rf"(?:/(?:(?:all|our)-)?(?:{'|'.join(_SHOP_WORDS)})|{_segment('shop_path')})(?:[/.]|$)"
)
_ABOUT_THE_SHOP = re.compile(r"[/_-](?:about|team|staff|locations?|locator|branches|contact)\b")
_SHOP_WORDS_IN_TITLE = frozenset({*_SHOP_WORDS, *shop_words("shop_path")})
_WORD = re.compile(r"\w++")
_LISTING_QUERY = re.compile(r"(?:^|&)(?:q|s|k|query|search\w*|keywords?|cat\w*|cgid|c?path)=\w")
_CONTENT_QUERY = re.compile(
    r"product|collection|categor|(?:^|&)(?:(?:id|page_id)=|(?:c|cat|group|item|menu|section|type)_?id=\d)"
)
_HOME_PATH = re.compile(
    r"(?:/(?:[a-z]{2}|[a-z]{2,3}[_-][a-z]{2})){0,2}/?(?:(?:index|default)(?:\.\w+)?/?)?"
    r"|/home(?:page)?/?|.*/home(?:page)?\.(?:action|aspx?|do|jsp|php)|.*/home-show"
)
_ARTICLE_PATH = re.compile(
    r"/(?:blogs?|news|articles?|guides?|stories|posts?|20\d\d/\d\d)/"
    rf"|{_segment('article_path')}/"
)

_PRODUCT_ID = re.compile(
    r"[_-]p[_-]\d|/p/?\?|product_?(?:info|detail)|[?&](?:\w{0,3}prod(?:uct)?s?_?(?:id)?|id_product|pid|sku)=\w"
)
_INFO_PATH = re.compile(r"/(?:pages?|policies|collections/?$)(?:/|$)")

_LISTING_BODY = re.compile(
    r"template-+(?:collection|search)\b|catalog-category-view|catalogsearch-result|tax-product_"
    r"|post-type-archive-product|page-(?:type-)?category"
)
_HOME_BODY = re.compile(r"(?:^|\s)(?:template-+index|cms-index-index|page-index|home)\s")
_ARTICLE_BODY = re.compile(r"(?:^|\s)(?:template-+article|template-+blog|single-post)\s")

_ARTICLE_TYPES = frozenset({"Article", "BlogPosting", "NewsArticle", "Recipe"})
_LISTING_TYPES = frozenset({"CollectionPage", "SearchResultsPage", "OfferCatalog"})
_PRODUCT_HEADING = re.compile(r"product(?:[_-]+single|view)?[_-]*(?:title|name)|pdp", re.IGNORECASE)
_RANKING = re.compile(r"\b(?:\d+ (?:of the )?best|top \d+|best .{1,60} (?:of|for|in) 20\d\d)\b")
_COUNT_AT_END = re.compile(r"\( ?\d{1,4} ?\)$")
BUY_CONTROL = (
    'form[action*="cart" i], input[name*="quantity" i], input[name*="qty" i], [id*="addtocart" i],'
    ' [value^="add to" i], [title^="add to cart" i], [alt^="add to" i]'
)

SAMPLED_CARDS = 9
_MANY_CARDS = 5
_PROSE_CHARS = 700
_NEAR_HEADING_CHARS = 1000
_INTRODUCTION_CHARS = 500
_ASIDE = Zone.CHROME | Zone.SUGGESTIONS | Zone.SIDEBAR
_NO_GALLERY = _ASIDE | Zone.BANNER | Zone.ORNAMENT | Zone.OUTSIDE_MAIN


def address_signs(url: str, title: str) -> set[Sign]:
    """The signs in the page's URL and title, which need no parsing."""
    path, query = _path_and_query(url)
    product_path = PRODUCT_PATH.search(path)
    listing_query = _LISTING_QUERY.search(query)
    names_content = listing_query or _CONTENT_QUERY.search(query)
    shop_path = _SHOP_PATH.search(path)
    return shown(
        {
            Sign.LISTING_URL: not product_path
            and (shop_path or _CATEGORY_PATH.search(path) or listing_query),
            Sign.SHOP_WORD: shop_path or _SHOP_WORDS_IN_TITLE & set(_WORD.findall(title.lower())),
            Sign.SAYS_LISTING: _COLLECTION_PATH.search(path),
            Sign.PRODUCT_URL: product_path,
            Sign.PRODUCT_ID: _PRODUCT_ID.search(f"{path}?{query}"),
            Sign.INFO_URL: not product_path
            and any(p.search(path) for p in (_INFO_PATH, _ABOUT_THE_SHOP, _ARTICLE_PATH)),
            Sign.HOME_PAGE: _HOME_PATH.fullmatch(path) and not names_content,
            Sign.ARTICLE: _ARTICLE_PATH.search(path),
            Sign.RANKING_TITLE: _RANKING.search(title.lower()),
        }
    )


def declared_signs(url: str, og_type: str, types: list[str], body: str) -> set[Sign]:
    """The signs in what the page declares. `types` are from JSON-LD; `body` is the body's
    classes."""
    path, query = _path_and_query(url)
    body = f"{body[:2000]} "
    # Hand-made sites give every page the front page's class.
    is_listing = _SHOP_PATH.search(path) or _CATEGORY_PATH.search(path)
    is_front = not query and _HOME_PATH.fullmatch(path)
    is_inner = "/" in path.strip("/") or is_listing or _CONTENT_QUERY.search(query)
    return shown(
        {
            Sign.SAYS_LISTING: og_type == "product.group"
            or _LISTING_TYPES.intersection(types)
            or _LISTING_BODY.search(body),
            Sign.SAYS_PRODUCT: og_type in ("product", "og:product", "product.item")
            or types.count("Product") + types.count("ProductGroup") in (1, 2),
            Sign.HOME_PAGE: _HOME_BODY.search(body) and not is_inner,
            # Plug-ins for search engines declare a front page an article too.
            Sign.ARTICLE: (_ARTICLE_TYPES.intersection(types) and not is_front)
            or _ARTICLE_BODY.search(body),
        }
    )


def run_signs(run: Run, outline: Outline, heading: LexborNode | None, url: str) -> set[Sign]:
    """The signs in the cards' content and their place in the page."""
    cards = run.cards
    if not cards:
        return set()
    links = [card.link for card in cards[:SAMPLED_CARDS]]
    site = site_of(url)
    in_cards = sum(len(card.branch.images) for card in cards)
    in_content = sum(not image.zone & (Zone.CHROME | Zone.OUTSIDE_MAIN) for image in outline.images)
    are_categories = _most([_leads_to_category(card, url) for card in cards[:SAMPLED_CARDS]])
    is_grid = len(cards) >= _MANY_CARDS and not are_categories
    opens_page = is_grid and _opens_page(run, outline)
    is_content = opens_page or (is_grid and 2 * in_cards > in_content)
    are_products = run.usual_weight >= PRODUCT_LIKE or (
        is_content and _most([_is_in_catalogue(card, url) for card in cards[:SAMPLED_CARDS]])
    )
    return shown(
        {
            Sign.PRICED_CARDS: run.usual_weight == PRICED,
            Sign.PRODUCT_CARDS: are_products,
            Sign.OPENING_GRID: are_products and opens_page,
            Sign.MANY_CARDS: len(cards) >= _MANY_CARDS,
            Sign.MOST_IMAGES: 2 * in_cards > in_content,
            Sign.IN_CAROUSEL: run.zone & Zone.CAROUSEL,
            Sign.ASIDE: run.zone & _ASIDE,
            Sign.UNLINKED_CARDS: 2 * len(set(links) - {""}) <= len(links)
            and not _most(["buy" in offer_words(card.text) for card in cards[:SAMPLED_CARDS]]),
            Sign.CATEGORY_CARDS: are_categories,
            Sign.PROSE_CARDS: median_high(len(card.text) for card in cards) > _PROSE_CHARS,
            Sign.LINKS_ELSEWHERE: _most([bool(link) and site_of(link) != site for link in links]),
            Sign.SERVICE_CARDS: _most([offers_service(card.text) for card in cards[:5]]),
            Sign.OWN_BUY_BOX: heading and _has_buy_box(heading, cards),
            Sign.SAYS_PRODUCT: heading and _names_product(heading, cards),
        }
    )


def holds_products_below(url: str, cards: list[Card]) -> bool:
    """/products/valves is no product's page if its cards lead to /products/valves/NAME."""
    own = _path_and_query(url)[0].rstrip("/") + "/"
    paths = [_path_and_query(card.link)[0].rstrip("/") for card in cards[:SAMPLED_CARDS]]
    return bool(PRODUCT_PATH.search(own)) and _most([path.startswith(own) for path in paths])


def item_signs(items: list[Item]) -> set[Sign]:
    """The signs of a list of products that only the page's JSON holds."""
    return shown(
        {
            Sign.PRODUCT_CARDS: True,
            Sign.PRICED_CARDS: _most([bool(item.price) for item in items]),
            Sign.MANY_CARDS: len(items) >= _MANY_CARDS,
        }
    )


def _leads_to_category(card: Card, page_url: str) -> bool:
    (path, query), own_path = _path_and_query(card.link), _path_and_query(page_url)[0]
    if path == own_path:  # The link is only a query, such as ?add-to-cart=12 or ?cat=3.
        is_listing = _LISTING_QUERY.search(query) and "&" not in query
        return card.weight < PRODUCT_LIKE and bool(is_listing)
    if _COLLECTION_PATH.search(path):
        return True
    if card.weight >= PRODUCT_LIKE:
        return False
    if _COUNT_AT_END.search(card.text[-9:]) or _CATEGORY_PATH.search(path):
        return True
    own_path = own_path.removesuffix(".html").rstrip("/")
    return bool(own_path and path.startswith(own_path + "/") and not PRODUCT_PATH.search(path))


def _is_in_catalogue(card: Card, page_url: str) -> bool:
    """Whether a card with no price and no way to buy is still a product, by its classes, its link
    or the page that shows it."""
    paths = _path_and_query(card.link)[0], _path_and_query(page_url)[0]
    # A shop's staff and branches are under /shop/ or /store/ too.
    if _ABOUT_THE_SHOP.search(paths[1]):
        return False
    return has_product_class(card.branch) or any(
        PRODUCT_PATH.search(path) or _SHOP_PATH.search(path) for path in paths
    )


def _opens_page(run: Run, outline: Outline) -> bool:
    """Whether the cards come first. A product's page or an article has its own photos and text
    above any grid, while a listing has at most a banner and an introduction."""
    if run.zone & (_ASIDE | Zone.CAROUSEL):
        return False
    first = run.cards[0].branch
    above = outline.images[: outline.images.index(first.images[0])]
    if sum(not image.zone & _NO_GALLERY for image in above) > 1:
        return False
    chars = 0
    for part in _above(first.node):
        chars += sum(len(squeeze(paragraph.text())) for paragraph in part.css("p")[:20])
        if chars > _INTRODUCTION_CHARS:
            return False
    return True


def _above(node: LexborNode) -> Iterator[LexborNode]:
    """The parts of the content that come before a node, nearest first."""
    while node.parent is not None and node.tag not in ("main", "body"):
        if (previous := node.prev) is None:
            node = node.parent
            continue
        node = previous
        if node.is_element_node and node.tag not in ("header", "nav", "aside"):
            yield node


def _is_in(node: LexborNode, cards: list[Card]) -> bool:
    return not ancestors(node).isdisjoint(card.branch.node.mem_id for card in cards)


def _names_product(heading: LexborNode, cards: list[Card]) -> bool:
    names = f"{heading.id} {heading.attrs.get('class')}"[:500]
    return bool(_PRODUCT_HEADING.search(names)) and not _is_in(heading, cards)


def _has_buy_box(heading: LexborNode, cards: list[Card]) -> bool:
    """Whether a price and a way to buy follow the heading, before the cards begin."""
    parts = [] if _is_in(heading, cards) else list(_between(heading, cards[0]))
    text = squeeze(" ".join(part.text(separator=" ") for part in parts))
    words = offer_words(text)
    return "price" in offer_words(text[:_NEAR_HEADING_CHARS]) and (
        "buy" in words or any(part.css_first(BUY_CONTROL) for part in parts)
    )


def _between(heading: LexborNode, card: Card) -> Iterator[LexborNode]:
    """The elements after the heading, up to the part of the page that holds the card."""
    holds_card = ancestors(card.branch.node)
    node: LexborNode | None = heading
    while node is not None and node.mem_id not in holds_card and node.tag != "body":
        if (following := node.next) is None:
            node = node.parent
            continue
        node = following
        if node.is_element_node and node.mem_id not in holds_card:
            yield node


def _path_and_query(url: str) -> tuple[str, str]:
    parts = _URL_PARTS.match(url[:2000].lower())
    return (parts["path"], parts["query"]) if parts else ("", "")


def _most(answers: list[bool]) -> bool:
    return 2 * sum(answers) > len(answers)


def shown(signs: dict[Sign, object]) -> set[Sign]:
    return {sign for sign, is_shown in signs.items() if is_shown}
