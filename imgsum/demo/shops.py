"""The made-up shops and what they sell."""

from dataclasses import dataclass

from imgsum.demo import drawings
from imgsum.demo.drawings import Drawing

COLOURS = {
    "red": "#c8452f",
    "navy": "#2c4270",
    "yellow": "#e3ac2f",
    "green": "#3f7d58",
    "pink": "#e08f9b",
    "teal": "#2a8c94",
    "orange": "#de7a35",
    "grey": "#7c838c",
    "purple": "#76508f",
    "brown": "#8a5a3c",
}


@dataclass(frozen=True, slots=True)
class Goods:
    drawing: Drawing
    styles: tuple[str, str, str]
    """A product's name, in each of the drawing's styles."""
    price: int


T_SHIRTS = Goods(drawings.t_shirt, ("pocket t-shirt", "striped t-shirt", "graphic t-shirt"), 24)
MUGS = Goods(drawings.mug, ("glazed mug", "striped coffee mug", "polka dot mug"), 14)
BACKPACKS = Goods(drawings.backpack, ("school backpack", "buckled backpack", "canvas backpack"), 59)
LAMPS = Goods(drawings.lamp, ("ceramic table lamp", "stacked table lamp", "brass table lamp"), 79)
SNEAKERS = Goods(drawings.sneaker, ("canvas sneaker", "high-top sneaker", "running sneaker"), 65)
DRESSES = Goods(drawings.dress, ("belted dress", "polka dot dress", "button-front dress"), 54)
WATCHES = Goods(drawings.watch, ("dress watch", "field watch", "leather strap watch"), 129)
SOFAS = Goods(drawings.sofa, ("two-seat sofa", "three-seat sofa", "sofa with cushions"), 749)
UMBRELLAS = Goods(drawings.umbrella, ("rain umbrella", "striped umbrella", "two-tone umbrella"), 29)


@dataclass(frozen=True, slots=True)
class Listing:
    shop: str
    url: str
    title: str
    heading: str
    goods: Goods
    products: int
    language: str = "en"
    robots: str = "index, follow"


def _listing(shop: str, heading: str, title: str, goods: Goods, count: int, **more: str) -> Listing:
    host = "".join(filter(str.isalpha, shop.lower()))
    url = f"https://{host}.example/collections/{heading.split()[-1].lower()}"
    return Listing(shop, url, title.format(heading, shop), heading, goods, count, **more)


KEPT = [
    _listing("Marlowe & Tate", "Cotton T-Shirts", "{} | Free Shipping | {}", T_SHIRTS, 7),
    _listing("Kilnworth", "Ceramic Coffee Mugs", "Shop {} Online - {}", MUGS, 8),
    _listing("Tarnhollow", "Canvas Backpacks", "{} for Sale | Page 2 | {}", BACKPACKS, 6),
    _listing("Ostrava Lane", "Table Lamps", "Buy {} at {}", LAMPS, 6),
    _listing("Pellam Bros", "Sneakers", "{} – New Arrivals – {}", SNEAKERS, 7),
    _listing("Isolde Varga", "Summer Dresses", "{1}: {0} | Up to 40% Off", DRESSES, 6),
    _listing("Harkwell", "Wrist Watches", "{} | Official Store | {}", WATCHES, 6),
    _listing("Dovecote Row", "Velvet Sofas", "{} - Best Prices - {}", SOFAS, 6),
]
OTHER_GOODS = _listing("Brindlemere", "Garden Chairs", "{} | {}", UMBRELLAS, 5)
TOO_FEW = _listing("Quillfeather", "Umbrellas", "{} | {}", UMBRELLAS, 4)
OPTED_OUT = _listing("Wrenna Studio", "Handmade Mugs", "{} | {}", MUGS, 5, robots="noai, noimageai")
GERMAN = _listing("Lichtwinkel", "Tischlampen", "{} online kaufen | {}", LAMPS, 5, language="de")

LISTINGS = [*KEPT, OTHER_GOODS, TOO_FEW, OPTED_OUT, GERMAN]
