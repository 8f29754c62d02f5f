"""What a page lists: its main run of cards, helped out by its JSON."""

from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from imgsum.extract.cards import PRODUCT_LIKE, Card, main_run
from imgsum.extract.outline import Branch, Outline
from imgsum.extract.photos import Photos
from imgsum.extract.signs import item_signs, run_signs
from imgsum.extract.structured import Item, Scripts
from imgsum.extract.zones import Zone
from imgsum.filters.listing_signs import LISTING_POINTS, Sign, points

_FEW_CARDS = 4


@dataclass(frozen=True, slots=True)
class Listing:
    """A page's best claim to be a listing: cards, else the items that scripts will show."""

    cards: list[Card]
    items: list[Item]
    signs: set[Sign]

    @property
    def size(self) -> int:
        return len(self.cards or self.items)


def find_listing(
    url: str, outline: Outline, heading: LexborNode | None, scripts: Scripts, signs: set[Sign]
) -> Listing:
    """`signs` are those known so far. The listing has them and its own."""
    run = main_run(outline)
    shows_grid = not run.zone & (Zone.CHROME | Zone.SUGGESTIONS) and (
        len(run.cards) > _FEW_CARDS or run.usual_weight >= PRODUCT_LIKE
    )
    if not shows_grid and points(signs, LISTING_POINTS) > 0 and (items := scripts.longest_list):
        return Listing([], items, signs | item_signs(items))
    return Listing(run.cards, [], signs | run_signs(run, outline, heading, url))


def products_of(
    listing: Listing, images: dict[Branch, Branch | None], photos: Photos, scripts: Scripts
) -> list[list[str]]:
    """The URLs of each product's photo, each photo once. `images` maps cards to their photos."""
    found = [photos.urls_of_one(item.photo) for item in listing.items]
    in_json: dict[str, str] | None = None
    for card in listing.cards:
        if image := images[card.branch]:
            found.append(photos.urls(image))
            continue
        if in_json is None:
            in_json = {_slug(item.link): item.photo for item in scripts.longest_list if item.link}
        found.append(photos.urls_of_one(in_json.get(_slug(card.link), "")))
    return list({urls[0]: urls for urls in found if urls}.values())


def _slug(link: str) -> str:
    """The last part of a link's path, which a page's JSON may give alone."""
    return link.partition("?")[0].partition("#")[0].rstrip("/").rpartition("/")[2]
