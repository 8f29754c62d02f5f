"""Settings for the Vision back end, safety and grounding."""

from typing import Annotated, Any, Literal

from pydantic import Field

from imgsum.schemas.settings.section import Section, Share

# For builds with other languages. SigLIP 2 names far fewer photos right at 128 px than at 160.
MULTILINGUAL: dict[str, Any] = {"model": "google/siglip2-base-patch16-224", "input_size": 160}


class VisionSettings(Section):
    backend: str = "local"
    """`local`, `google`, or `package.module:factory` for your own."""
    model: str = "google/siglip-base-patch16-224"
    """A SigLIP model on the hub or in a folder. With other `languages`, SigLIP 2 unless set."""
    input_size: Annotated[int, Field(ge=32, le=1024)] = 128
    """The side in pixels that photos are scaled to, in whole patches. With SigLIP 2 for other
    `languages`, 160 unless set."""
    device: Annotated[str, Field(pattern=r"^(auto|cpu|cuda(:\d+)?)$")] = "auto"
    """`cpu`, `cuda` or `cuda:N`. `auto` uses CUDA if it is available."""
    precision: Literal["auto", "int8", "bf16", "fp32"] = "auto"
    """The model's arithmetic. `auto` takes the fastest that the device has."""
    batch_size: Annotated[int, Field(ge=1, le=1024)] = 16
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
