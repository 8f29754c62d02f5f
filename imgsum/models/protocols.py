"""What the pipeline needs from a back end.

One instance serves all the threads of a process. Each method gives its results in the order of its
inputs, and none depends on the others in its batch. An item that fails gets `error` set; a fault
that would fail every item raises ImgsumError.
"""

from collections.abc import Sequence
from typing import Protocol

from imgsum.schemas.text import TextFacts
from imgsum.schemas.vision import PhotoFacts, Vector


class Language(Protocol):
    def annotate(self, texts: Sequence[str]) -> list[TextFacts]:
        """Find the names in titles or captions, and say which are profane."""


class Vision(Protocol):
    def annotate(self, photos: Sequence[bytes]) -> list[PhotoFacts]:
        """Label image files and judge their safety."""


class EmbeddingVision(Vision, Protocol):
    """A Vision back end that also puts photos and words in one space."""

    def embed_texts(self, texts: Sequence[str]) -> Vector:
        """One unit row a text, made as the labels' are, so that it can be ranked among them."""
