"""A feed's listings as rows of pages/: one for each product, and one for the listing itself."""

import json
from collections import Counter
from dataclasses import replace

from imgsum.filters.urls import host_of, parent_domains
from imgsum.schemas.drops import Drop
from imgsum.schemas.feeds import SPLIT_KEY, FeedListing, FeedProduct, is_feed
from imgsum.schemas.ids import digest
from imgsum.schemas.languages import ALL, ENGLISH, is_english_only, name_of
from imgsum.schemas.pages import AltImage, Page
from imgsum.schemas.settings import Settings
from imgsum.schemas.text import Evidence
from imgsum.sources.feeds.prices import Prices
from imgsum.sources.feeds.texts import plain_text

_BRAND_CHARS = 80
_PROSE_CHARS = 300


def product_page(
    product: FeedProduct, listing: FeedListing, prices: Prices, settings: Settings
) -> Page:
    """The product's main photo and its name make a pair, as an alt text would."""
    page = _judged(product.url, product.name, listing, settings)
    if page.drop_reason:
        return page
    gallery = [[photo.url] for photo in product.photos]
    description, (price, currency) = plain_text(product.description), prices.of(product)
    evidence = _evidence(product.url, product.name, listing, [product])
    return replace(
        page,
        multi_product=False,
        drop_reason=Drop.NOT_MULTI_PRODUCT,
        drop_detail="one product of a feed",
        name=product.name,
        gallery=gallery,
        alt_images=[AltImage(gallery[0], product.name)],
        description=description or None,
        brand=product.brand or None,
        category=" > ".join(listing.category) or None,
        price=price,
        currency=currency,
        evidence=replace(evidence, description=description[:_PROSE_CHARS]),
        step_columns=_split_column(listing, product.url),
    )


def listing_page(listing: FeedListing, prices: Prices, settings: Settings) -> Page:
    """Its title is the category's narrowest name. It has prices in its commonest currency only."""
    title, products = listing.category[-1], listing.products
    page = _judged(listing.url, title, listing, settings)
    page = replace(page, scores={"cards": float(len(products))})
    if page.drop_reason:
        return page
    priced = list(map(prices.of, products))
    currencies = Counter(code for amount, code in priced if amount)
    currency = max(currencies, key=currencies.__getitem__, default=None)
    return replace(
        page,
        multi_product=True,
        summary_source="feed",
        products=[[product.photos[0].url] for product in products],
        product_names=[product.name for product in products],
        product_prices=[amount if code == currency else None for amount, code in priced],
        currency=currency,
        evidence=_evidence(listing.url, title, listing, products),
        step_columns=_split_column(listing, listing.url),
    )


def _judged(url: str, title: str, listing: FeedListing, settings: Settings) -> Page:
    """A shop page, with a drop reason if its domain or its language is not wanted."""
    domains, languages, language = settings.sites.domains, settings.languages, listing.language
    if domains and set(domains).isdisjoint(parent_domains(host_of(url))):
        return Page(url, drop_reason=Drop.OTHER_DOMAIN)
    page = Page(url, title, english=language == ENGLISH, shopping=True, language=language)
    if ALL in languages or language in languages:
        return page
    reason = Drop.NOT_ENGLISH if is_english_only(languages) else Drop.OTHER_LANGUAGE
    return replace(page, drop_reason=reason, drop_detail=name_of(language))


def _evidence(
    url: str, heading: str, listing: FeedListing, products: list[FeedProduct]
) -> Evidence:
    brands = (product.brand for product in products if 1 < len(product.brand) <= _BRAND_CHARS)
    return Evidence(
        # A file's name is no shop's name: "boots.csv" must not cost every caption its "boots".
        host="" if is_feed(url) else host_of(url),
        brands=list(dict.fromkeys(brands)),
        brands_are_sure=True,
        heading=heading[:_PROSE_CHARS],
        breadcrumb=listing.category,
    )


def _split_column(listing: FeedListing, url: str) -> str | None:
    if not listing.splits_by_category:
        return None
    key = " > ".join(listing.category).casefold() or f"product {digest(url)[:12]}"
    return json.dumps({SPLIT_KEY: key})
