"""Turns a response's bytes into a row of pages/."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from imgsum.extract.html.backgrounds import inline_backgrounds
from imgsum.extract.html.evidence import brands_in_title, page_evidence
from imgsum.extract.html.language import (
    VisibleText,
    declared_language,
    english_share,
    language_of,
    language_under_theme,
    visible_text,
)
from imgsum.extract.html.listing import Listing, find_listing
from imgsum.extract.html.outline import landmarks_of, outline_of
from imgsum.extract.html.page_currency import PageCurrency
from imgsum.extract.html.photo_urls import Base
from imgsum.extract.html.photos import Photos
from imgsum.extract.html.product_page import Parsed, with_product
from imgsum.extract.html.products import products_of
from imgsum.extract.html.signs import address_signs, declared_signs
from imgsum.extract.html.structured import Scripts
from imgsum.extract.html.text import as_utf8
from imgsum.extract.html.title import title_of
from imgsum.extract.html.tree import TooComplexError, parse
from imgsum.extract.html.unshown import Attributes, take_unshown
from imgsum.extract.sniff import sniff
from imgsum.filters.listing_signs import (
    Sign,
    is_surely_no_listing,
    may_reach_shopping,
    scores_of,
    verdict,
)
from imgsum.filters.opt_out import page_opted_out
from imgsum.schemas.drops import Drop
from imgsum.schemas.languages import ALL, ENGLISH, is_english_only
from imgsum.schemas.pages import Page
from imgsum.schemas.settings.pages import PageSettings

_MOSTLY = 0.5
_NAMES = 8
_OWN_TEXT_CHARS = 200

UNPARSED = Page(
    "",
    shopping=False,
    drop_reason=Drop.NOT_SHOPPING,
    drop_detail="too few signs of a shop to parse it",
)
"""What the rows of all pages that are rejected from their bytes have in common."""


class Unparsed(NamedTuple):
    title: str | None


def read_page(
    url: str,
    body: bytes,
    headers: list[tuple[str, str]],
    settings: PageSettings,
    languages: Sequence[str] = (ENGLISH,),
) -> Page:
    """Judges a page and finds its products. Bad markup gives a drop reason, never an error."""
    page = read_or_reject(url, body, headers, settings, languages)
    return replace(UNPARSED, url=url, title=page.title) if isinstance(page, Unparsed) else page


def read_or_reject(
    url: str,
    body: bytes,
    headers: list[tuple[str, str]],
    settings: PageSettings,
    languages: Sequence[str],
) -> Page | Unparsed:
    """Like `read_page`, but makes no row for a page that is not worth parsing."""
    markup = as_utf8(body, headers)
    title = title_of(markup, settings.max_title_chars)
    if directive := page_opted_out(headers):
        return Page(url, title, drop_reason=Drop.OPTED_OUT, drop_detail=directive)
    sniffed = sniff(markup, address_signs(url, title or ""), settings, languages)
    if sniffed is None:
        return Unparsed(title)
    signs, seen = sniffed
    try:
        tree = parse(markup, settings, seen)
        return _read_tree(Page(url, title), tree, markup, seen, signs, settings, languages)
    except TooComplexError as error:
        return Page(url, title, drop_reason=Drop.PAGE_TOO_COMPLEX, drop_detail=str(error))
    except SelectolaxError as error:
        return Page(url, title, drop_reason=Drop.PAGE_UNREADABLE, drop_detail=str(error))


def _read_tree(
    page: Page,
    tree: LexborHTMLParser,
    markup: bytes,
    seen: bytes,
    signs: set[Sign],
    settings: PageSettings,
    languages: Sequence[str],
) -> Page:
    unshown = take_unshown(tree)
    meta = _names_and_contents(unshown.metas)
    if directive := page_opted_out([], meta):
        return replace(page, drop_reason=Drop.OPTED_OUT, drop_detail=directive)
    if tree.body is None:
        return replace(page, shopping=False, drop_reason=Drop.NOT_SHOPPING, drop_detail="no body")
    scripts = Scripts(unshown.scripts)
    og_type = dict(meta).get("og:type", "").lower()
    classes = tree.body.attrs.get("class") or ""
    title = page.title or ""
    signs = signs | declared_signs(page.url, og_type, scripts.declared_types(), classes)
    if settings.prefilter and not may_reach_shopping(signs, settings):
        return verdict(replace(page, scores=scores_of(signs)), settings, languages)
    is_no_listing = is_surely_no_listing(signs, settings)
    if not is_no_listing and inline_backgrounds(tree, unshown.styles):
        seen = markup
    base = Base(page.url, next(filter(None, (tag.get("href") for tag in unshown.bases)), None))
    landmarks = landmarks_of(tree.body)
    with closing(outline_of(landmarks, seen, settings)) as outline:
        if is_no_listing:
            listing = Listing([], [], signs)
        else:
            listing = find_listing(page.url, base, outline, landmarks.heading, scripts, signs)
        scores = scores_of(listing.signs, cards=float(listing.size))
        if scores["shopping"] < settings.min_shopping:
            return verdict(replace(page, scores=scores), settings, languages)
        text = visible_text(landmarks, title, settings.max_text_chars)
        scores["english"] = english_share(text.sample, title)
        own_words = _own_words(title, dict(meta), listing)
        language = _language(tree, text, own_words, scores["english"], settings, languages)
        page = verdict(replace(page, scores=scores, language=language), settings, languages)
        if not page.is_usable_shop:
            return page
        photos = Photos(outline, base, settings.max_photo_urls)
        images = photos.of_cards([card.branch for card in listing.cards])
        # A theme that is left in English writes its numbers in English too.
        numbers = ENGLISH if scores["english"] >= _MOSTLY else language
        money = PageCurrency(tree, unshown.metas, markup, numbers or "")
        products = (
            products_of(listing, images, photos, scripts, money) if page.multi_product else []
        )
        products = products[: settings.max_products]
        currencies, prices = money.in_one_currency([product.price for product in products])
        evidence = page_evidence(tree, scripts, page.url)
        if products:
            brands = evidence.brands + brands_in_title(tree, scripts, title)
            evidence = replace(evidence, brands=list(dict.fromkeys(brands)))
        page = replace(
            page,
            products=[product.urls for product in products],
            product_names=[product.name for product in products],
            product_prices=prices,
            currency=currencies[0] if any(prices) and len(currencies) == 1 else None,
            possible_currencies=currencies,
            alt_images=photos.with_alt_text(images, settings.max_alt_images),
            evidence=evidence,
            text=text.start,
        )
        parsed = Parsed(tree, meta, scripts, base, outline, photos, money, evidence)
        return page if page.multi_product else with_product(page, parsed, listing)


def _own_words(title: str, meta: dict[str, str], listing: Listing) -> str:
    """Texts that the shop wrote and its theme did not: title, description and photos' alt texts."""
    description = meta.get("description") or meta.get("og:description") or ""
    alts = (card.branch.images[0].attributes.get("alt") or "" for card in listing.cards[:_NAMES])
    return " ".join(text[:_OWN_TEXT_CHARS] for text in dict.fromkeys([title, description, *alts]))


def _language(
    tree: LexborHTMLParser,
    text: VisibleText,
    own_words: str,
    english: float,
    settings: PageSettings,
    languages: Sequence[str],
) -> str | None:
    is_english = english >= settings.min_english
    if is_english and is_english_only(languages):
        return ENGLISH
    declared = declared_language(tree)
    if not is_english:
        return language_of(text.sample, declared, english)
    own = language_under_theme(text.sample, own_words, declared)
    return own if own and (own in languages or ALL in languages) else ENGLISH


def _names_and_contents(metas: list[Attributes]) -> list[tuple[str, str]]:
    return [
        (tag.get("name") or tag.get("property") or tag.get("http-equiv") or "", content)
        for tag in metas
        if (content := tag.get("content"))
    ]
