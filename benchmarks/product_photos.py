"""The evaluation data's product photos, each with the product that it shows."""

import csv
from functools import cache
from pathlib import Path
from typing import NamedTuple

from fastwarc.warc import ArchiveIterator, WarcRecordType

from benchmarks.page_quality import is_held_out, load_lines
from imgsum.extract.images.image import CheckedPhoto, read_photo
from imgsum.filters.urls import site_of
from imgsum.schemas.drops import Drop
from imgsum.schemas.settings.images import ImageLimits


class ProductPhoto(NamedTuple):
    data: bytes
    checked: CheckedPhoto | None
    """None for one that was taken for a graphic."""
    product: str
    site: str
    held_out: bool


@cache
def product_photos(shared: Path) -> list[ProductPhoto]:
    """Each distinct file that is large enough, of shops/ and photos/."""
    folder = shared / "data"
    with (folder / "shops/photos.warc.gz").open("rb") as file:
        records = ArchiveIterator(file, record_types=WarcRecordType.response)
        bodies = {r.headers["WARC-Target-URI"].strip("<>"): r.reader.read() for r in records}
    # One product may be on several listings, so all cards that share a file show the same one.
    products: dict[bytes, set[bytes]] = {}
    pages: dict[bytes, str] = {}
    for page in load_lines(folder / "shops/labels.jsonl"):
        for urls in page.get("products") or []:
            files = {bodies[url] for url in urls if url in bodies}
            files = files.union(*(products.get(data, ()) for data in files))
            products |= dict.fromkeys(files, files)
            pages |= dict.fromkeys(files, page["url"])
    found = [
        (data, str(id(products[data])), site_of(pages[data]), is_held_out(pages[data]))
        for data in dict.fromkeys(bodies.values())
        if data in products
    ]
    with (folder / "photos/index.csv").open(newline="") as index:
        names = [row["file"] for row in csv.DictReader(index)]
    found += [((folder / "photos" / name).read_bytes(), name, "", False) for name in names]

    photos = []
    for data, *facts in found:
        checked = read_photo(data, ImageLimits(convert=True))
        if isinstance(checked, CheckedPhoto):
            photos.append(ProductPhoto(data, checked, *facts))
        elif checked.reason is Drop.NOT_A_PHOTO:
            photos.append(ProductPhoto(data, None, *facts))
    return photos
