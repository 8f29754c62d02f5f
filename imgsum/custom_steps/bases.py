"""The classes that custom steps derive from. docs/python.md describes them."""

import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Literal

from PIL import Image, ImageOps

from imgsum.schemas.settings.section import MB


@dataclass(frozen=True)
class Rejection:
    reason: str
    detail: str


@dataclass(frozen=True)
class StepPhoto:
    """What a `PhotoStep` is given. It has no URL, since results are cached by the photo's hash."""

    jpeg: bytes = field(repr=False)
    sha256: str

    @cached_property
    def image(self) -> Image.Image:
        """The decoded photo, in RGB and rotated upright."""
        return ImageOps.exif_transpose(Image.open(io.BytesIO(self.jpeg))).convert("RGB")

    @property
    def width(self) -> int:
        return self.image.width

    @property
    def height(self) -> int:
        return self.image.height


def step_name(kind: type) -> str:
    """The name of a built-in or custom step: that of its class, in snake case."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", kind.__name__).lower()


class CustomStepBase:
    of: ClassVar[Literal["page", "photo", "group", "pair", "product"]]
    reasons: Mapping[str, str] = {}
    """Each reason that the step drops for, with its meaning."""
    columns: Mapping[str, Any] = {}
    """Each column that it adds, with its type, or its type and its meaning."""
    version: int = 1
    """Raise it to rerun the step after a change outside its module and attributes."""
    max_record_seconds: float = 60
    """The time that one record may take, after which the step is taken to hang."""
    max_memory_bytes: int = 4096 * MB
    """How much more memory the step's process may take after `setup`."""
    max_processes: int | None = None
    """The limit for each worker. The default is 1 for a step with a `setup`, else one per core."""

    @property
    def name(self) -> str:
        return step_name(type(self))

    def setup(self) -> None:
        """Runs once in each process, before the first record. Load models here."""

    def process(self, record: Any, /) -> Any:
        """Gives None to keep the record, `self.drop(...)`, or a dict of column values."""
        raise NotImplementedError(f"{type(self).__name__} has no process method")

    def drop(self, reason: str, detail: object = "") -> Rejection:
        return Rejection(reason, str(detail))


class PageStep(CustomStepBase):
    """Sees each shop page in a chosen language. Its columns go into all of the page's rows."""

    of = "page"


class PhotoStep(CustomStepBase):
    """Sees each usable photo once, before the vision model does. It may also give a Pillow image
    or an image file's bytes to replace the photo, alone or under "image" among its columns."""

    of = "photo"
    batch_size: int = 32

    def process_batch(self, photos: Sequence[StepPhoto], /) -> Sequence[Any]:
        """Override this in place of `process` to see several photos at once."""
        return [self.process(photo) for photo in photos]


class GroupStep(CustomStepBase):
    """Sees each grounded group, with its columns as attributes and its `images`. Among its columns
    it may give a new "summary", and "drop_photos": `self.drop(...)` by a photo's position."""

    of = "group"


class PairStep(CustomStepBase):
    """Sees each grounded pair, with its columns as attributes and its `image`. Among its columns it
    may give a new "caption"."""

    of = "pair"


class ProductStep(CustomStepBase):
    """Sees each grounded product of the full recipe. It is like a `GroupStep`, but its text is the
    "caption"."""

    of = "product"
