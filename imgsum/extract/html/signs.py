"""The signs for and against a listing in its address and its tree."""

import re
from collections.abc import Iterator
from statistics import median_high
from urllib.parse import urlsplit

from selectolax.lexbor import LexborNode

from imgsum.extract.html.cards import PRICED, PRODUCT_LIKE, PRODUCT_PATH, Card, Run
from imgsum.extract.html.outline import Outline, ancestors
from imgsum.extract.html.structured import Item
from imgsum.extract.html.text import squeeze
from imgsum.extract.html.wording import offer_words, offers_service
from imgsum.extract.html.zones import Zone
from imgsum.filters.listing_signs import Sign
from imgsum.filters.shop_words import path_segments
from imgsum.filters.urls import site_of


def _segment(name: str) -> str:
    return f"/(?:{'|'.join(path_segments(name))})"


# Shopify's and WooCommerce's paths are certain. The other patterns are only conventions.
_COLLECTION_PATH = re.compile(
    r"/collections/[^/]+(?:/(?!products)[^/]*)?/?$|/product-category/"
    rf"|{_segment('listing_path')}/"
)
_LISTING_PATH = re.compile(
    r"/(?:collections?|cat|c|browse|search|catalogsearch|shop|brands?|product-tag|market|[bs])"
    r"(?:/|$)|categor|/(?:all-|our-)?(?:products|catalog(?:ue)?|store|shop)(?:\.\w+|/page/\d+)?/?$"
    rf"|kategor|{_segment('category_path')}/|{_segment('shop_path')}(?:\.\w+|/page/\d+)?/?$"
)
_LISTING_QUERY = re.compile(r"(?:^|&)(?:q|s|k|query|search\w*|keywords?|cat\w*|cgid|c?path)=\w")
_CONTENT_QUERY = re.compile(r"product|collection|categor|(?:^|&)(?:id|page_id)=")
_HOME_PATH = re.compile(
    r"(?:/(?:[a-z]{2}|[a-z]{2,3}[_-][a-z]{2})){0,2}/?(?:(?:index|default)(?:\.\w+)?/?)?"
    r"|/home(?:page)?/?|.*/home(?:page)?\.(?:action|aspx?|do|jsp|php)|.*/home-show"
)
_ARTICLE_PATH = re.compile(
    r"/(?:blogs?|news|articles?|guides?|stories|posts?|20\d\d/\d\d)/"
    rf"|{_segment('article_path')}/"
)

_LISTING_BODY = re.compile(
    r"template-+(?:collection|search)\b|catalog-category-view|catalogsearch-result|tax-product_"
    r"|post-type-archive-product|page-(?:type-)?category"
)
_PRODUCT_BODY = re.compile(r"(?:^|\s)(?:template-+product|catalog-product-view|single-product)\s")
_HOME_BODY = re.compile(r"(?:^|\s)(?:template-+index|cms-index-index|page-index|home)\s")
_ARTICLE_BODY = re.compile(r"(?:^|\s)(?:template-+article|template-+blog|single-post)\s")

_ARTICLE_TYPES = frozenset({"Article", "BlogPosting", "NewsArticle", "Recipe"})
_LISTING_TYPES = frozenset({"CollectionPage", "SearchResultsPage", "OfferCatalog"})
_PRODUCT_HEADING = re.compile(r"product(?:[_-]+single|view)?[_-]*(?:title|name)|pdp", re.IGNORECASE)
_RANKING = re.compile(r"\b(?:\d+ (?:of the )?best|top \d+|best .{1,60} (?:of|for|in) 20\d\d)\b")
_BUY_CONTROL = (
    'form[action*="cart" i], input[name*="quantity" i], input[name*="qty" i], [id*="addtocart" i],'
    ' [value^="add to" i], [title^="add to cart" i], [alt^="add to" i]'
)

_MANY_CARDS = 5
_PROSE_CHARS = 700
_NEAR_HEADING_CHARS = 1000


