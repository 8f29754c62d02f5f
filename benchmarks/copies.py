"""How many copies the fingerprint finds, and how many different products it joins.

python -m benchmarks.copies ../shared
"""

import io
import itertools
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import starmap
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.product_photos import ProductPhoto, product_photos
from imgsum.extract.images import convert
from imgsum.extract.images.image import fingerprint_of
from imgsum.filters.copies import bucket_keys, copies_among, same_photo
from imgsum.filters.true_copies import is_true_copy
from tests.support.pictures import saved, template_shot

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
LABELS = {
    "a word": ["Zinc", "Iron", "Biotin", "Copper", "Folate", "Iodine", "Sage", "Mint"],
    "a digit": [f"No. 1{digit}" for digit in range(8)],
}


def copies_of(jpeg: bytes) -> Iterator[tuple[str, bytes]]:
    """The name and fingerprint of each."""
    image = Image.open(io.BytesIO(jpeg))
    for name, (divisor, resampler, format, quality) in COPIES.items():
        small = image.resize((image.width // divisor, image.height // divisor), resampler)
        data = saved(small, format, quality=quality, method=0, compress_level=0)
        stored = data if format == "JPEG" else convert.encoded(Image.open(io.BytesIO(data)))
        yield name, fingerprint_of(stored)


def shares_found(photos: list[ProductPhoto]) -> dict[str, tuple[float, float]]:
    """A copy is found if it shares a bucket with its original, and is confirmed there: by the
    lenient test, and by the strict one."""
    found = defaultdict(list)
    for photo in (photo.checked for photo in photos if photo.checked):
        keys, tests = set(bucket_keys(photo.fingerprint)), (same_photo, is_true_copy)
        for name, copy in copies_of(photo.jpeg):
            met = not keys.isdisjoint(bucket_keys(copy))
            found[name].append([met and test(photo.fingerprint, copy) for test in tests])
    return {name: tuple(np.mean(results, axis=0)) for name, results in found.items()}


def template_matches(labels: list[str]) -> dict[str, float]:
    """How often the strict test matches made shots, of three templates at three sizes."""
    found = defaultdict(list)
    for seed, side in itertools.product(range(3), (400, 530, 800)):
        shots = [saved(template_shot(label, side, seed), quality=85) for label in labels]
        whole, copied = [*map(fingerprint_of, shots)], [dict(copies_of(shot)) for shot in shots]
        for one, other in itertools.product(range(len(labels)), repeat=2):
            matches = [is_true_copy(whole[one], copy) for copy in copied[other].values()]
            found["its copies" if one == other else "others' copies"] += matches
            if one != other:
                found["others"].append(is_true_copy(whole[one], whole[other]))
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
    print("| Copy | Found | By the strict test |\n|---|---|---|")
    for name, (lenient, strict) in shares_found(photos).items():
        print(f"| {name} | {lenient:.1%} | {strict:.1%} |")
    for name, labels in LABELS.items():
        print(f"Made shots that differ in {name} match:", template_matches(labels))
    filled = buckets(photos)
    pairs = {
        (a.checked.fingerprint, b.checked.fingerprint)
        for bucket in filled
        for a, b in itertools.combinations(bucket, 2)
        if a.product != b.product
    }
    for test in (same_photo, is_true_copy):
        print(f"Pairs of different products that pass {test.__name__}:", sum(starmap(test, pairs)))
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
