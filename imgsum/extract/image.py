"""An image file's bytes as a photo to store, or the reason why they are none."""

from dataclasses import dataclass

from PIL import Image

from imgsum.extract import convert, jpeg
from imgsum.extract.fingerprint import fingerprint
from imgsum.extract.image_formats import format_of
from imgsum.filters.images import size_failure
from imgsum.filters.placeholders import placeholder_failure
from imgsum.schemas.drops import Drop
from imgsum.schemas.settings.images import ImageLimits
from imgsum.schemas.work import Failure


@dataclass(frozen=True, slots=True)
class CheckedPhoto:
    jpeg: bytes
    """The bytes to store: the file's own, unless it was converted or its metadata repaired."""
    width: int
    height: int
    """The size as loaders show it, after EXIF rotation."""
    fingerprint: bytes


def read_photo(data: bytes, limits: ImageLimits) -> CheckedPhoto | Failure:
    """The header is judged first, so that only a photo worth keeping is decoded.

    A `not_jpeg` failure has the format's name as its detail, and the value 1.0 if
    `limits.convert` would have taken the photo.
    """
    name = format_of(data)
    try:
        return _read(data, limits, name)
    except MemoryError:
        raise
    except jpeg.BrokenImageError as error:
        return Failure(Drop.IMAGE_BROKEN, str(error))
    except Exception as error:  # noqa: BLE001 - one image in billions must not end the job
        return Failure(Drop.IMAGE_BROKEN, f"{name}: {error}")


def fingerprint_of(photo: bytes) -> bytes:
    """What `read_photo` gave for these stored bytes. Empty if it would now call them broken."""
    try:
        return fingerprint(jpeg.Jpeg(photo))
    except jpeg.BrokenImageError:
        return b""


def scaled_down(photo: bytes, max_side: int) -> tuple[bytes, int, int]:
    """A stored photo with no side over `max_side`, and its size. A small one keeps its bytes."""
    file = jpeg.Jpeg(photo)
    width, height = file.shown_size
    scale = max_side / max(width, height)
    if scale >= 1:
        return photo, width, height
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    return file.resized(size), *size


def _read(data: bytes, limits: ImageLimits, name: str) -> CheckedPhoto | Failure:
    if name == "JPEG":
        return _read_jpeg(data, limits)
    if name not in convert.FORMATS:
        return Failure(Drop.NOT_JPEG, name)
    image = _read_other(data, limits, name)
    if not limits.convert:
        return Failure(Drop.NOT_JPEG, name, None if isinstance(image, Failure) else 1.0)
    if isinstance(image, Failure):
        return image
    return _read_jpeg(convert.encoded(image), limits)


def _read_jpeg(data: bytes, limits: ImageLimits) -> CheckedPhoto | Failure:
    file = jpeg.Jpeg(data)
    failure = size_failure(*file.shown_size, limits)
    return failure or CheckedPhoto(file.data, *file.shown_size, fingerprint(file))


def _read_other(data: bytes, limits: ImageLimits, name: str) -> Image.Image | Failure:
    try:
        if failure := size_failure(*convert.size_of(data, name), limits):
            return failure
        image = convert.as_shown(convert.opened(data, name))
    except MemoryError:
        raise
    except Exception as error:  # noqa: BLE001 - Pillow raises many types on a stranger's bytes
        return Failure(Drop.IMAGE_BROKEN, f"{name}: {error}")
    return placeholder_failure(image) or image
