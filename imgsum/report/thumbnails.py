"""Small copies of photos, as data URLs."""

import base64
import io
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from PIL import Image, ImageOps

from imgsum.schemas.samples import Photo
from imgsum.storage.options import StorageOptions
from imgsum.storage.packs import read_span

# With the sizes of the shelves, this keeps a report under 10 MB whatever the photos show.
MAX_BYTES = 5000
_TRIES = ((176, 65), (144, 50), (112, 40), (80, 30), (48, 20))
_READERS = 8


def thumbnails(root: str, photos: Iterable[Photo]) -> dict[str, str]:
    """By the photo's hash. Threads, since on a remote file system each photo is a request."""

    options = StorageOptions.current()

    def make(photo: Photo) -> str:
        with options.applied():
            small = thumbnail(read_span(root, photo.jpeg))
        return "data:image/webp;base64," + base64.b64encode(small).decode()

    distinct = {photo.sha256: photo for photo in photos}
    with ThreadPoolExecutor(_READERS) as pool:
        return dict(zip(distinct, pool.map(make, distinct.values()), strict=True))


def thumbnail(jpeg: bytes) -> bytes:
    photo = Image.open(io.BytesIO(jpeg), formats=["JPEG"])
    photo.draft("RGB", (_TRIES[0][0],) * 2)
    image = photo.convert("RGB")
    with suppress(Exception):  # Pillow has no one error for damaged EXIF.
        ImageOps.exif_transpose(image, in_place=True)
    image.info.clear()
    for side, quality in _TRIES:
        image.thumbnail((side, side))
        small = io.BytesIO()
        image.save(small, "WEBP", quality=quality, method=1)
        if small.tell() <= MAX_BYTES:
            break
    return small.getvalue()
