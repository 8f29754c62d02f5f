"""A listing's products: each once, with its photo's URLs, its name and its price."""

from dataclasses import dataclass

from imgsum.extract.listing import Listing
from imgsum.extract.names import names_of
from imgsum.extract.outline import Branch
from imgsum.extract.photo_urls import photo_identity
from imgsum.extract.photos import Photos
from imgsum.extract.prices import Price, prices_of
from imgsum.extract.structured import Item, Scripts

# With fewer cards than this, the page's JSON may hold the rest of the grid.
_FULL_GRID = 12
# A grid is drawn twice if this share of its cards, or less, are different products.
_DRAWN_AGAIN = 2 / 3


@dataclass(slots=True)
class Product:
    urls: list[str]
    name: str | None
    price: Price | None
    link: str


def products_of(
    listing: Listing, images: dict[Branch, Branch | None], photos: Photos, scripts: Scripts
) -> list[Product]:
    """In page order. `images` maps cards to their photos."""
    cards = listing.cards
    if not cards:
        return _each_once([_of_item(item, photos) for item in listing.items], photos.max_urls)
    shown = [images[card.branch] for card in cards]
    names = names_of(cards, shown)
    prices = prices_of([card.branch.node for card in cards], names)
    products = [
        Product(photos.urls(image) if image else [], name, price, card.link)
        for card, image, name, price in zip(cards, shown, names, prices, strict=True)
    ]
    if not all(shown):
        _fill_photos(products, photos, scripts)
    if len(products) < _FULL_GRID:
        products += [_of_item(item, photos) for item in _rest_of_grid(products, scripts)]
    return _each_once(products, photos.max_urls)


def _of_item(item: Item, photos: Photos) -> Product:
    return Product(photos.urls_of_one(item.photo), item.name or None, item.price, item.link)


def _fill_photos(products: list[Product], photos: Photos, scripts: Scripts) -> None:
    """Cards below the first rows may be left for scripts to fill."""
    in_json = {key: item for items in scripts.item_lists() for item in items for key in _keys(item)}
    for product in products:
        item = next((in_json[key] for key in _keys(product) if key in in_json), None)
        if item and not product.urls:
            product.urls = photos.urls_of_one(item.photo)
            product.price = product.price or item.price


def _rest_of_grid(products: list[Product], scripts: Scripts) -> list[Item]:
    """Large shops send the first rows as HTML, and the whole list as JSON."""
    shown = {key for product in products for key in _keys(product)}
    rest: list[Item] = []
    for items in scripts.item_lists(at_least=len(products) * 3 // 2 + 1):
        # Another list may hold these products too, but it will not start with them.
        first = items[: len(products)]
        if 2 * sum(not shown.isdisjoint(_keys(item)) for item in first) > len(first):
            others = [item for item in items if shown.isdisjoint(_keys(item))]
            if any(item.price for item in others):
                return others
            rest = rest or others  # JSON-LD may leave out the prices that a script has.
    return rest


def _keys(product: Item | Product) -> list[str]:
    return [key for key in (_slug(product.link), product.name) if key]


def _slug(link: str) -> str:
    """The last part of a link's path, which a page's JSON may give alone."""
    return link.partition("?")[0].partition("#")[0].rstrip("/").rpartition("/")[2]


def _each_once(products: list[Product], max_urls: int) -> list[Product]:
    """A page may draw its grid again as a list or for phones, with other sizes of the photos."""
    products = [product for product in products if product.urls]
    keys: list[object] = [product.urls[0] for product in products]
    for others in (
        [(p.link, p.name) if p.link and p.name else p.urls[0] for p in products],
        [(p.link or p.name, photo_identity(p.urls[0])) for p in products],
        [(p.name, photo_identity(p.urls[0])) for p in products],
    ):
        if len(set(others)) <= _DRAWN_AGAIN * len(set(keys)):
            keys = list(others)
    firsts: dict[object, Product] = {}
    for key, product in zip(keys, products, strict=True):
        if (first := firsts.setdefault(key, product)) is not product:
            first.urls = list(dict.fromkeys(first.urls + product.urls))[:max_urls]
    by_photo: dict[str, Product] = {}
    for product in firsts.values():
        by_photo.setdefault(product.urls[0], product)
    return list(by_photo.values())
