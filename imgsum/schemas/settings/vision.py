"""Settings for the Vision back end, safety and grounding."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from imgsum.schemas.settings.section import Section, Share
from imgsum.schemas.vision import LABELS_PER_PHOTO


class VisionSettings(Section):
    backend: str = "local"
    """`local`, `google`, or `package.module:factory` for your own."""
    model: str = "google/siglip-base-patch16-224"
    """A SigLIP model on the hub or in a folder."""
    input_size: Annotated[int, Field(ge=32, le=1024)] = 128
    """The side, in pixels, that photos are scaled to, rounded down to whole patches."""
    device: Annotated[str, Field(pattern=r"^(auto|cpu|cuda(:\d+)?)$")] = "auto"
    """`cpu`, `cuda` or `cuda:N`. `auto` takes CUDA where there is one."""
    precision: Literal["auto", "int8", "bf16", "fp32"] = "auto"
    """The model's arithmetic. `auto` takes the fastest that the device has."""
    batch_size: Annotated[int, Field(ge=1, le=1024)] = 8
    """How many photos or texts go through the model at once. A GPU wants 64 or more."""
    vocabulary: str | None = None
    """A text file of labels, one a line, in place of the built-in list of goods."""


class SafetySettings(Section):
    threshold: Share = 0.5
    """A photo whose `unsafe` score reaches this is taken as pornographic."""
    classifier: str | None = None
    """An image classifier on the hub or in a folder, to judge safety in place of SigLIP."""
    unsafe_labels: Annotated[list[str], Field(min_length=1)] = [
        "nsfw",
        "porn",
        "hentai",
        "explicit",
    ]
    """The classifier's classes that count as pornographic. It must have at least one of them."""


class GroundingSettings(Section):
    top_labels: Annotated[int, Field(ge=1, le=LABELS_PER_PHOTO)] = 5
    """A text names a photo when it ranks among this many labels. Other ranks are its multiples."""
    min_photos: PositiveInt = 2
    """How many photos of a group its summary must name."""
    min_share: Share = 0.2
    """The share of a group's photos that the summary must name, where that is more."""
    head_labels: Annotated[int, Field(ge=0, le=LABELS_PER_PHOTO)] = 2
    """With embeddings, "boots" matches "hiking boots" only among this many labels."""
    caption_words: Annotated[int, Field(ge=0, le=64)] = 2
    """When no word matches a label, how many texts are embedded: the caption, then its goods."""
    whole_captions: bool = True
    """Embed every kept caption, for its `fit`. If false, one that matches a label has no `fit`."""
