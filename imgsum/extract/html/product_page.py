"""Reads the one product that a product's page is about."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

from selectolax.lexbor import LexborHTMLParser, LexborNode

from imgsum.extract.html.cards import PRICED
from imgsum.extract.html.currencies import Price
from imgsum.extract.html.declared import Declared, declared_product
from imgsum.extract.html.gallery import Gallery
from imgsum.extract.html.json_prices import in_major_units
from imgsum.extract.html.listing import Listing
from imgsum.extract.html.outline import Outline
from imgsum.extract.html.own_photos import OwnPhotos
from imgsum.extract.html.page_currency import PageCurrency
from imgsum.extract.html.photo_urls import Base, best_first
from imgsum.extract.html.photos import Photos
from imgsum.extract.html.prices import prices_of
from imgsum.extract.html.product_heading import (
    Heading,
    Part,
    one_line,
    product_heading,
    shown_text,
    words_of,
)
from imgsum.extract.html.signs import BUY_CONTROL, shown
from imgsum.extract.html.structured import Scripts
from imgsum.extract.html.text import plain_text
from imgsum.extract.html.wording import offer_words
from imgsum.extract.html.zones import Zone
from imgsum.filters.listing_signs import Sign
from imgsum.filters.product_signs import is_product_page, may_be_product_page, product_scores
from imgsum.filters.shop_words import shop_words
from imgsum.schemas.pages import Page
from imgsum.schemas.text import Evidence

MAX_DESCRIPTION_CHARS = 2000
_FEWEST_DESCRIPTION_CHARS = 20
_MAX_LABEL_CHARS = 120
_MOST_PARTS = 12

_DESCRIPTIONS = (
    "[itemprop=description], [data-hook=description], #tab-description,"
    " [class*=roduct][class*=escription], [id*=roduct][id*=escription]",
    "#description, .description, [class*=roduct][class*=excerpt]",
)
# Some themes call the whole column beside the gallery a description, or a related product's text.
_IN_NO_DESCRIPTION = "h1, form, select, :is(h2, h3, h4, h5) > a[href*='/']"
_PRICE = "[class*=price i], [id*=price i], [data-hook*=price]"
_NO_CATEGORIES = (
    *("", "home", "shop", "store", "all", "products", "all products", "collections", "catalog"),
    *("uncategorized", "uncategorised", "back", "previous", "next", "facebook", "twitter"),
    *shop_words("shop_path"),
)


@dataclass(frozen=True, slots=True)
class Parsed:
    """What has been read of a shop's page so far."""

    tree: LexborHTMLParser
    meta: list[tuple[str, str]]
    scripts: Scripts
    base: Base
    outline: Outline
    photos: Photos
    money: PageCurrency
    evidence: Evidence


def with_product(page: Page, parsed: Parsed, listing: Listing) -> Page:
    """Fills the product's columns, if this page that is no listing is about one product."""
    if parsed.tree.body is None or not may_be_product_page(listing.signs):
        return page
    declared = declared_product(parsed.tree, parsed.scripts, parsed.meta)
    heading = product_heading(
        parsed.tree.body,
        declared.name,
        dict(parsed.meta).get("og:title", ""),
        page.title or "",
        page.url,
        parsed.evidence.site_names,
    )
    declared_words = set(words_of(one_line(declared.name)).split())
    if declared_words and declared_words.isdisjoint(words_of(heading.name).split()):
        # Only a related product is declared.
        declared = replace(declared, description="", brand="", category="", price=None, photos=[])
    offer = heading.following(_other_product(listing, parsed.outline))
    signs = listing.signs | _signs_of_offer(heading, offer)
    if not may_be_product_page(signs, unknown=(Sign.GALLERY, Sign.STATED_PHOTO)):
        return replace(page, scores=page.scores | product_scores(signs))
    own = OwnPhotos(parsed.photos, parsed.base, heading)
    gallery = Gallery(parsed.outline, own, declared, heading.name)
    signs |= shown({Sign.GALLERY: gallery.is_named, Sign.STATED_PHOTO: gallery.shows_stated_photo})
    page = replace(page, scores=page.scores | product_scores(signs))
    if not heading.name or not is_product_page(signs):
        return page
    urls = (
        best_first(v, parsed.base, parsed.photos.max_urls) for v in gallery.views(parsed.scripts)
    )
    price = _price(declared, heading.name, offer, parsed.money)
    currencies = parsed.money.in_one_currency([price])[0] if price else page.possible_currencies
    return replace(
        page,
        name=heading.name,
        gallery=list(filter(None, urls)),
        description=_description(parsed, declared) or None,
        brand=one_line(declared.brand) or None,
        category=_category(parsed, declared, heading.name) or None,
        price=price.amount if price else None,
        currency=currencies[0] if price and len(currencies) == 1 else None,
        possible_currencies=currencies,
    )


