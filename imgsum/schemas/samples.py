"""A group, a pair or a product on its way into the dataset."""

import json
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Self

from imgsum.schemas.drops import PHOTO_KINDS, Drop, Dropped, Kind
from imgsum.schemas.feeds import SPLIT_KEY
from imgsum.schemas.languages import ENGLISH
from imgsum.schemas.record import Record
from imgsum.schemas.text import Evidence, Removal
from imgsum.schemas.vision import Grounding


def merged_columns(before: str | None, added: str | None) -> str | None:
    """Merges two JSON objects of column values. Either may be None."""
    return (
        json.dumps(json.loads(before) | json.loads(added)) if before and added else before or added
    )


class Split(StrEnum):
    TRAIN = "train"
    VALIDATION = "validation"
    TEST = "test"


@dataclass(frozen=True, slots=True)
class Span(Record):
    """The location of some bytes in a pack file. Shuffles carry this in place of the bytes."""

    pack: str
    """Relative to the output folder, so that the folder can be moved."""
    start: int
    length: int
    checksum: int | None = None
    """The bytes' CRC-32. Format 1 has none."""


@dataclass(frozen=True, slots=True)
class Photo(Record):
    url: str
    """As the page names it, before redirects."""
    sha256: str
    width: int
    height: int
    jpeg: Span
    embedding: Span | None = None
    labels: list[str] = field(default_factory=list)
    label_scores: list[float] = field(default_factory=list)
    original_sha256: str = ""
    """The hash of the crawled file, if the photo has since been converted or changed."""
    fingerprint: bytes = b""
    """Used to find resized copies. Empty if the pixels are not available."""
    copy_of: str = ""
    """The smallest hash among the copies of this photo, once they are known."""
    name: str | None = None
    price: float | None = None
    caption: str | None = None
    """The product's name, cleaned."""
    unsafe: float | None = None
    fit: float | None = None
    step_columns: str | None = None
    """The columns that steps added, as a JSON object."""
    unstripped_sha256: str = ""
    """The hash of the JPEG before its metadata was stripped, if that changed the file."""
    short_fit: float | None = None
    """The `fit` of its group's summary without the `Grounding.unseen` phrases."""
    faces: int | None = None
    text_share: float | None = None
    is_edited: bool = False
    """Whether its pixels were changed, and the vision back end has yet to see them."""

    @property
    def unstripped(self) -> str:
        """The hash before metadata was stripped. Formats 1 and 2 and annotation caches use it."""
        return self.unstripped_sha256 or self.sha256

    @property
    def original(self) -> str:
        return self.original_sha256 or self.sha256

    @property
    def identity(self) -> str:
        """Equal for copies of one photo."""
        return self.copy_of or self.original

    def with_columns(self, **values: object) -> Self:
        """With values for the columns that a step has declared."""
        return replace(self, step_columns=merged_columns(self.step_columns, json.dumps(values)))


@dataclass(frozen=True, slots=True)
class Offer(Record):
    """What a product's page says about it, besides its name."""

    description: str | None = None
    brand: str | None = None
    category: str | None = None
    price: float | None = None


@dataclass(frozen=True, slots=True)
class Sample(Record):
    """A group, a product, or a pair, which is a sample with one photo."""

    kind: Kind
    id: str
    page_id: str
    page_url: str
    source: str
    """The title, the alt text or the product's name, as the page has it."""
    text: str | None = None
    """The summary or the caption."""
    removed: list[Removal] = field(default_factory=list)
    wanted: list[list[str]] = field(default_factory=list)
    """The candidate URLs of each photo, until `photos` are chosen from them."""
    photos: list[Photo] = field(default_factory=list)
    grounding: Grounding | None = None
    """None until the text is checked against the photos, and again once either has changed."""
    split: Split | None = None
    names: list[str | None] = field(default_factory=list)
    prices: list[float | None] = field(default_factory=list)
    """The names and prices of a group's products, parallel to `wanted`, until photos are chosen.
    A pair has a name if that is to stand in for an alt text that gives no caption."""
    currency: str | None = None
    date: str | None = None
    evidence: Evidence | None = None
    """What the page says about itself. It is cleared once the texts are cleaned."""
    step_columns: str | None = None
    """The columns that steps added, as a JSON object."""
    dataset: str = ""
    """In an export: the number of the dataset that the row came from."""
    goods: list[str] = field(default_factory=list)
    """The phrases of `text` that say what the things are."""
    is_product_name: bool = False
    """Whether a pair's alt text is also the name of a product on its page."""
    language: str = ENGLISH
    """The ISO 639-1 code of its page's language."""
    offer: Offer | None = None
    """Only a product has one."""
    is_rewritten: bool = False
    """Whether a custom step changed its text or removed some of its photos."""

    @property
    def published_in(self) -> str:
        """In an export: the dataset that holds the row as it now is, if any does."""
        return "" if self.is_rewritten else self.dataset

    @property
    def columns(self) -> dict[str, Any]:
        """The values of the columns that steps added."""
        return dict(json.loads(self.step_columns or "{}"))

    def is_published_with(self, other: "Sample") -> bool:
        """Whether one dataset holds both, and so has already judged them to be different."""
        return bool(self.published_in) and self.published_in == other.published_in

    @property
    def split_key(self) -> str | None:
        """What decides the split in place of the site, for a row from one shop's feed."""
        key: str | None = self.columns.get(SPLIT_KEY)
        return key

    @property
    def is_uncaptioned(self) -> bool:
        """Of cleaned samples, only a product may be without a text."""
        return self.kind is Kind.PRODUCT and self.text is None

    @property
    def image_urls(self) -> list[str]:
        """The URLs of the chosen photos, or of the wanted ones before any is chosen. An exported
        row never falls back on `wanted`, which still lists the photos that it has lost."""
        if self.photos or self.dataset:
            return [photo.url for photo in self.photos]
        return [urls[0] for urls in self.wanted]

    @property
    def precedence(self) -> tuple[int, str, str, str]:
        """Of two duplicates, the one with the smaller value stays."""
        pixels = sum(photo.width * photo.height for photo in self.photos)
        return -pixels, self.page_url, self.source, self.id

    def with_columns(self, **values: object) -> Self:
        """With values for the columns that a step has declared."""
        return replace(self, step_columns=merged_columns(self.step_columns, json.dumps(values)))

    def drop(self, reason: str, detail: str = "", value: float | None = None) -> list[Dropped]:
        """The audit rows for dropping this sample: one for it, and one for each photo of a
        group or a product."""
        urls = self.image_urls
        if self.kind is Kind.PAIR:
            return [Dropped(Kind.PAIR, urls[0], reason, detail, self.page_url, value)]
        return [
            Dropped(self.kind, self.page_url, reason, detail, self.page_url, value),
            *(self.drop_photo(url, Drop.GROUP_DROPPED, str(reason)) for url in urls),
        ]

    def drop_photo(
        self, url: str, reason: str, detail: str = "", value: float | None = None
    ) -> Dropped:
        """The audit row for dropping one photo. For a pair, that drops the pair."""
        return Dropped(PHOTO_KINDS[self.kind], url, reason, detail, self.page_url, value)


Outcome = Sample | Dropped
