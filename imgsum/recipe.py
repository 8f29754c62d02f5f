"""The recipe: every step in order, and the settings, reasons and columns that they declare.

A job is one Beam pipeline, and its result is stored. A new job starts only where expensive work
must be saved, or where the launching process must act on a result before the next step.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, get_type_hints

from pydantic import create_model

from imgsum.schemas import settings as shared
from imgsum.schemas.manifest import Manifest
from imgsum.transforms.block import RemoveBlocked
from imgsum.transforms.caption_cap import CapCaptions
from imgsum.transforms.captions import CleanCaptions
from imgsum.transforms.categories import ClassifyPages
from imgsum.transforms.changed import CheckEditedPhotos, GroundChangedRows
from imgsum.transforms.charts import DropCharts
from imgsum.transforms.chat_answers import KeepCaptioned
from imgsum.transforms.choose_photos import ChoosePhotos
from imgsum.transforms.common.advice import Change
from imgsum.transforms.common.step import Step
from imgsum.transforms.custom import CustomStep, CustomSteps, custom_steps
from imgsum.transforms.detect import DetectFacesAndText
from imgsum.transforms.download import Download
from imgsum.transforms.feeds import ReadFeeds
from imgsum.transforms.grounding import KeepGrounded
from imgsum.transforms.headings import SummarizeHeadings
from imgsum.transforms.list_pages import ListPages
from imgsum.transforms.listings import OneGroupAListing
from imgsum.transforms.load import LoadDatasets
from imgsum.transforms.newest_captures import KeepNewestCaptures
from imgsum.transforms.page_captions import CaptionPages
from imgsum.transforms.pages_of_rows import KeepPagesOfRows
from imgsum.transforms.plan_downloads import PlanDownloads
from imgsum.transforms.propose import ProposeSamples
from imgsum.transforms.resize import ResizePhotos
from imgsum.transforms.restore import RestorePhotos
from imgsum.transforms.safety import KeepSafe
from imgsum.transforms.same_sets import OneGroupASet
from imgsum.transforms.scan import ScanParts
from imgsum.transforms.shards import WriteShards
from imgsum.transforms.site_cap import CapSites
from imgsum.transforms.splits import SplitBySite
from imgsum.transforms.summaries import SummarizeTitles
from imgsum.transforms.survey.step import Survey
from imgsum.transforms.tables import WriteTables
from imgsum.transforms.task_table import WriteTasks


class Job(NamedTuple):
    name: str
    label: str
    steps: Sequence[type[Step] | CustomSteps]


_JUDGE_PAGES: list[type[Step] | CustomSteps] = [
    ScanParts,
    KeepNewestCaptures,
    ReadFeeds,
    ClassifyPages,
    SummarizeTitles,
    SummarizeHeadings,
    custom_steps("page"),
    CaptionPages,
    ListPages,
]
_FETCH = [
    Job("plan-fetch", "Planning downloads", [PlanDownloads]),
    Job("download", "Fetching", [Download]),
]
_PUBLISH = [
    Job("removals", "Applying the block list", [RemoveBlocked]),
    Job("steps", "Running custom steps", [custom_steps("group", "pair", "product")]),
    Job(
        "publish",
        "Writing",
        [
            GroundChangedRows,
            KeepCaptioned,
            SplitBySite,
            OneGroupASet,
            OneGroupAListing,
            CapCaptions,
            CapSites,
            WriteShards,
            WriteTasks,
            KeepPagesOfRows,
            WriteTables,
            Survey,
        ],
    ),
]

SCAN = [Job("pages", "Scanning", _JUDGE_PAGES), Job("publish", "Writing", [WriteTables])]
BUILD = [
    Job("pages", "Scanning", [*_JUDGE_PAGES, ProposeSamples]),
    *_FETCH,
    Job("photos", "Reading photos", [ChoosePhotos, CleanCaptions]),
    Job(
        "annotate",
        "Annotating photos",
        [custom_steps("photo"), KeepSafe, DropCharts, KeepGrounded, DetectFacesAndText],
    ),
    *_PUBLISH,
]
EXPORT = [
    Job("load", "Reading the datasets", [LoadDatasets]),
    *_FETCH,
    Job("photos", "Reading photos", [RestorePhotos, ResizePhotos, custom_steps("photo")]),
    Job("annotate", "Annotating photos", [CheckEditedPhotos, DetectFacesAndText]),
    *_PUBLISH,
]


def steps_of(jobs: Sequence[Job]) -> list[type[Step]]:
    listed = (step for job in jobs for step in job.steps)
    return list(dict.fromkeys(CustomStep if isinstance(s, CustomSteps) else s for s in listed))


STEPS = steps_of(BUILD + EXPORT)
REASONS = {reason: meaning for step in STEPS for reason, meaning in step.reasons.items()}
THRESHOLDS = {reason: limit for step in STEPS for reason, limit in step.thresholds.items()}
COLUMNS = [column for step in STEPS for column in step.columns]

_SECTIONS = {step.section: get_type_hints(step)["options"] for step in STEPS if step.section}
_FIELDS: dict[str, Any] = {name: (section, section()) for name, section in _SECTIONS.items()}
Settings = create_model("Settings", __base__=shared.Settings, __module__=__name__, **_FIELDS)


def changes_to(settings: shared.Settings) -> list[Change]:
    """The changes of settings that would keep more rows. None weakens safety or an opt-out."""
    return list({c.name: c for step in STEPS for c in step.advice(settings)}.values())


def meaning_of(reason: str, manifest: Manifest) -> str:
    """A built-in reason's meaning comes from its step, and a custom reason's from the manifest."""
    stated = (step.reasons[reason] for step in manifest.steps if reason in step.reasons)
    return REASONS.get(reason) or next(stated, "")
