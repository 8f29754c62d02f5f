"""The steps, one a module. The names here are for users' own pipelines: see docs/python.md."""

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
from imgsum.transforms.block import RemoveBlocked
from imgsum.transforms.captions import CleanCaptions, caption_questions
from imgsum.transforms.choose_photos import ChoosePhotos
from imgsum.transforms.common.annotate import Annotate, photo_questions
from imgsum.transforms.common.locate import LocateImages
from imgsum.transforms.common.probes import ProbeImages
from imgsum.transforms.grounding import KeepGrounded
from imgsum.transforms.newest_captures import ReadUnits
from imgsum.transforms.propose import ProposeSamples
from imgsum.transforms.safety import KeepSafe
from imgsum.transforms.scan import ScanParts
from imgsum.transforms.shards import WriteShards
from imgsum.transforms.site_cap import CapSites
from imgsum.transforms.splits import Deduplicate, SplitBySite
from imgsum.transforms.summaries import SummarizeTitles, title_questions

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
