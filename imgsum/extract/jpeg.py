"""What an image file's own bytes say about it."""

import io

from PIL import JpegImagePlugin

from imgsum.filters.images import image_failure
from imgsum.schemas.drops import Drop
from imgsum.schemas.settings.images import ImageLimits
from imgsum.schemas.work import Failure, ImageFacts

_MAGIC = b"\xff\xd8\xff"


def inspect_jpeg(data: bytes, limits: ImageLimits) -> ImageFacts | Failure:
    """The header is judged first, so that only a photo worth keeping is decoded."""
    facts = ImageFacts(is_jpeg=False)
    try:
        if data.startswith(_MAGIC):
            # Not Image.open: its own pixel cap would override the setting, with a warning.
            image = JpegImagePlugin.JpegImageFile(io.BytesIO(data))
            facts = ImageFacts(True, *image.size)
        if failure := image_failure(facts, limits):
            return failure
        # An eighth of the size still reads every byte, at a fraction of the cost.
        image.draft(image.mode, (1, 1))
        image.load()
    except Exception as error:  # noqa: BLE001 - Pillow raises many types on a stranger's bytes
        return Failure(Drop.IMAGE_BROKEN, str(error))
    return facts
