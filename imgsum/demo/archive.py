"""Writes the demo's pages and photos as a WARC file."""

import uuid
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from urllib.parse import urljoin

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from imgsum.demo.canvas import Canvas
from imgsum.demo.markup import ARTICLE, ARTICLE_URL, Product, listing_page
from imgsum.demo.shops import COLOURS, LISTINGS, Listing

_HTML = "text/html; charset=utf-8"
_DATE = "2024-05-01T12:00:00Z"


def write_demo_crawl(path: Path) -> None:
    """The same bytes on every run."""
    with path.open("wb") as file:
        writer = WARCWriter(file, gzip=True)
        for url, content_type, body in _responses():
            headers = [("Content-Type", content_type), ("Content-Length", str(len(body)))]
            record_id = f"<{uuid.uuid5(uuid.NAMESPACE_URL, url).urn}>"
            record = writer.create_warc_record(
                url,
                "response",
                payload=BytesIO(body),
                length=len(body),
                http_headers=StatusAndHeaders("200 OK", headers, protocol="HTTP/1.1"),
                warc_headers_dict={"WARC-Date": _DATE, "WARC-Record-ID": record_id},
            )
            writer.write_record(record)


def _responses() -> Iterator[tuple[str, str, bytes]]:
    yield ARTICLE_URL, _HTML, ARTICLE.encode()
    for number, listing in enumerate(LISTINGS):
        photos = dict(_products(listing, number))
        yield listing.url, _HTML, listing_page(listing, list(photos)).encode()
        for product, photo in photos.items():
            yield urljoin(listing.url, product.photo_path), "image/jpeg", photo


def _products(listing: Listing, first_colour: int) -> Iterator[tuple[Product, bytes]]:
    goods, colours = listing.goods, list(COLOURS)
    for number in range(listing.products):
        colour, style = colours[(first_colour + number) % len(colours)], number % len(goods.styles)
        name = f"{colour} {goods.styles[style]}"
        slug = name.replace(" ", "-")
        canvas = Canvas()
        goods.drawing(canvas, COLOURS[colour], style)
        price = goods.price + 5 * style
        product = Product(name.capitalize(), f"/products/{slug}", f"/media/{slug}.jpg", price)
        yield product, canvas.jpeg()
