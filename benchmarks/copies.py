"""How many copies the fingerprint finds, and how many different products it joins.

python -m benchmarks.copies ../shared
"""

import io
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from PIL import Image

from benchmarks.product_photos import ProductPhoto, product_photos
from imgsum.extract import convert
from imgsum.extract.image import fingerprint_of
from imgsum.filters.copies import bucket_keys, copies_among, same_photo

# Each is a divisor of the size, a resampler, a format and a quality.
COPIES = {
    "Half size, Lanczos, quality 75": (2, Image.LANCZOS, "JPEG", 75),
    "Half size, bicubic, quality 85": (2, Image.BICUBIC, "JPEG", 85),
    "Half size, bilinear, quality 60": (2, Image.BILINEAR, "JPEG", 60),
    "Half size, nearest neighbour": (2, Image.NEAREST, "JPEG", 75),
    "Half size, as PNG": (2, Image.BOX, "PNG", 0),
    "Half size, as WebP": (2, Image.LANCZOS, "WEBP", 80),
    "A third of the size": (3, Image.LANCZOS, "JPEG", 80),
    "Same size, quality 50": (1, Image.LANCZOS, "JPEG", 50),
}


def shares_found(photos: list[ProductPhoto]) -> dict[str, float]:
    """A copy is found if it shares a bucket with its original, and is confirmed there."""
    found = defaultdict(list)
    for photo in (photo.checked for photo in photos if photo.checked):
        image, keys = Image.open(io.BytesIO(photo.jpeg)), set(bucket_keys(photo.fingerprint))
        for name, (divisor, resampler, format, quality) in COPIES.items():
            small = image.resize((image.width // divisor, image.height // divisor), resampler)
            file = io.BytesIO()
            small.save(file, format, quality=quality, method=0, compress_level=0)
            is_jpeg = format == "JPEG"
            copy = fingerprint_of(file.getvalue() if is_jpeg else convert.encoded(Image.open(file)))
            met = not keys.isdisjoint(bucket_keys(copy))
            found[name].append(met and same_photo(photo.fingerprint, copy))
    return {name: sum(results) / len(results) for name, results in found.items()}


def buckets(photos: list[ProductPhoto]) -> Iterable[list[ProductPhoto]]:
    found = defaultdict(list)
    for photo in photos:
        for key in bucket_keys(photo.checked.fingerprint) if photo.checked else ():
            found[key].append(photo)
    return found.values()


def joined_products(photos: list[ProductPhoto], know_sites: bool = True) -> int:
    """How many products have a photo that is taken for a copy of another product's."""
    joined = set()
    for bucket in (bucket for bucket in buckets(photos) if len(bucket) > 1):
        sites = [photo.site for photo in bucket] if know_sites else None
        for members in copies_among([photo.checked.fingerprint for photo in bucket], sites):
            products = {bucket[member].product for member in members}
            joined |= products if len(products) > 1 else set()
    return len(joined)


def main() -> None:
    photos = [photo for photo in product_photos(Path(sys.argv[1])) if photo.checked]
    print(f"{len(photos):,} photos of {len({photo.product for photo in photos}):,} products\n")
    print("| Copy | Found |\n|---|---|")
    for name, share in shares_found(photos).items():
        print(f"| {name} | {share:.1%} |")
    filled = buckets(photos)
    strangers = {
        (a.product, b.product)
        for bucket in filled
        for a in bucket
        for b in bucket
        if a.site < b.site
    }
    print("\nProducts joined with another:", joined_products(photos))
    print("The same, if each photo were on a site of its own:", joined_products(photos, False))
    print(f"Buckets for each photo: {sum(map(len, filled)) / len(photos):.1f}")
    print("Pairs of products from different sites that share a bucket:", len(strangers))


if __name__ == "__main__":
    main()
