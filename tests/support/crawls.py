"""Small crawls of made-up shops, and readers for what a build makes of them."""

import html
import io
import json
import random
from pathlib import Path

import pyarrow.parquet as pq
from PIL import ExifTags, Image
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

ABOUT = (
    "We have made these in our own workshop for thirty years. Every order is wrapped by hand and "
    "leaves us the next morning, and you may return anything that you do not like within a month."
)
ADJECTIVES = ["red", "blue", "green", "black", "white", "brown", "grey", "pink", "yellow", "orange"]
MATERIALS = ["leather", "wool", "cotton", "suede", "canvas", "linen", "rubber", "velvet"]


def notice(text):
    """EXIF with a copyright notice, which a stored photo keeps."""
    exif = Image.Exif()
    exif[ExifTags.Base.Copyright] = text
    return exif.tobytes()


def photo(shows="boots", seed=0, size=(160, 120), format="JPEG"):
    """An image that the scripted Vision back end takes for `shows`."""
    rng = random.Random(f"{shows}{seed}")
    image = Image.frombytes("RGB", (4, 4), rng.randbytes(48)).resize(size)
    data = io.BytesIO()
    image.save(data, format, exif=notice(f"{shows}#{seed}"))
    return data.getvalue()


def listing(goods, sources, title=None, alts=None, head=""):
    names = [
        f"{ADJECTIVES[n % 10]} {MATERIALS[n // 10 % 8]} {goods}".title()
        for n in range(len(sources))
    ]
    cards = "".join(
        f'<li class="product"><a href="/products/{n}"><img src="{html.escape(source)}" '
        f'alt="{html.escape(alt)}"><h2>{name}</h2></a><span class="price">${20 + n}.00</span>'
        "<button>Add to cart</button></li>"
        for n, (source, name, alt) in enumerate(zip(sources, names, alts or names, strict=True))
    )
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8">{head}'
        f"<title>{html.escape(title or goods.title())}</title></head><body>"
        f'<header><a href="/cart">Cart</a></header><main><h1>{goods.title()}</h1>'
        f"<select><option>Sort by price</option></select><ul>{cards}</ul></main>"
        f"<footer><p>{ABOUT}</p></footer></body></html>"
    )


def product_page(name, sources, related=(), head="", **stated):
    """`stated` goes into its structured data."""
    offer = {"@type": "Offer", "price": "49.00", "priceCurrency": "EUR"}
    product = {"@type": "Product", "name": name, "image": sources, "offers": offer} | stated
    views = "".join(f'<img src="{html.escape(source)}">' for source in sources)
    others = "".join(
        f'<li><a href="/products/{n}"><img src="{source}"></a></li>'
        for n, source in enumerate(related)
    )
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8">{head}'
        f'<title>{html.escape(name)}</title><meta property="og:type" content="product">'
        f'<script type="application/ld+json">{json.dumps(product)}</script></head><body>'
        f'<header><a href="/cart">Cart</a></header><main><div class="gallery">{views}</div>'
        f'<h1>{html.escape(name)}</h1><span class="price">€49.00</span><button>Add to cart</button>'
        f'<section class="related"><h2>You may also like</h2><ul>{others}</ul></section></main>'
        f"<footer><p>{ABOUT}</p></footer></body></html>"
    )


class Crawl:
    """Writes a WARC file record by record."""

    def __init__(self, path, date="2026-01-01T00:00:00Z"):
        self.path, self.date = Path(path), date
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._file = self.path.open("wb", buffering=0)
        self._writer = WARCWriter(self._file, gzip=self.path.suffix == ".gz")

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._file.close()

    def response(self, url, body, content_type="image/jpeg", status="200 OK", headers=()):
        http = StatusAndHeaders(status, [("Content-Type", content_type), *headers], "HTTP/1.1")
        record = self._writer.create_warc_record(
            url, "response", io.BytesIO(body), len(body), http_headers=http
        )
        record.rec_headers.replace_header("WARC-Date", self.date)
        self._writer.write_record(record)
        return record.rec_headers["WARC-Payload-Digest"]

    def page(self, url, markup, headers=()):
        self.response(url, markup.encode(), "text/html; charset=utf-8", headers=headers)

    def redirect(self, url, target):
        self.response(url, b"", "text/plain", "302 Found", [("Location", target)])

    def revisit(self, url, digest, original):
        http = StatusAndHeaders("200 OK", [("Content-Type", "image/jpeg")], "HTTP/1.1")
        date = "2026-01-01T00:00:00Z"
        record = self._writer.create_revisit_record(url, digest, original, date, http_headers=http)
        self._writer.write_record(record)

    def shop(self, url, goods="boots", photos=None, **options):
        """A listing and its photos, less any None. Gives their URLs."""
        photos = photos or [photo(goods, f"{url}{n}") for n in range(6)]
        urls = [f"{url}/{n}.jpg" for n in range(len(photos))]
        self.page(url, listing(goods, urls, **options))
        for source, data in zip(urls, photos, strict=True):
            if data is not None:
                self.response(source, data)
        return urls

    def product(self, url, name, photos, **options):
        """A product's page and its photos, less any None. Gives their URLs."""
        urls = [f"{url}/view-{n}.jpg" for n in range(len(photos))]
        self.page(url, product_page(name, urls, **options))
        for source, data in zip(urls, photos, strict=True):
            if data is not None:
                self.response(source, data)
        return urls


def rows(folder, table):
    found = [
        pq.read_table(path).to_pylist() for path in sorted(Path(folder, table).glob("*.parquet"))
    ]
    return [row for some in found for row in some]


def by_url(folder, table):
    return {row["url"]: row for row in rows(folder, table)}


def drops(folder, kind):
    return {row["url"]: row["reason"] for row in rows(folder, "audit") if row["kind"] == kind}


def contents(folder):
    """All that two builds of one crawl must agree on."""
    tables = {
        t: sorted(map(repr, rows(folder, t))) for t in ("pages", "groups", "alt_text", "audit")
    }
    manifest = json.loads(Path(folder, "manifest.json").read_text())
    return tables | {"counts": manifest["counts"], "shards": manifest["shards"]}


def everything_in(folder, leave_out=()):
    """The text of all its files, with Parquet decoded."""
    paths = (p for p in Path(folder).rglob("*") if p.is_file())
    return "".join(
        repr(pq.read_table(path).to_pylist())
        if path.suffix == ".parquet"
        else path.read_text("latin-1")
        for path in paths
        if path.relative_to(folder).parts[0] not in leave_out
    )
