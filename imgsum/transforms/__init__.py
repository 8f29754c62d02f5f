"""The recipe as Beam transforms. docs/python.md shows how they fit together."""

from imgsum.engine.tables import WriteUnits
from imgsum.models.backends import language_backend, vision_backend
from imgsum.sources.inputs import find_parts
from imgsum.storage.work_tables import (
    ALIASES,
    AUDIT,
    CAPTURES,
    OTHER_PAGES,
    PROBES,
    SAMPLES,
    SHOP_PAGES,
)
from imgsum.transforms.annotate import Annotate, photo_questions
from imgsum.transforms.block import RemoveBlocked
from imgsum.transforms.captures import ScanParts
from imgsum.transforms.choose_photos import ChoosePhotos, ProbeImages
from imgsum.transforms.duplicates import CapSites, Deduplicate, SplitBySite
from imgsum.transforms.grounding import KeepGrounded, KeepSafe
from imgsum.transforms.locate import LocateImages
from imgsum.transforms.propose import ProposeSamples
from imgsum.transforms.read_units import ReadUnits
from imgsum.transforms.shards import WriteShards
from imgsum.transforms.texts import (
    CleanCaptions,
    SummarizeTitles,
    caption_questions,
    title_questions,
)

__all__ = [
    "ALIASES",
    "AUDIT",
    "CAPTURES",
    "OTHER_PAGES",
    "PROBES",
    "SAMPLES",
    "SHOP_PAGES",
    "Annotate",
    "CapSites",
    "ChoosePhotos",
    "CleanCaptions",
    "Deduplicate",
    "KeepGrounded",
    "KeepSafe",
    "LocateImages",
    "ProbeImages",
    "ProposeSamples",
    "ReadUnits",
    "RemoveBlocked",
    "ScanParts",
    "SplitBySite",
    "SummarizeTitles",
    "WriteShards",
    "WriteUnits",
    "caption_questions",
    "find_parts",
    "language_backend",
    "photo_questions",
    "title_questions",
    "vision_backend",
]
