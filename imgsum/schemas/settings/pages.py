"""Settings for judging a page."""

from pydantic import Field

from imgsum.schemas.settings.section import Section, Share


class PageSettings(Section):
    prefilter: bool = True
    """Reject a page without parsing it when its bytes show too few signs of a shop."""
    min_shopping: float = Field(default=2.0, ge=0, le=20)
    """The score that a page's signs of a shop must reach for it to count as shopping."""
    min_english: Share = 0.6
    """The share of a page's text that must be English for the page to count as English."""
    min_listing: float = Field(default=4.0, ge=-20, le=20)
    """The score that a page's signs of a listing must reach for it to count as multi-product."""
    min_cards: int = Field(default=2, ge=2, le=1000)
    """The fewest product cards that a listing must have."""
    max_products: int = Field(default=500, ge=1, le=10_000)
    """The most products recorded for a page; later ones are left out."""
    max_photo_urls: int = Field(default=24, ge=1, le=100)
    """The most candidate URLs recorded for one photo."""
    max_alt_images: int = Field(default=64, ge=0, le=10_000)
    """The most images with alt text recorded for a page."""
    max_title_chars: int = Field(default=1000, ge=10, le=100_000)
    """A longer title is cut to this many characters."""
    max_text_chars: int = Field(default=1000, ge=0, le=100_000)
    """How much of a shop page's text is kept for a content classifier."""
    max_tags: int = Field(default=200_000, ge=100)
    """A page with more tags, opening and closing, is refused as too complex."""
    max_depth: int = Field(default=512, ge=16, le=10_000)
    """A page whose elements nest deeper is refused as too complex."""
    max_images: int = Field(default=10_000, ge=1)
    """A page with more images is refused as too complex."""
