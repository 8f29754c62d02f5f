"""What a group, pair or product step is given."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from types import SimpleNamespace
from typing import Any

from PIL import Image

from imgsum.custom_steps.bases import StepPhoto
from imgsum.schemas.samples import Span
from imgsum.storage.packs import read_span


class StepRow(SimpleNamespace):
    """A row with its columns as attributes. Photos are read only if the step looks at them."""

    __slots__ = ("_root", "jpeg_spans")

    def __init__(self, columns: Mapping[str, Any], root: str, jpeg_spans: Sequence[Span]) -> None:
        super().__init__(**columns)
        self._root, self.jpeg_spans = root, jpeg_spans

    def __reduce__(self) -> tuple[Any, ...]:
        return StepRow, (vars(self), self._root, self.jpeg_spans)

    @cached_property
    def images(self) -> list[Image.Image]:
        """The photos, in RGB and rotated upright."""
        if not all(span.length for span in self.jpeg_spans):
            raise ValueError("the dataset holds no photos: add --fetch to restore them")
        return [StepPhoto(read_span(self._root, span), "").image for span in self.jpeg_spans]

    @property
    def image(self) -> Image.Image:
        """A pair's photo, or the first of a group or a product."""
        return self.images[0]
