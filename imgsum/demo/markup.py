"""The HTML of the made-up sites."""

from dataclasses import dataclass
from html import escape

from imgsum.demo.shops import Listing

ARTICLE_URL = "https://slowmornings.example/2024/03/caring-for-stoneware"
ARTICLE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<title>How to Care for Stoneware | Slow Mornings</title></head>
<body><article><h1>How to care for stoneware</h1>
<p>A good mug will outlast the kitchen that it stands in, if you treat it with a little patience.
Let it warm up before you pour in boiling water, and never move it from the fridge to the oven.</p>
<p>Tea leaves a brown film on pale glazes. A paste of baking soda and water lifts it in a minute,
and it will not scratch the surface as steel wool does.</p>
</article></body></html>
"""


@dataclass(frozen=True, slots=True)
class Product:
    name: str
    path: str
    photo_path: str
    price: int


@dataclass(frozen=True, slots=True)
class _Wording:
    introduction: str
    cart: str
    add: str
    sort: str
    count: str
    price: str
    footer: str


_WORDING = {
    "en": _Wording(
        "Everything on this page is made in small batches by people we know, and is meant to be "
        "used every day. Orders leave our workshop within two days, and if you change your mind "
        "you can send them back to us for a full refund.",
        "Cart",
        "Add to cart",
        "Sort by",
        "{} products",
        "${}.00",
        "Free shipping on orders over $50. Returns are accepted for 30 days.",
    ),
    "de": _Wording(
        "Alles auf dieser Seite wird in kleinen Mengen von Menschen gefertigt, die wir kennen. "
        "Ihre Bestellung verlässt unsere Werkstatt innerhalb von zwei Tagen, und wenn sie Ihnen "
        "nicht gefällt, können Sie die Ware einfach zurückschicken.",
        "Warenkorb",
        "In den Warenkorb",
        "Sortieren nach",
        "{} Artikel",
        "{},00 €",
        "Kostenloser Versand ab 50 €. Die Rückgabe ist 30 Tage lang möglich.",
    ),
}


def listing_page(listing: Listing, products: list[Product]) -> str:
    wording, shop = _WORDING[listing.language], escape(listing.shop)
    cards = "\n".join(_card(product, wording) for product in products)
    return f"""<!doctype html>
<html lang="{listing.language}"><head><meta charset="utf-8">
<title>{escape(listing.title)}</title>
<meta name="robots" content="{listing.robots}">
<meta property="og:site_name" content="{shop}"></head>
<body><header><a class="logo" href="/">{shop}</a> <a href="/cart">{wording.cart} (0)</a></header>
<main><h1>{escape(listing.heading)}</h1>
<p>{wording.introduction}</p>
<div class="toolbar"><span>{wording.count.format(len(products))}</span>
<label>{wording.sort} <select name="sort_by"><option>A-Z</option></select></label></div>
<ul class="product-grid">
{cards}
</ul></main>
<footer><p>{wording.footer}</p><p>&copy; 2024 {shop}</p></footer></body></html>
"""


def _card(product: Product, wording: _Wording) -> str:
    name = escape(product.name)
    return f"""<li class="product-card"><a href="{product.path}">
<img src="{product.photo_path}" alt="{name}" width="320" height="320"><h3>{name}</h3></a>
<span class="price">{wording.price.format(product.price)}</span>
<button>{wording.add}</button></li>"""
