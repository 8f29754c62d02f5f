"""Which images are usable photos."""

from imgsum.schemas.drops import Drop
from imgsum.schemas.settings.images import ImageLimits
from imgsum.schemas.work import Failure, ImageFacts


def image_failure(image: ImageFacts, limits: ImageLimits) -> Failure | None:
    short, long = sorted((image.width, image.height))
    size = f"{image.width}x{image.height}"
    if not image.is_jpeg:
        return Failure(Drop.NOT_JPEG)
    if short <= limits.min_side:
        return Failure(Drop.IMAGE_TOO_SMALL, size, short)
    if long > short * limits.max_aspect:
        return Failure(Drop.IMAGE_TOO_NARROW, size, long / short)
    if short * long > limits.max_pixels:
        return Failure(Drop.IMAGE_TOO_LARGE, size, short * long)
    return None