def _other_product(listing: Listing, outline: Outline) -> LexborNode | None:
    priced = (card.branch for card in listing.cards if card.weight == PRICED and card.link)
    suggested = (image for image in outline.images if image.zone & Zone.SUGGESTIONS)
    return next((branch.node for branch in chain(priced, suggested)), None)


def _signs_of_offer(heading: Heading, offer: list[Part]) -> set[Sign]:
    words: set[str] = set()
    for part, text in offer:
        words |= offer_words(text) | ({"buy"} if part.css_first(BUY_CONTROL) else set())
    return shown(
        {
            Sign.OWN_PRICE: "price" in words,
            Sign.OWN_BUY_BUTTON: "buy" in words,
            Sign.TITLED_HEADING: heading.is_repeated,
        }
    )


def _price(declared: Declared, name: str, offer: list[Part], money: PageCurrency) -> Price | None:
    if price := in_major_units([declared.price], [None], money)[0]:
        return price
    for part, text in offer:
        slot = part.css_first(_PRICE) or (part if len(text) < _MAX_LABEL_CHARS else None)
        if slot and (price := prices_of([slot], [name], money)[0]):
            return price
    return None


def _description(parsed: Parsed, declared: Declared) -> str:
    if text := plain_text(declared.description, MAX_DESCRIPTION_CHARS):
        return text
    for selector in _DESCRIPTIONS:
        for node in parsed.tree.css(selector)[:_MOST_PARTS]:
            if node.css_first(_IN_NO_DESCRIPTION) is None:
                text = plain_text(node.inner_html or "", MAX_DESCRIPTION_CHARS)
                if len(text) >= _FEWEST_DESCRIPTION_CHARS:
                    return text
    return parsed.evidence.description


def _category(parsed: Parsed, declared: Declared, name: str) -> str:
    """The declared category, or else the last step of the breadcrumb before the product."""
    if (category := one_line(declared.category)) and "://" not in category:
        return category
    others = set(map(words_of, (*_NO_CATEGORIES, name, declared.name, *parsed.evidence.site_names)))
    for steps in _trails(parsed.tree, declared):
        for step in map(one_line, steps):
            if words_of(step) not in others and len(step) <= _MAX_LABEL_CHARS:
                return step
    return ""


def _trails(tree: LexborHTMLParser, declared: Declared) -> Iterator[list[str]]:
    """Lists of categories, the narrowest first. A breadcrumb's first step is the home page."""
    yield declared.breadcrumb[:0:-1]
    yield _links(tree, "[class*=readcrumb], [id*=readcrumb]")[:0:-1]
    yield _links(tree, ".posted_in")


def _links(tree: LexborHTMLParser, selector: str) -> list[str]:
    """The texts of the links in the first such element, unless it has as many as a menu."""
    holders = (node for node in tree.css(selector)[:2] if node.tag != "body")
    links = next((node.css("a") for node in holders), [])
    return list(map(shown_text, links)) if len(links) <= _MOST_PARTS else []
