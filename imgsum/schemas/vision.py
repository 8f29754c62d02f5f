"""What a Vision back end says about photos."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from imgsum.schemas.record import Record

Vector = NDArray[np.float32]

# Labels for what shops put among their photos of goods. The list is model-written.
CHARTS = (
    "a size chart",
    "a table of measurements",
    "a nutrition facts table",
    "a page of text",
    "instructions with icons",
    "a company logo",
)
LABELS_PER_PHOTO = 10


@dataclass(frozen=True, slots=True)
class EmbeddingModel:
    """Embeddings can be compared only when all of this is equal."""

    name: str
    revision: str
    input_size: int


@dataclass(frozen=True, slots=True)
class PhotoFacts:
    embedding: Vector | None = None
    """Of unit length. None from a back end that only labels."""
    labels: list[str] = field(default_factory=list)
    """Lower case, the best first."""
    label_scores: list[float] = field(default_factory=list)
    """With an embedding, each label's cosine to it. Otherwise the back end's confidence."""
    unsafe: float = 0.0
    """From 0 to 1: how likely the photo is pornographic."""
    error: str | None = None
    """Why the photo could not be checked. Such a photo is never used."""


@dataclass(frozen=True, slots=True)
class Grounding(Record):
    """How well a text names what some photos show, and by which word."""

    word: str | None
    photos: int
    """The number of photos that match `word`."""
    needed: int
    method: str
    fits: list[float] = field(default_factory=list)
    """How well the text fits each photo, from 0 to 1. Empty without embeddings."""
    error: str | None = None
    """The error that a rule raised, if there is no result."""
    unseen: list[str] | None = None
    """A summary's phrases that the photos give no evidence for. None if no model was asked."""
    short_fits: list[float] = field(default_factory=list)
    """The `fits` of the summary without them."""
    suits_purpose: bool = False
    """Whether the model saw a purpose among them, such as "for men". That only keeps a subset."""
    matches: list[bool] = field(default_factory=list, compare=False)
    """Which photos match `word`. A sample keeps this only if it is dropped, for the report."""

    @property
    def holds(self) -> bool:
        return self.photos >= self.needed
