"""A row of pages/."""

from dataclasses import dataclass, field

from imgsum.schemas.drops import Drop, Dropped, Kind
from imgsum.schemas.feeds import is_feed
from imgsum.schemas.record import Record
from imgsum.schemas.text import Evidence, Removal


@dataclass(frozen=True, slots=True)
class AltImage(Record):
    urls: list[str]
    """Every candidate URL of the photo, the best one to fetch first."""
    alt: str


@dataclass(frozen=True, slots=True)
class Page(Record):
    url: str
    title: str | None = None
    english: bool | None = None
    shopping: bool | None = None
    multi_product: bool | None = None
    summary: str | None = None
    products: list[list[str]] = field(default_factory=list)
    """For each product in page order, every candidate URL of its photo, the best to fetch first."""
    product_names: list[str | None] = field(default_factory=list)
    """Parallel to `products`; None where a card has none."""
    product_prices: list[float | None] = field(default_factory=list)
    """Parallel to `products`, in `currency`; None where a card has none."""
    currency: str | None = None
    """The ISO 4217 code of the prices."""
    drop_reason: str | None = None
    drop_detail: str = ""
    id: str = ""
    """Tells apart two captures of one URL."""
    file: str = ""
    offset: int | None = None
    date: str | None = None
    truncated: bool = False
    scores: dict[str, float] = field(default_factory=dict)
    """The measurements behind `english`, `shopping` and `multi_product`, and the tagger's
    `confidence` in the summary."""
    removed: list[Removal] = field(default_factory=list)
    """The words of the title that are not in the summary."""
    evidence: Evidence | None = None
    alt_images: list[AltImage] = field(default_factory=list)
    text: str | None = None
    """The start of a shop page's visible text, for a content classifier."""
    step_columns: str | None = None
    """The columns that custom page steps added, as a JSON object."""
    product_captions: list[str | None] | None = None
    alt_captions: list[str | None] | None = None
    """Parallel to `product_names` and `alt_images`, with None for a text that is dropped. Both are
    None unless `output.captions` is set."""
    goods: list[str] = field(default_factory=list)
    """The phrases of the summary that say what the things are."""
    possible_currencies: list[str] = field(default_factory=list)
    """The currencies that the prices' sign may mean, or the one that the page states."""
    language: str | None = None
    """The ISO 639-1 code of a shop page's text. None for other pages, or if it cannot be told."""
    name: str | None = None
    """For a product page: the product's name. This and the next five are empty for other pages."""
    gallery: list[list[str]] = field(default_factory=list)
    """For each view of the product, every candidate URL of its photo, the best to fetch first."""
    description: str | None = None
    brand: str | None = None
    category: str | None = None
    price: float | None = None
    """In `currency`."""
    summary_source: str | None = None
    """What `summary` was made from: `title`, `heading`, `breadcrumb` or `feed`."""

    @property
    def is_usable_shop(self) -> bool:
        """A shop page in a wanted language that has not opted out: a source of pairs, and perhaps
        a group. Only such a page goes on to the check for `multi_product`."""
        is_wanted = self.shopping and self.multi_product is not None
        return bool(is_wanted) and self.drop_reason != Drop.OPTED_OUT

    @property
    def is_product(self) -> bool:
        return bool(self.name and self.gallery)

    @property
    def is_from_feed(self) -> bool:
        return is_feed(self.file)

    @property
    def photo_urls(self) -> list[list[str]]:
        """The candidate URLs of each photo that the page shows."""
        return [*self.products, *self.gallery, *(image.urls for image in self.alt_images)]

    def audit_row(self) -> Dropped:
        assert self.drop_reason is not None
        return Dropped(Kind.PAGE, self.url, self.drop_reason, self.drop_detail)
