"""What the steps of one run share."""

import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from imgsum.custom_steps.checked import CheckedStep
from imgsum.engine.jobs import Checkpoint
from imgsum.engine.runners import Runner
from imgsum.models.backends import Backend
from imgsum.schemas.crawl import Part
from imgsum.schemas.manifest import AddedColumn, InputMark
from imgsum.schemas.settings import Settings
from imgsum.schemas.vision import EmbeddingModel
from imgsum.sources.index.sample import PageSample
from imgsum.tasks.load import Loading, SourceFile
from imgsum.transforms.common.advice import Change, Threshold
from imgsum.transforms.common.annotate import BackendCache
from imgsum.transforms.common.removals import Removing


@dataclass(frozen=True)
class Export:
    """What an export reads, and what it must do to the photos."""

    files: Sequence[SourceFile]
    loading: Loading
    keeps_splits: bool
    """Whether the rows are those of one dataset, and stay in the splits that they have there."""
    restores: bool
    """Whether photos are downloaded again."""
    resizes: bool
    max_side: int | None
    checks_hashes: bool
    """Whether a download must match the published hash, because a step edited some photos."""
    to_blur: frozenset[str]
    """The numbers of the datasets whose photos, stored or downloaded, must be blurred."""
    unblurred: frozenset[str]
    """Those of them whose embeddings were made from unblurred photos."""
    detects: bool
    """Whether to look for faces and text where a dataset has not."""
    edits_photos: bool
    embedding: EmbeddingModel | None
    has_new_fits: bool
    """Whether the datasets' `fit` has today's meaning, so that new values can stand beside it."""


@dataclass
class Build:
    """One run of a recipe."""

    root: str
    settings: Settings
    runner: Runner
    parts: list[Part] = field(default_factory=list)
    feeds: dict[str, InputMark] = field(default_factory=dict)
    """The feeds that some of the `parts` are from, by name."""
    files_unread: int = 0
    """The number of input files that sampling left out."""
    index_sample: PageSample | None = None
    backends: dict[str, Backend] = field(default_factory=dict)
    added_columns: list[AddedColumn] = field(default_factory=list)
    removing: Removing = field(default_factory=lambda: Removing(""))
    custom_steps: Sequence[CheckedStep] = ()
    export: Export | None = None
    thresholds: Mapping[str, Threshold] = field(default_factory=dict)
    advice: Sequence[Change] = ()
    """`thresholds` and `advice` are gathered from all steps, for the report."""
    retries: int = 0
    """How many runs in this folder have used --retry-failed. It is part of cache keys, so a retry
    reruns the steps that can fail."""
    retry_failed: bool = False
    began: float = field(default_factory=time.time)
    overwrite: bool = False
    check_lock: Callable[[], None] = lambda: None
    spent: Counter[str] = field(default_factory=Counter)
    """The estimate of this run's paid calls so far, in millionths of a dollar, by section."""
    done: list[Checkpoint] = field(default_factory=list)
    """The finished jobs, in order. Those of a `SideStep` are in `side_jobs`."""
    side_jobs: list[Checkpoint] = field(default_factory=list)

    @property
    def archive_parts(self) -> list[Part]:
        return [part for part in self.parts if not part.feed_unit]

    @property
    def block(self) -> str | None:
        """Where workers find the block list, if there is one."""
        return self.removing.path

    @property
    def retry(self) -> int:
        """A number for this run if it tries failed annotations again, and else 0."""
        return self.retries * self.retry_failed

    def cache(self, role: str) -> BackendCache:
        return BackendCache(self.root, self.backends[role], self.retry)

    @property
    def counts(self) -> Counter[str]:
        return sum((job.counts for job in self.done), Counter())
