"""What one row of a feed says about a product."""

from typing import NamedTuple

from imgsum.filters.urls import site_of
from imgsum.schemas.drops import Drop
from imgsum.schemas.feeds import FeedPhoto
from imgsum.schemas.ids import digest
from imgsum.schemas.settings.feed import FeedField
from imgsum.sources.feeds.addresses import is_path, link_in, photo_at, photos_named, shopify_link
from imgsum.sources.feeds.categories import category_in
from imgsum.sources.feeds.cells import NO_VALUE, BadRow, Row
from imgsum.sources.feeds.columns import Columns
from imgsum.sources.feeds.feed import Feed
from imgsum.sources.feeds.language import stated_language
from imgsum.sources.feeds.parents import parent_of
from imgsum.sources.feeds.texts import plain_text

_MAX_CHARS = 1000
_MAX_DESCRIPTION_CHARS = 20_000
_MAX_PHOTO_CHARS = 100_000
MOST_PHOTOS = 250


class Variant(NamedTuple):
    """A row: a whole product, or one of its sizes, colours or further photos."""

    parent: str
    """Empty for a row that stands alone."""
    own_id: tuple[str, str]
    place: str
    name: str
    photos: list[FeedPhoto]
    photo_fault: Drop
    """Why `photos` is empty, if it is."""
    link: str
    site: str
    category: tuple[str, ...]
    language: str
    brand: str
    description: str
    price: str
    currency: str

    @property
    def product(self) -> str:
        """The same for the rows of one product."""
        return digest(self.site, self.language, self.parent or self.own_id)


def variant_of(
    row: Row, columns: Columns, feed: Feed, usual_language: str | None
) -> Variant | BadRow:
    found = columns.of(tuple(row.cells))

    def texts(field: FeedField, chars: int) -> list[str]:
        cells = (text for column in found.get(field, ()) for text in row.cells[column])
        return [text for cell in cells if (text := cell[:chars].strip("\0").strip())]

    def first(field: FeedField, chars: int = _MAX_CHARS) -> str:
        return next(iter(texts(field, chars)), "")

    name = plain_text(first("name"))
    link = link_in(first("link", 8 * _MAX_CHARS)) or shopify_link(first("parent_id"), feed)
    named = [name for cell in texts("photos", _MAX_PHOTO_CHARS) for name in photos_named(cell)]
    photos = [photo for name in named[:MOST_PHOTOS] if (photo := photo_at(name, feed))]
    is_refused = feed.folder is None and any(map(is_path, named))
    stated = first("language")
    language = stated_language(stated) if stated and not NO_VALUE.fullmatch(stated) else ""
    if language is None and not usual_language:
        return BadRow(f"{row.place} has the unknown language {stated[:40]!r}: set feed.language")
    return Variant(
        parent_of(row, first("parent_id"), name),
        # An id alone joins no rows, since spreadsheets round long numbers.
        (first("id") or link or row.place, name),
        row.place,
        name,
        photos,
        Drop.LOCAL_FILE_REFUSED if is_refused else Drop.NO_PHOTO,
        link,
        link and site_of(link),
        category_in((column, row.cells[column]) for column in found.get("category", ())),
        language or "",
        plain_text(first("brand")),
        first("description", _MAX_DESCRIPTION_CHARS),
        first("price"),
        first("currency"),
    )
