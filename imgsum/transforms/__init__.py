"""The recipe as Beam transforms. docs/python.md shows how they fit together."""

from imgsum.annotators.backends import language_backend, vision_backend
from imgsum.archives.inputs import find_parts
from imgsum.storage.units import ALIASES, AUDIT, CAPTURES, OTHER_PAGES, PROBES, SAMPLES, SHOP_PAGES
from imgsum.transforms.annotate import photo_questions
from imgsum.transforms.answers import Annotate
from imgsum.transforms.assemble import CapSites, Deduplicate, RemoveBlocked, SplitBySite
from imgsum.transforms.describe import (
    CleanCaptions,
    SummarizeTitles,
    caption_questions,
    title_questions,
)
from imgsum.transforms.ground import KeepGrounded, KeepSafe
from imgsum.transforms.locate import LocateImages
from imgsum.transforms.probe import ChoosePhotos, ProbeImages
from imgsum.transforms.propose import ProposeSamples
from imgsum.transforms.scan import ScanParts
from imgsum.transforms.shards import WriteShards
from imgsum.transforms.tables import ReadUnits, WriteUnits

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
