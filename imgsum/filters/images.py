"""Which images are usable photos."""

from imgsum.schemas.drops import Drop
from imgsum.schemas.settings.images import ImageLimits
from imgsum.schemas.work import Failure


def size_failure(width: int, height: int, limits: ImageLimits) -> Failure | None:
    short, long = sorted((width, height))
    size = f"{width}x{height}"
    if short <= limits.min_side:
        return Failure(Drop.IMAGE_TOO_SMALL, size, short)
    if long > short * limits.max_aspect:
        return Failure(Drop.IMAGE_TOO_NARROW, size, long / short)
    if short * long > limits.max_pixels:
        return Failure(Drop.IMAGE_TOO_LARGE, size, short * long)
    return None
