"""A group or a pair on its way into the dataset."""

import json
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Self

from imgsum.schemas.drops import Drop, Dropped, Kind
from imgsum.schemas.record import Record
from imgsum.schemas.text import Evidence, Removal
from imgsum.schemas.vision import Grounding


def merged_columns(before: str | None, added: str | None) -> str | None:
    """Each is a JSON object, or None."""
    return (
        json.dumps(json.loads(before) | json.loads(added)) if before and added else before or added
    )


class Split(StrEnum):
    TRAIN = "train"
    VALIDATION = "validation"
    TEST = "test"


@dataclass(frozen=True, slots=True)
class Span(Record):
    """Where some bytes lie: shuffles carry this, never the bytes."""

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
    """Of the file as it was crawled, where that was since converted or changed."""
    fingerprint: bytes = b""
    """For finding resized copies. Empty where the pixels are not at hand."""
    copy_of: str = ""
    """The least hash among the copies of this photo, once they are known."""
    name: str | None = None
    price: float | None = None
    caption: str | None = None
    """The product's name, cleaned."""
    unsafe: float | None = None
    fit: float | None = None
    step_columns: str | None = None
    """The columns that steps added, as a JSON object."""
    unstripped_sha256: str = ""
    """Of the JPEG before its metadata was rewritten, where that changed it."""

    @property
    def unstripped(self) -> str:
        """The hash under which formats 1 and 2 stored it, and annotations are still cached."""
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
class Sample(Record):
    """A pair is a sample with one photo."""

    kind: Kind
    id: str
    page_id: str
    page_url: str
    source: str
    """The title or the alt text, as the page has it."""
    text: str | None = None
    """The summary or the caption."""
    removed: list[Removal] = field(default_factory=list)
    wanted: list[list[str]] = field(default_factory=list)
    """The candidate URLs of each photo, until `photos` are chosen from them."""
    photos: list[Photo] = field(default_factory=list)
    grounding: Grounding | None = None
    split: Split | None = None
    names: list[str | None] = field(default_factory=list)
    prices: list[float | None] = field(default_factory=list)
    """Of a group's products. Both are parallel to `wanted`, and move to the photos."""
    currency: str | None = None
    date: str | None = None
    evidence: Evidence | None = None
    """What the page says about itself, until the texts are cleaned and grounded."""
    step_columns: str | None = None
    """The columns that steps added, as a JSON object."""
    dataset: str = ""
    """For a published row: its dataset's place among an export's inputs."""

    def is_published_with(self, other: "Sample") -> bool:
        """Whether one dataset holds both, and so has already judged them to be different."""
        return bool(self.dataset) and self.dataset == other.dataset

    @property
    def image_urls(self) -> list[str]:
        """A published row without pixels still wants its photos after it has lost them all."""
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
        """The audit rows for this sample, and for the photos that a group takes with it."""
        urls = self.image_urls
        if self.kind is Kind.PAIR:
            return [Dropped(Kind.PAIR, urls[0], reason, detail, self.page_url, value)]
        return [
            Dropped(Kind.GROUP, self.page_url, reason, detail, self.page_url, value),
            *(self.drop_photo(url, Drop.GROUP_DROPPED, str(reason)) for url in urls),
        ]

    def drop_photo(
        self, url: str, reason: str, detail: str = "", value: float | None = None
    ) -> Dropped:
        """The audit row for one photo. A pair goes with its photo."""
        kind = Kind.PAIR if self.kind is Kind.PAIR else Kind.IMAGE
        return Dropped(kind, url, reason, detail, self.page_url, value)


Outcome = Sample | Dropped
