"""Finds the products that a page lists, in its cards or else in its JSON."""

from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from imgsum.extract.html.cards import PRODUCT_LIKE, Card, main_run
from imgsum.extract.html.outline import Outline
from imgsum.extract.html.signs import holds_products_below, item_signs, run_signs
from imgsum.extract.html.structured import Item, Scripts
from imgsum.extract.html.zones import Zone
from imgsum.filters.listing_signs import LISTING_POINTS, Sign, points

_FEW_CARDS = 4


@dataclass(frozen=True, slots=True)
class Listing:
    """The products that a page seems to list: its cards, or else items from its JSON."""

    cards: list[Card]
    items: list[Item]
    signs: set[Sign]

    @property
    def size(self) -> int:
        return len(self.cards or self.items)


def find_listing(
    url: str, outline: Outline, heading: LexborNode | None, scripts: Scripts, signs: set[Sign]
) -> Listing:
    """`signs` are those found so far. The result has them, and the signs of the listing."""
    run = main_run(outline)
    shows_grid = not run.zone & (Zone.CHROME | Zone.SUGGESTIONS) and (
        len(run.cards) > _FEW_CARDS or run.usual_weight >= PRODUCT_LIKE
    )
    if not shows_grid and points(signs, LISTING_POINTS) > 0:
        lists = scripts.item_lists()
        if items := max(lists, key=lambda items: (bool(items[0].price), len(items)), default=[]):
            return Listing([], items, signs | item_signs(items))
    if holds_products_below(url, run.cards):
        signs = signs - {Sign.PRODUCT_URL} | {Sign.LISTING_URL}
    return Listing(run.cards, [], signs | run_signs(run, outline, heading, url))
