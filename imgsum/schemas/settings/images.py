"""Settings for which images are usable photos."""

from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveInt

from imgsum.schemas.settings.section import Section


class ImageLimits(Section):
    min_side: NonNegativeInt = 100
    """Both sides must be longer than this many pixels."""
    max_aspect: Annotated[float, Field(ge=1)] = 3.0
    """The largest allowed ratio of the long side to the short one."""
    max_pixels: PositiveInt = 50_000_000
    """A larger image is refused before it is decoded."""
    max_redirects: Annotated[int, Field(ge=1, le=20)] = 6
    """The most redirect and revisit records followed from a page's URL to its image."""
    convert: bool = False
    """Also take PNG, WebP and AVIF photos, and store them as JPEG. The full recipe always does."""
    blur_faces: bool = False
    """Blur faces before a photo is stored or embedded."""
