"""Rows of the tables that jobs leave for each other."""

from dataclasses import dataclass, field

from imgsum.schemas.drops import Drop
from imgsum.schemas.languages import ENGLISH
from imgsum.schemas.record import Record
from imgsum.schemas.samples import Sample, Span
from imgsum.schemas.text import TextFacts
from imgsum.schemas.vision import Grounding


@dataclass(frozen=True, slots=True)
class Failure(Record):
    reason: Drop
    detail: str = ""
    value: float | None = None


@dataclass(frozen=True, slots=True)
class Capture(Record):
    """Where the crawl holds an image, or why it cannot be used."""

    key: str
    """The URL's `url_key`."""
    part: str = ""
    ordinal: int = 0
    digest: str | None = None
    truncated: bool = False
    failure: Failure | None = None
    record_key: str | None = None
    """Set by `LocateImages`, which puts the wanted URL in `key`: the key of the record's own
    URL."""


@dataclass(frozen=True, slots=True)
class Visit(Record):
    """A capture of a page that gives no samples, but may supersede one that does."""

    url: str
    date: str | None
    opted_out: bool


@dataclass(frozen=True, slots=True)
class Alias(Record):
    """A redirect or a revisit: the image at `key` is found under `target` or `digest`."""

    key: str
    target: str | None
    digest: str | None = None


@dataclass(frozen=True, slots=True)
class Probe(Record):
    """The result of reading a wanted URL's image: the photo's place in a pack, or the failure."""

    key: str
    sha256: str = ""
    width: int = 0
    height: int = 0
    jpeg: Span | None = None
    failure: Failure | None = None
    original_sha256: str = ""
    fingerprint: bytes = b""
    unstripped_sha256: str = ""
    faces: int | None = None
    """Known only if faces were blurred."""
    unblurred_sha256: str = ""
    """The hash that it would have had without blurring, by which a block list may name it."""


@dataclass(frozen=True, slots=True)
class AnnotationRequest(Record):
    """A text or a photo for a back end. Its key is the hash of either."""

    key: str
    text: str | None = None
    jpeg: Span | None = None
    site: str | None = None
    """For a language model: the host of the text's page, which is then part of the key."""
    language: str = ENGLISH
    """The language of the text's page. Any other than English is part of the key."""


@dataclass(frozen=True, slots=True)
class PaidCall(Record):
    """The requests that go to a paid back end together."""

    requests: list[AnnotationRequest]


@dataclass(frozen=True, slots=True)
class TextAnnotation(Record):
    key: str
    facts: TextFacts

    @property
    def error(self) -> str | None:
        return self.facts.error


@dataclass(frozen=True, slots=True)
class PhotoAnnotation(Record):
    key: str
    embedding: Span | None = None
    labels: list[str] = field(default_factory=list)
    label_scores: list[float] = field(default_factory=list)
    unsafe: float = 0.0
    error: str | None = None
    labelling: str = ""
    """A hash of the vocabulary and prompts that gave the labels and the score."""


@dataclass(frozen=True, slots=True)
class GroundingRequest(Record):
    key: str
    sample: Sample


@dataclass(frozen=True, slots=True)
class GroundingAnnotation(Record):
    key: str
    grounding: Grounding
    error: str | None = None


@dataclass(frozen=True, slots=True)
class StepAnnotation(Record):
    """The result of a custom step, or of resizing, for one photo."""

    key: str
    reason: str | None = None
    detail: str = ""
    step_columns: str | None = None
    replacement: Probe | None = None
    keeps_look: bool = False
    """Whether the photo's embedding and its row's grounding still hold, as after resizing."""

    @property
    def error(self) -> str | None:
        return self.detail if self.reason == Drop.STEP_FAILED else None


@dataclass(frozen=True, slots=True)
class DroppedPhoto(Record):
    place: int
    reason: str
    detail: str


@dataclass(frozen=True, slots=True)
class RowAnnotation(Record):
    """The result of a custom step for one group, pair or product."""

    key: str
    reason: str | None = None
    detail: str = ""
    step_columns: str | None = None
    text: str | None = None
    dropped_photos: list[DroppedPhoto] = field(default_factory=list)

    @property
    def error(self) -> str | None:
        return self.detail if self.reason == Drop.STEP_FAILED else None


@dataclass(frozen=True, slots=True)
class Detection(Record):
    key: str
    faces: int | None = None
    text_share: float | None = None
    error: str | None = None


@dataclass(frozen=True, slots=True)
class Blob(Record):
    data: bytes
