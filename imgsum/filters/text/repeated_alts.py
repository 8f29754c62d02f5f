"""Which photos keep an alt text that a site gives to several.

Shops give every photo and size of a product the same text, which still describes them. A text
that is put on many different products describes none.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from imgsum.filters.rule_failures import Judge
from imgsum.filters.text.site import squashed
from imgsum.filters.urls import url_key
from imgsum.schemas.drops import Drop
from imgsum.schemas.pages import Page
from imgsum.schemas.record import Record
from imgsum.schemas.samples import Outcome, Sample

_MOST_PHOTOS = 200


@dataclass(frozen=True, slots=True, order=True)
class Placement(Record):
    """Where a page shows a photo. The one that sorts first is likeliest to be a main photo."""

    outside_cards: bool
    position: int
    product: str


def placements(page: Page) -> list[Placement]:
    """Parallel to `page.alt_images`. A photo in no card is taken to show the page's own product."""
    names = dict(enumerate(page.product_names))
    cards = {
        url: squashed(names.get(number) or "") or urls[0]
        for number, urls in enumerate(page.products)
        for url in urls
    }
    subject = squashed(page.evidence.heading if page.evidence else "") or page.title or page.url
    products = (next(filter(None, map(cards.get, image.urls)), None) for image in page.alt_images)
    return [
        Placement(product is None, position, product or subject)
        for position, product in enumerate(products)
    ]


def unrepeated(pairs: Iterable[tuple[Placement, Sample]], max_repeats: int) -> Judge:
    """Compares one site's pairs that have the same alt text. If they show more than `max_repeats`
    products, all are dropped. Otherwise up to that many different photos stay."""
    best: dict[str, tuple[Placement, str, str]] = {}
    for placement, pair in pairs:
        rank = placement, pair.page_url, pair.id
        best[_photo(pair)] = min(rank, best.get(_photo(pair), rank))
        if len(best) > max(_MOST_PHOTOS, max_repeats):
            break
    products = {placement.product for placement, *_ in best.values()}
    is_generic = len(products) > max_repeats or len(best) > max(_MOST_PHOTOS, max_repeats)
    chosen = () if is_generic else set(sorted(best, key=best.__getitem__)[:max_repeats])

    def judge(pair: Sample) -> Iterable[Outcome]:
        if _photo(pair) not in chosen:
            return pair.drop(Drop.CAPTION_REPEATED, pair.source)
        _, page_url, winner = best[_photo(pair)]
        return [pair] if pair.id == winner else pair.drop(Drop.DUPLICATE, f"of {page_url}")

    return judge


def _photo(pair: Sample) -> str:
    return url_key(pair.wanted[0][0])
