"""Web crawls to training data for multi-image summarization.

The names here and in `imgsum.transforms` are the public interface. Each is imported when first
used, since Beam and PyTorch take seconds to load.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from imgsum.schemas.version import VERSION as __version__  # noqa: N811

if TYPE_CHECKING:
    from imgsum.api import build as build
    from imgsum.api import export as export
    from imgsum.api import scan as scan
    from imgsum.custom_steps.bases import GroupStep as GroupStep
    from imgsum.custom_steps.bases import PageStep as PageStep
    from imgsum.custom_steps.bases import PairStep as PairStep
    from imgsum.custom_steps.bases import PhotoStep as PhotoStep
    from imgsum.custom_steps.bases import ProductStep as ProductStep
    from imgsum.places.api import caption_place as caption_place
    from imgsum.places.records import PlaceCaption as PlaceCaption
    from imgsum.places.settings import PlaceSettings as PlaceSettings
    from imgsum.schemas.errors import ImgsumError as ImgsumError
    from imgsum.schemas.errors import UsageError as UsageError
    from imgsum.schemas.manifest import Manifest as Manifest
    from imgsum.schemas.settings import Settings as Settings
    from imgsum.schemas.text import Entity as Entity
    from imgsum.schemas.text import TextFacts as TextFacts
    from imgsum.schemas.vision import PhotoFacts as PhotoFacts
    from imgsum.summarizer.evaluation import evaluate as evaluate
    from imgsum.summarizer.predictions import evaluate_predictions as evaluate_predictions
    from imgsum.summarizer.summarizer import Summarizer as Summarizer
    from imgsum.summarizer.training import train as train

_HOMES = {
    "build": "api",
    "export": "api",
    "scan": "api",
    "PageStep": "custom_steps.bases",
    "PhotoStep": "custom_steps.bases",
    "GroupStep": "custom_steps.bases",
    "PairStep": "custom_steps.bases",
    "ProductStep": "custom_steps.bases",
    "Settings": "recipe",
    "Manifest": "schemas.manifest",
    "ImgsumError": "schemas.errors",
    "UsageError": "schemas.errors",
    "PhotoFacts": "schemas.vision",
    "TextFacts": "schemas.text",
    "Entity": "schemas.text",
    "train": "summarizer.training",
    "evaluate": "summarizer.evaluation",
    "evaluate_predictions": "summarizer.predictions",
    "Summarizer": "summarizer.summarizer",
    "caption_place": "places.api",
    "PlaceCaption": "places.records",
    "PlaceSettings": "places.settings",
}
__all__ = ["__version__", *_HOMES]


def __dir__() -> list[str]:
    return sorted(__all__)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'imgsum' has no attribute {name!r}")
    return getattr(import_module(f"imgsum.{_HOMES[name]}"), name)
