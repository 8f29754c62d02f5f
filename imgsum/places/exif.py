"""Finding photos, and where their camera stood."""

import math
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO

import pi_heif
from PIL import Image, UnidentifiedImageError
from PIL.ExifTags import GPS, IFD, Base
from PIL.JpegImagePlugin import JpegImageFile

from imgsum.places.records import Camera
from imgsum.schemas.errors import ImgsumError, UsageError

_SUFFIXES = {".jpg", ".jpeg", ".heic", ".heif", ".png", ".webp", ".tif", ".tiff"}
_FILM_WIDTH, _FILM_HEIGHT = 36, 24
_QUARTER_TURNS = {5, 6, 7, 8}


def find_photos(paths: Iterable[str]) -> list[str]:
    """Each file as given, and the photos below each folder in name order."""
    photos: list[str] = []
    for path in paths:
        if Path(path).is_dir():
            below = sorted(str(file) for file in Path(path).rglob("*") if _is_photo(file))
            if not below:
                raise UsageError(f"no photos in {path} (looked for {' '.join(sorted(_SUFFIXES))})")
            photos += below
        elif Path(path).is_file():
            photos.append(path)
        else:
            raise UsageError(f"no such photo or folder: {path}")
    return list(dict.fromkeys(photos))


def read_camera(
    photo: str | None, position: tuple[float, float] | None = None, heading: float | None = None
) -> Camera:
    """What the photo's EXIF says, unless a position or a true heading is given."""
    tags = _tags(photo) if photo else {}
    position = position or _position(tags)
    if position is None:
        void = " (the receiver marked it void)" if _is_void(tags) else ""
        raise ImgsumError(
            f"no GPS position in its EXIF data{void}; give --lat and --lon, or --name"
        )
    north = "T"
    if heading is None:
        heading = _number(tags, "GPSImgDirection")
        north = "M" if _letter(tags, "GPSImgDirectionRef") == "M" else "T"
    portrait = tags.get("Portrait", False)
    if heading is None:
        return Camera(*position, None, None, _field_of_view(tags), portrait)
    return Camera(*position, heading % 360, north, _field_of_view(tags), portrait)


def _is_photo(file: Path) -> bool:
    return file.suffix.lower() in _SUFFIXES and not file.name.startswith(".") and file.is_file()


def _tags(photo: str) -> dict[str, Any]:
    """The EXIF values that matter here, by name."""
    try:
        # Pillow warns of odd tags and large photos.
        with warnings.catch_warnings(action="ignore"), open(photo, "rb") as file:
            exif, portrait = _exif_and_shape(file)
            gps, lens = exif.get_ifd(IFD.GPSInfo), exif.get_ifd(IFD.Exif)
            return {tag.name: gps.get(tag) for tag in GPS} | {
                "FocalLength": lens.get(Base.FocalLengthIn35mmFilm),
                "Portrait": portrait,
            }
    except UnidentifiedImageError:
        raise ImgsumError("not a photo in a known format") from None
    except Exception as error:  # a damaged block can fail anywhere in the parser
        raise ImgsumError(f"its EXIF data cannot be read: {error}") from error


def _exif_and_shape(file: BinaryIO) -> tuple[Image.Exif, bool]:
    """The EXIF data, and whether the photo is shown taller than wide."""
    start = file.read(16)
    file.seek(0)
    if pi_heif.get_file_mimetype(start).startswith("image/hei"):
        heif, exif = pi_heif.open_heif(file), Image.Exif()
        exif.load(heif.info.get("exif") or b"")
        return exif, heif.size[1] > heif.size[0]  # this size is already turned
    # Image.open refuses a 200-megapixel JPEG, though no pixel is decoded here.
    image = JpegImageFile(file) if start.startswith(b"\xff\xd8") else Image.open(file)
    exif = image.getexif()
    # Pillow turns a TIFF's size too.
    turned = image.format != "TIFF" and exif.get(Base.Orientation) in _QUARTER_TURNS
    width, height = image.size[::-1] if turned else image.size
    return exif, height > width


def _is_void(tags: dict[str, Any]) -> bool:
    """A receiver without a fix may still write its last position."""
    return _letter(tags, "GPSStatus") == "V"


def _position(tags: dict[str, Any]) -> tuple[float, float] | None:
    lat, lon = _degrees(tags, "GPSLatitude", "S"), _degrees(tags, "GPSLongitude", "W")
    if _is_void(tags) or lat is None or lon is None or abs(lat) > 90 or abs(lon) > 180:
        return None
    # Cameras without a fix write zeros.
    return (lat, lon) if lat or lon else None


def _degrees(tags: dict[str, Any], name: str, negative: str) -> float | None:
    parts = [_number(tags, name, index) for index in range(3)]
    if parts[0] is None:
        return None
    size = sum(abs(part or 0) / 60**index for index, part in enumerate(parts))
    return round(-size if parts[0] < 0 or _letter(tags, f"{name}Ref") == negative else size, 7)


def _field_of_view(tags: dict[str, Any]) -> float | None:
    focal_length = _number(tags, "FocalLength")
    if not focal_length or focal_length < 0:
        return None
    across = _FILM_HEIGHT if tags["Portrait"] else _FILM_WIDTH
    return round(math.degrees(2 * math.atan(across / 2 / focal_length)), 1)


def _number(tags: dict[str, Any], name: str, index: int = 0) -> float | None:
    value = tags.get(name)
    try:
        number = float((value if isinstance(value, tuple) else (value,))[index])
    except (LookupError, TypeError, ValueError, ZeroDivisionError):
        return None
    return number if math.isfinite(number) else None


def _letter(tags: dict[str, Any], name: str) -> str:
    value = tags.get(name) or ""
    text = value.decode("latin-1") if isinstance(value, bytes) else str(value)
    return text.strip()[:1].upper()
