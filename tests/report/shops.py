"""One crawl with a case of all that the report, `explain` and `verify` must handle."""

import hashlib
from itertools import count

from imgsum.transforms.splits import SplitSettings, split_of
from tests.support.crawls import ABOUT, Crawl, listing, photo

SPLIT = {"validation": 0.3, "test": 0.1}


def address(name, split="train"):
    urls = (f"https://{name}{n}.example/collections/all" for n in count())
    return next(url for url in urls if split_of(url, SplitSettings(**SPLIT)) == split)


def photos(shows, name, number=6):
    return [photo(shows, f"{name}{n}") for n in range(number)]


BOOTS, LAMPS, CHAIRS, SOFAS, DRESSES, FEW, HATS, RUGS = map(
    address, ["tarn", "pell", "brin", "dove", "isol", "quil", "wren", "ostr"]
)
MUGS = address("kiln", "validation")
LAMP_SHOP = "Quaverly & Daughters"
NEWS = "https://news.example/caf%C3%A9"
LARGER = "https://cdn.example/lamp-large.jpg"

HOSTILE = 'Lamps | </p><script>alert(1)</script><img src="http://127.0.0.1:9/x">'
CONTROLS = "\x1b[31m\u202e"
EXPLICIT, UNCHECKED = photo("explicit"), photo("flaky")
SHARED = photo("mugs", "shared")
PHOTOS = {
    BOOTS: [
        *photos("boots", "tarn", 7),
        photo("boots", "almost", (100, 120)),
        photo("boots", "tiny", (40, 40)),
        None,
        UNCHECKED,
    ],
    MUGS: [*photos("mugs", "kiln", 4), SHARED, photo("mugs", "resized", (320, 240))],
    # Loses SHARED to the validation split, and a smaller copy of another of its photos.
    HATS: [*photos("hats", "wren", 5), SHARED, photo("mugs", "resized", (160, 120))],
    CHAIRS: [*photos("umbrellas", "brin", 5), photo("chairs", "brin")],
    SOFAS: photos("kettles", "dove"),
    RUGS: photos("kites", "ostr"),
    DRESSES: [*photos("dresses", "isol"), EXPLICIT],
    FEW: photos("gloves", "quil", 4),
    LAMPS: photos("lamps", "pell", 5),
}
GOODS = {
    BOOTS: "boots",
    MUGS: "mugs",
    HATS: "hats",
    CHAIRS: "chairs",
    SOFAS: "sofas",
    RUGS: "rugs",
    DRESSES: "dresses",
    FEW: "gloves",
}

BLOCKED_KEPT, BLOCKED_REJECT = PHOTOS[BOOTS][0], PHOTOS[SOFAS][1]
BLOCK_LIST = [
    RUGS.split("/")[2],
    FEW.split("/")[2],
    NEWS,
    f"{BOOTS}/8.jpg",
    hashlib.sha256(BLOCKED_KEPT).hexdigest(),
    hashlib.sha256(BLOCKED_REJECT).hexdigest(),
]


def write_crawl(path):
    with Crawl(path) as crawl:
        for url, goods in GOODS.items():
            title = "Leather Boots | Free Shipping" if url == BOOTS else None
            crawl.shop(url, goods, PHOTOS[url], title=title)
        sources = [f"{LAMPS}/{n}.jpg" for n in range(5)]
        named = f'<meta property="og:site_name" content="{LAMP_SHOP}">'
        markup = listing("lamps", sources, title=HOSTILE, head=named)
        crawl.page(LAMPS, markup.replace('/0.jpg"', f'/0.jpg" srcset="{LARGER} 2x"'))
        for source, data in zip(sources, PHOTOS[LAMPS], strict=True):
            crawl.response(source, data)
        crawl.page(NEWS, f"<title>The news {CONTROLS}</title><p>{ABOUT}")
    return path
