"""Small copies of photos, as data URLs."""

import base64
import io
from collections.abc import Iterable
from contextlib import suppress

from PIL import Image, ImageOps

from imgsum.schemas.samples import Photo
from imgsum.storage.packs import read_span

MAX_BYTES = 12_000
MAX_SMALL_BYTES = 4_000
_TRIES = ((320, 50), (320, 30), (256, 30), (192, 35), (128, 30), (64, 20))


def thumbnails(root: str, photos: Iterable[Photo], is_small: bool) -> list[str]:
    small = (thumbnail(read_span(root, photo.jpeg), is_small) for photo in photos)
    return ["data:image/jpeg;base64," + base64.b64encode(jpeg).decode() for jpeg in small]


def thumbnail(jpeg: bytes, is_small: bool = False) -> bytes:
    tries, most = (_TRIES[3:], MAX_SMALL_BYTES) if is_small else (_TRIES, MAX_BYTES)
    photo = Image.open(io.BytesIO(jpeg), formats=["JPEG"])
    photo.draft("RGB", (tries[0][0],) * 2)
    image = photo.convert("RGB")
    with suppress(Exception):  # Pillow has no one error for damaged EXIF.
        ImageOps.exif_transpose(image, in_place=True)
    image.info.clear()
    for side, quality in tries:
        image.thumbnail((side, side))
        small = io.BytesIO()
        # WebP would be a little sharper, and take five times as long.
        image.save(small, "JPEG", quality=quality, optimize=True)
        if small.tell() <= most:
            break
    return small.getvalue()
