"""The group, pairs and product that a shop page could give, before any image is read."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from imgsum.filters.samples import gives_samples
from imgsum.filters.text.damage import is_damaged
from imgsum.filters.text.profanity import is_profane
from imgsum.filters.text.site_repeats import evidence_about
from imgsum.schemas.drops import Drop, Kind
from imgsum.schemas.languages import ENGLISH
from imgsum.schemas.pages import AltImage, Page
from imgsum.schemas.samples import Offer, Sample
from imgsum.schemas.settings import Settings
from imgsum.schemas.text import Cleaned

_LAST_CRUMBS = 2
_SURE = 0.7


def group_of(page: Page) -> Sample:
    return _sample(
        page,
        Kind.GROUP,
        page.id,
        page.title or "",
        text=page.summary,
        goods=page.goods,
        removed=page.removed,
        wanted=page.products,
        names=page.product_names,
        prices=page.product_prices,
        currency=page.currency,
        evidence=page.evidence,
    ).with_columns(
        summary_confidence=page.scores.get("confidence"),
        summary_source=page.summary_source or "title",
    )


def other_summary_texts(page: Page) -> dict[str, str]:
    """For a listing whose title gave no summary: each text that might, the best first, with what
    it is. The last crumb is often the heading again, so the one before it is tried too."""
    if page.drop_reason not in (Drop.NO_SUMMARY, Drop.TEXT_UNSURE) or not page.evidence:
        return {}
    texts = {page.evidence.heading: "heading"}
    crumbs = [crumb for crumb in page.evidence.breadcrumb if any(map(str.isalpha, crumb))]
    for crumb in reversed(crumbs[-_LAST_CRUMBS:]):
        texts.setdefault(crumb, "feed" if page.is_from_feed else "breadcrumb")
    return {text: source for text, source in texts.items() if text and text != page.title}


def can_stand_in(cleaned: Cleaned) -> bool:
    """Whether a heading, crumb or category may replace a text that named no goods. On such pages it
    is often a maker's name, with nothing beside it to show that, so the tagger must be sure."""
    return bool(cleaned.text) and (cleaned.confidence is None or cleaned.confidence >= _SURE)


def gives_product(page: Page, settings: Settings) -> bool:
    return settings.recipe == "full" and page.is_product and gives_samples(page)


def product_of(page: Page) -> Sample:
    currency, name = page.currency if page.price else None, page.name or ""
    return _sample(
        page, Kind.PRODUCT, f"{page.id}-product", name, wanted=page.gallery, currency=currency
    )


def with_offer(page: Page, product: Sample) -> list[Sample]:
    """Adds the page's other texts about the product, but none that is damaged or profane."""

    def usable(text: str | None) -> str | None:
        is_bad = text and (is_damaged(text) or is_profane(text, product.language))
        return None if is_bad else text

    offer = Offer(usable(page.description), usable(page.brand), usable(page.category), page.price)
    evidence = page.evidence and evidence_about(f"{page.name} {page.category or ''}", page.evidence)
    return [replace(product, offer=offer, evidence=evidence)]


def pair_photos(page: Page, settings: Settings) -> list[AltImage]:
    """The photos that could give a pair. Under the full recipe, a product's photo needs no alt
    text, and one without comes last, with an empty one."""
    if not (settings.alt_text.enabled and gives_samples(page)):
        return []
    return [*page.alt_images, *(named_without_alt(page) if settings.recipe == "full" else ())]


def named_without_alt(page: Page) -> Iterator[AltImage]:
    if page.is_from_feed:  # Each of its products has a page, whose alt text is the name.
        return iter(())
    with_alt = {url for image in page.alt_images for url in image.urls}
    return (AltImage(urls, "") for urls, _ in _named(page) if with_alt.isdisjoint(urls))


def pairs_of(page: Page, images: list[AltImage], settings: Settings) -> Iterator[Sample]:
    """A pair for each of the page's `pair_photos`."""
    names = {url: name for urls, name in _named(page) for url in urls}
    for number, image in enumerate(images):
        name = next(filter(None, map(names.get, image.urls)), None)
        stand_in = [name] if name and name != image.alt and settings.recipe == "full" else []
        pair = _sample(
            page,
            Kind.PAIR,
            f"{page.id}-{number}",
            image.alt,
            wanted=[image.urls],
            names=stand_in,
            is_product_name=image.alt in (page.name, *page.product_names),
        ).with_columns(caption_source="name" if page.is_from_feed else "alt")
        yield pair if image.alt else by_name(pair, stand_in[0])


def by_name(pair: Sample, name: str) -> Sample:
    """The pair with its product's name in place of its alt text."""
    pair = replace(pair, source=name, names=[], is_product_name=True)
    return pair.with_columns(caption_source="name")


def _named(page: Page) -> Iterator[tuple[list[str], str]]:
    """Each photo that shows a named product: those of the cards, and a product page's main one."""
    cards = zip(page.products, page.product_names, strict=False)
    yield from ((urls, name) for urls, name in cards if name)
    if page.name and page.gallery:
        yield page.gallery[0], page.name


def _sample(page: Page, kind: Kind, name: str, source: str, **fields: Any) -> Sample:
    fields |= {"date": page.date, "step_columns": page.step_columns}
    return Sample(
        kind, name, page.id, page.url, source, language=page.language or ENGLISH, **fields
    )
