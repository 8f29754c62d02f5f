"""An image file as the square of RGB pixels that a model reads."""

from io import BytesIO

from PIL import Image, UnidentifiedImageError

from imgsum.extract.images.convert import on_white, orientation_of, upright


class UnreadablePhotoError(Exception):
    pass


def square(data: bytes, side: int) -> Image.Image:
    """Upright, in RGB, and squeezed rather than cropped, as SigLIP was trained."""
    try:
        with Image.open(BytesIO(data)) as image:
            image.draft("RGB", (side, side))  # a JPEG decodes at a half, a quarter or an eighth
            image.load()
            shown = upright(on_white(image, profile=None), orientation_of(image))
            return shown.resize((side, side), Image.Resampling.BICUBIC)
    except UnidentifiedImageError:
        raise UnreadablePhotoError("not an image file") from None
    except Exception as error:  # Pillow's decoders raise a dozen unrelated types
        raise UnreadablePhotoError(f"{type(error).__name__}: {error}") from error
