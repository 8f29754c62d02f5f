"""A listing's products: each once, with its photo's URLs, its name and its price."""

from dataclasses import dataclass

from imgsum.extract.html.currencies import Price
from imgsum.extract.html.json_prices import in_major_units
from imgsum.extract.html.listing import Listing
from imgsum.extract.html.names import names_of
from imgsum.extract.html.outline import Branch
from imgsum.extract.html.page_currency import PageCurrency
from imgsum.extract.html.photo_urls import photo_identity
from imgsum.extract.html.photos import Photos
from imgsum.extract.html.prices import prices_of
from imgsum.extract.html.structured import Item, Scripts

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
    listing: Listing,
    images: dict[Branch, Branch | None],
    photos: Photos,
    scripts: Scripts,
    money: PageCurrency,
) -> list[Product]:
    """The listing's products in page order. `images` maps cards to their photos."""
    cards = listing.cards
    if not cards:
        return _each_once(_of_items(listing.items, [], photos, money), photos.max_urls)
    shown = [images[card.branch] for card in cards]
    names = names_of(cards, shown)
    prices = prices_of([card.branch.node for card in cards], names, money)
    products = [
        Product(photos.urls(image) if image else [], name, price, card.link)
        for card, image, name, price in zip(cards, shown, names, prices, strict=True)
    ]
    if not all(shown):
        _fill_photos(products, photos, scripts, money)
    if len(products) < _FULL_GRID:
        products += _rest_of_grid(products, photos, scripts, money)
    return _each_once(products, photos.max_urls)


def _of_items(
    items: list[Item], shown: list[Product], photos: Photos, money: PageCurrency
) -> list[Product]:
    return [
        Product(photos.urls_of_one(item.photo), item.name or None, price, item.link)
        for item, price in zip(items, _prices_of_items(items, shown, money), strict=True)
    ]


def _prices_of_items(
    items: list[Item], shown: list[Product], money: PageCurrency
) -> list[Price | None]:
    """The items' prices. Those that cards also show reveal whether the JSON counts in cents."""
    on_cards = {key: product.price for product in shown for key in _keys(product)}
    known = [next(filter(None, map(on_cards.get, _keys(item))), None) for item in items]
    return in_major_units([item.price for item in items], known, money)


def _fill_photos(
    products: list[Product], photos: Photos, scripts: Scripts, money: PageCurrency
) -> None:
    """Takes missing photos from the JSON, since scripts may fill in the cards further down."""
    wanted = {key for product in products if not product.urls for key in _keys(product)}
    in_json = {
        key: (item.photo, price)
        for items in scripts.item_lists()
        if any(not wanted.isdisjoint(_keys(item)) for item in items)
        for item, price in zip(items, _prices_of_items(items, products, money), strict=True)
        for key in _keys(item)
    }
    for product in products:
        photo, price = next((in_json[key] for key in _keys(product) if key in in_json), ("", None))
        if photo and not product.urls:
            product.urls = photos.urls_of_one(photo)
            product.price = product.price or price


def _rest_of_grid(
    products: list[Product], photos: Photos, scripts: Scripts, money: PageCurrency
) -> list[Product]:
    """The products that only the JSON has. Large shops send just the first rows as HTML."""
    shown = {key for product in products for key in _keys(product)}
    rest: list[Product] = []
    for items in scripts.item_lists(at_least=len(products) * 3 // 2 + 1):
        # Another list may hold these products too, but it will not start with them.
        first = items[: len(products)]
        if 2 * sum(not shown.isdisjoint(_keys(item)) for item in first) > len(first):
            listed = _of_items(items, products, photos, money)
            others = [product for product in listed if shown.isdisjoint(_keys(product))]
            if any(product.price for product in others):
                return others
            rest = rest or others  # JSON-LD may leave out the prices that a script has.
    return rest


def _keys(product: Item | Product) -> list[str]:
    return [key for key in (_slug(product.link), product.name) if key]


def _slug(link: str) -> str:
    """The last part of a link's path, which a page's JSON may give alone."""
    return link.partition("?")[0].partition("#")[0].rstrip("/").rpartition("/")[2]


def _each_once(products: list[Product], max_urls: int) -> list[Product]:
    """Merges repeats: a page may draw its grid again for phones, with other sizes of the photos."""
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
