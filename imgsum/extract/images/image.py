"""Turns an image file's bytes into a photo to store, or a `Failure` that says why not."""

from dataclasses import dataclass, replace

from PIL import Image

from imgsum.extract.images import convert, jpeg
from imgsum.extract.images.fingerprint import fingerprint
from imgsum.extract.images.image_formats import format_of
from imgsum.extract.images.metadata import Notices, notices_in
from imgsum.filters.images import size_failure
from imgsum.filters.opt_out import xmp_opted_out
from imgsum.filters.placeholders import placeholder_failure
from imgsum.schemas.drops import Drop
from imgsum.schemas.settings.images import ImageLimits
from imgsum.schemas.work import Failure


@dataclass(frozen=True, slots=True)
class CheckedPhoto:
    jpeg: bytes
    """The bytes to store: the file's own pixels unless it was converted, and little metadata."""
    width: int
    height: int
    """The size as loaders show it, after EXIF rotation."""
    fingerprint: bytes
    unstripped: bytes
    """The JPEG before its metadata was rewritten."""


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
    """The fingerprint of a stored photo. Empty if today's checks find the JPEG broken."""
    try:
        return fingerprint(jpeg.Jpeg(photo))
    except jpeg.BrokenImageError:
        return b""


def opt_out_in(photo: bytes) -> Failure | None:
    """The opt-out in a JPEG's XMP, if any. Earlier releases stored photos with all metadata."""
    return _opt_out(jpeg.Jpeg(photo).xmp)


def without_notices(photo: bytes) -> bytes:
    return jpeg.Jpeg(photo, notices={}).data


def with_notices_of(source: bytes, edited: CheckedPhoto) -> CheckedPhoto:
    """The edited photo with its source's creator and copyright notice, unless it has its own."""
    notices = jpeg.Jpeg(source).notices | jpeg.Jpeg(edited.jpeg).notices
    return replace(edited, jpeg=jpeg.Jpeg(edited.jpeg, notices).data)


def scaled_down(photo: bytes, max_side: int) -> tuple[bytes, int, int]:
    """A JPEG as it is stored, with no side over `max_side`, and its size."""
    file = jpeg.Jpeg(photo)
    width, height = file.shown_size
    scale = max_side / max(width, height)
    if scale >= 1:
        return file.data, width, height
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    return file.resized(size), *size


def _read(data: bytes, limits: ImageLimits, name: str) -> CheckedPhoto | Failure:
    if name == "JPEG":
        return _read_jpeg(data, limits)
    if name not in convert.FORMATS:
        return Failure(Drop.NOT_JPEG, name)
    found = _read_other(data, limits, name)
    if isinstance(found, Failure):
        is_told = limits.convert or found.reason == Drop.OPTED_OUT
        return found if is_told else Failure(Drop.NOT_JPEG, name)
    if not limits.convert:
        return Failure(Drop.NOT_JPEG, name, 1.0)
    image, notices = found
    return _read_jpeg(convert.encoded(image), limits, notices)


def _read_jpeg(
    data: bytes, limits: ImageLimits, notices: Notices | None = None
) -> CheckedPhoto | Failure:
    file = jpeg.Jpeg(data, notices)
    failure = _opt_out(file.xmp) or size_failure(*file.shown_size, limits)
    return failure or CheckedPhoto(file.data, *file.shown_size, fingerprint(file), data)


def _read_other(
    data: bytes, limits: ImageLimits, name: str
) -> tuple[Image.Image, Notices] | Failure:
    try:
        size, blocks = convert.header_of(data, name)
        if failure := _opt_out(blocks.get("xmp", b"")) or size_failure(*size, limits):
            return failure
        image = convert.as_shown(convert.FORMATS[name](data))
    except MemoryError:
        raise
    except Exception as error:  # noqa: BLE001 - Pillow raises many types on a stranger's bytes
        return Failure(Drop.IMAGE_BROKEN, f"{name}: {error}")
    return placeholder_failure(image) or (image, notices_in(blocks))


def _opt_out(xmp: bytes) -> Failure | None:
    """Checked before other failures, since an opt-out also applies to the photo's other sizes."""
    words = xmp_opted_out(xmp)
    return Failure(Drop.OPTED_OUT, words) if words else None