def address_signs(url: str, title: str) -> set[Sign]:
    """The signs in the page's URL and title, which need no parsing."""
    path, query = _path_and_query(url)
    product_path = PRODUCT_PATH.search(path)
    listing_query = _LISTING_QUERY.search(query)
    names_content = listing_query or _CONTENT_QUERY.search(query)
    return _shown(
        {
            Sign.LISTING_URL: not product_path and (_LISTING_PATH.search(path) or listing_query),
            Sign.SAYS_LISTING: _COLLECTION_PATH.search(path),
            Sign.PRODUCT_URL: product_path,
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
    is_inner = "/" in path.strip("/") or _LISTING_PATH.search(path) or _CONTENT_QUERY.search(query)
    return _shown(
        {
            Sign.SAYS_LISTING: og_type == "product.group"
            or _LISTING_TYPES.intersection(types)
            or _LISTING_BODY.search(body),
            Sign.SAYS_PRODUCT: og_type in ("product", "og:product", "product.item")
            or types.count("Product") + types.count("ProductGroup") in (1, 2),
            Sign.PRODUCT_TEMPLATE: _PRODUCT_BODY.search(body),
            Sign.HOME_PAGE: _HOME_BODY.search(body) and not is_inner,
            Sign.ARTICLE: _ARTICLE_TYPES.intersection(types) or _ARTICLE_BODY.search(body),
        }
    )


def run_signs(run: Run, outline: Outline, heading: LexborNode | None, url: str) -> set[Sign]:
    """The signs in the cards' content and their place in the page."""
    cards = run.cards
    if not cards:
        return set()
    links = [card.link for card in cards[:9]]
    site = site_of(url)
    in_cards = sum(len(card.branch.images) for card in cards)
    in_content = sum(not image.zone & (Zone.CHROME | Zone.OUTSIDE_MAIN) for image in outline.images)
    return _shown(
        {
            Sign.PRICED_CARDS: run.usual_weight == PRICED,
            Sign.PRODUCT_CARDS: run.usual_weight >= PRODUCT_LIKE,
            Sign.MANY_CARDS: len(cards) >= _MANY_CARDS,
            Sign.MOST_IMAGES: 2 * in_cards > in_content,
            Sign.IN_CAROUSEL: run.zone & Zone.CAROUSEL,
            Sign.ASIDE: run.zone & (Zone.CHROME | Zone.SUGGESTIONS | Zone.SIDEBAR),
            Sign.UNLINKED_CARDS: 2 * len(set(links) - {""}) <= len(links)
            and not _most(["buy" in offer_words(card.text) for card in cards[:9]]),
            Sign.CATEGORY_CARDS: _most([_leads_to_category(card, url) for card in cards[:9]]),
            Sign.PROSE_CARDS: median_high(len(card.text) for card in cards) > _PROSE_CHARS,
            Sign.LINKS_ELSEWHERE: _most(
                [link.startswith("http") and site_of(link) != site for link in links]
            ),
            Sign.SERVICE_CARDS: _most([offers_service(card.text) for card in cards[:5]]),
            Sign.OWN_BUY_BOX: heading and _has_buy_box(heading, cards),
            Sign.SAYS_PRODUCT: heading and _names_product(heading, cards),
        }
    )


def holds_products_below(url: str, cards: list[Card]) -> bool:
    """/products/valves is no product's page if its cards lead to /products/valves/NAME."""
    own = _path_and_query(url)[0].rstrip("/") + "/"
    paths = [_path_and_query(card.link)[0].rstrip("/") for card in cards[:9]]
    return bool(PRODUCT_PATH.search(own)) and _most([path.startswith(own) for path in paths])


def item_signs(items: list[Item]) -> set[Sign]:
    """The signs of a list of products that only the page's JSON holds."""
    return _shown(
        {
            Sign.PRODUCT_CARDS: True,
            Sign.PRICED_CARDS: _most([bool(item.price) for item in items]),
            Sign.MANY_CARDS: len(items) >= _MANY_CARDS,
        }
    )


def _leads_to_category(card: Card, page_url: str) -> bool:
    path = "/" + _path_and_query(card.link)[0].lstrip("/")  # The link may be relative.
    if _COLLECTION_PATH.search(path):
        return True
    if card.weight >= PRODUCT_LIKE:
        return False
    own_path = _path_and_query(page_url)[0].removesuffix(".html").rstrip("/")
    return bool(_LISTING_PATH.search(path) or (own_path and path.startswith(own_path)))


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
        "buy" in words or any(part.css_first(_BUY_CONTROL) for part in parts)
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
    try:
        parts = urlsplit(url[:2000].lower())
    except ValueError:
        return "", ""
    return parts.path, parts.query


def _most(answers: list[bool]) -> bool:
    return 2 * sum(answers) > len(answers)


def _shown(signs: dict[Sign, object]) -> set[Sign]:
    return {sign for sign, shown in signs.items() if shown}
