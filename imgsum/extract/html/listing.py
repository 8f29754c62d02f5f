"""Finds the products that a page lists, in its cards or else in its JSON."""

from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from imgsum.extract.html.cards import PRODUCT_LIKE, Card, Run, main_run
from imgsum.extract.html.outline import Outline
from imgsum.extract.html.photo_urls import Base
from imgsum.extract.html.signs import SAMPLED_CARDS, holds_products_below, item_signs, run_signs
from imgsum.extract.html.structured import Item, Scripts
from imgsum.extract.html.zones import Zone
from imgsum.filters.listing_signs import LISTING_POINTS, Sign, points, without_overruled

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
    url: str,
    base: Base,
    outline: Outline,
    heading: LexborNode | None,
    scripts: Scripts,
    signs: set[Sign],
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
    cards, run = run.cards, _with_absolute_links(run, base)
    if holds_products_below(url, run.cards):
        signs = signs - {Sign.PRODUCT_URL} | {Sign.LISTING_URL}
    return Listing(cards, [], without_overruled(signs | run_signs(run, outline, heading, url)))


def _with_absolute_links(run: Run, base: Base) -> Run:
    """Resolves the links of the first few cards, which are the ones that the signs read."""
    first = [
        Card(card.branch, card.text, card.link and base.resolve(card.link), card.weight)
        for card in run.cards[:SAMPLED_CARDS]
    ]
    return Run(first + run.cards[SAMPLED_CARDS:], run.zone)
