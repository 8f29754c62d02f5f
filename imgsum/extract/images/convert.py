"""An image's pixels as a browser shows them on a white page, and as a JPEG."""

import io
import warnings
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from PIL import AvifImagePlugin, ExifTags, Image, ImageCms, WebPImagePlugin

from imgsum.extract.images import png

# Pillow warns of each odd EXIF block, and the web is full of them.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")

# How to open each format; an animation gives its first frame. Image.open is not used, because its
# own limit on pixels would override `images.max_pixels`.
FORMATS: dict[str, Callable[[bytes], Image.Image]] = {
    "PNG": png.opened,
    "WebP": lambda data: WebPImagePlugin.WebPImageFile(io.BytesIO(data)),
    "AVIF": lambda data: AvifImagePlugin.AvifImageFile(io.BytesIO(data)),
}
_QUALITY = 92
_SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def header_of(data: bytes, name: str) -> tuple[tuple[int, int], Mapping[Any, Any]]:
    """The size, and the blocks of metadata under Pillow's names. No pixel is decoded."""
    if name == "PNG":
        return png.header_of(data)
    image = FORMATS[name](data)
    return image.size, image.info


def as_shown(image: Image.Image) -> Image.Image:
    """The image upright, in 8-bit sRGB, with transparency on white."""
    image.load()
    return upright(on_white(image, image.info.get("icc_profile")), orientation_of(image))


def orientation_of(image: Image.Image) -> int:
    """The EXIF orientation, or 1 if the block cannot be read."""
    try:
        value = image.getexif().get(ExifTags.Base.Orientation)
        return int(value) if value in _TURNS else 1
    except Exception:  # noqa: BLE001 - Pillow raises many types on a stranger's bytes
        return 1


def upright(image: Image.Image, orientation: int) -> Image.Image:
    return image.transpose(_TURNS[orientation]) if orientation in _TURNS else image


def on_white(image: Image.Image, profile: bytes | None) -> Image.Image:
    """The image on white in 8-bit RGB, converted to sRGB if its colour profile is given."""
    if image.mode.startswith("I;16"):
        image = _eight_bit(image)
    if not image.has_transparency_data:
        return _in_srgb(image, profile)
    if image.mode not in ("LA", "RGBA"):
        image = image.convert("LA" if image.mode in ("1", "L") else "RGBA")
    page = Image.new("RGB", image.size, "white")
    page.paste(_in_srgb(image, profile), mask=image.getchannel("A"))
    return page


def encoded(image: Image.Image, profile: bytes | None = None) -> bytes:
    """The image as a JPEG with no other metadata, so that equal pixels give equal bytes."""
    file = io.BytesIO()
    image.save(
        file, "JPEG", quality=_QUALITY, subsampling="4:4:4", comment=b"", icc_profile=profile
    )
    return file.getvalue()


def _eight_bit(grey: Image.Image) -> Image.Image:
    """Scales 16-bit grey to 8 bits. Pillow's own conversion would clip the levels instead."""
    levels = grey.convert("I")
    image = levels.point([round(level / 257) for level in range(1 << 16)], "L")
    if (clear := image.info.pop("transparency", None)) is not None:
        image.putalpha(levels.point([255 * (level != clear) for level in range(1 << 16)], "L"))
    return image


def _in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if image.mode not in ("L", "RGB", "CMYK"):
        image = image.convert("L" if image.mode in ("1", "LA") else "RGB")
    if profile and (transform := _to_srgb(profile, image.mode)):
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


# Most photos have one of a few profiles, and a transform takes milliseconds to build.
@lru_cache(maxsize=8)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that is damaged or made for another mode, which browsers too ignore."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        # Without its cache of the last pixel, a transform can be shared by threads.
        return ImageCms.buildTransform(source, _SRGB, mode, "RGB", flags=ImageCms.Flags.NOCACHE)
    except (OSError, ValueError, ImageCms.PyCMSError):
        return None
