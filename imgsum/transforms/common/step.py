"""The base classes of the steps. Each step has a module of its own, and recipe.py lists them."""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

import apache_beam as beam

from imgsum.custom_steps.bases import step_name
from imgsum.engine.jobs import Checkpoint
from imgsum.engine.progress import Gauge
from imgsum.engine.transform import Transform
from imgsum.schemas.manifest import AddedColumn, StepRecord
from imgsum.schemas.samples import Outcome, Sample
from imgsum.schemas.settings import Settings
from imgsum.schemas.work import AnnotationRequest
from imgsum.transforms.common.advice import Change, Threshold
from imgsum.transforms.common.annotate import Annotate
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.outcomes import ApplyRule


class Step(Transform):
    """A Beam transform, with what a build must know about it: its settings, reasons and columns.

    A step that judges one sample at a time defines only `process`. One that compares samples
    defines `expand` instead, and one with other inputs or outputs also defines `run`. The first
    line of a step's docstring is shown to users.
    """

    version = 1
    """Raise this whenever the step's output changes, so that stored results are made again."""
    section: ClassVar[str | None] = None
    """The name of the step's own section of the settings. Annotate `options` with its class."""
    options: Any
    reads: Sequence[str] = ()
    """The shared settings (keys or whole sections) that affect the step's output. They are part of
    its cache key, so one that is missing here leaves stale results when it changes."""
    reasons: Mapping[str, str] = {}
    """Each drop reason with its meaning. Leave out those that another step declares."""
    thresholds: Mapping[str, Threshold] = {}
    """For each drop reason, the setting that decides it. The report and `explain` show it."""
    columns: Sequence[AddedColumn] = ()
    """The columns that the step adds with `Sample.with_columns` or `Photo.with_columns`."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self.options = self.options_in(settings)

    @classmethod
    def options_in(cls, settings: Settings) -> Any:
        return cls.section and getattr(settings, cls.section)

    @classmethod
    def for_build(cls, build: Build) -> Sequence["Step"]:
        """The instances of the step that this build runs: usually one, or none if it is off."""
        return [cls(build.settings)]

    @classmethod
    def advice(cls, settings: Settings) -> Iterable[Change]:
        """The changes to these settings that would keep more of what the step drops."""
        return ()

    def process(self, sample: Sample) -> Iterable[Outcome]:
        """Yields the sample if it is kept, and an audit row for whatever is dropped."""
        raise NotImplementedError

    def expand(self, samples: Any) -> Any:
        return samples | ApplyRule(self.process)

    def run(self, flow: Flow) -> None:
        """Adds the step to a job."""
        flow.take(flow.rows | self)

    def finish(self, build: Build, job: Checkpoint) -> None:
        """Runs in the launching process after the step's job. Raise to discard the job's result."""

    def key(self, build: Build) -> object:
        """Anything else that belongs in the cache key, besides version, settings and earlier
        steps."""
        return None

    def gauge(self, build: Build) -> Gauge | None:
        """How to show the progress of its job."""
        return None

    @property
    def name(self) -> str:
        return step_name(type(self))

    @property
    def record(self) -> StepRecord:
        """The step's entry in the manifest."""
        return StepRecord(
            name=self.name,
            version=self.version,
            about=(inspect.getdoc(self) or "").partition("\n")[0],
            settings=[*filter(None, [self.section]), *self.reads],
            reasons=dict(self.reasons),
            columns=[column.name for column in self.columns],
        )


class ModelStep(Step):
    """A step that asks a back end about its rows. A paid back end's requests are priced first."""

    role: ClassVar[str]
    """The back end's key in `Build.backends`, such as "language"."""
    things: ClassVar[str]
    """What the step sends, for the cost estimate's message: "titles" or "photos", say."""

    @classmethod
    def for_build(cls, build: Build) -> Sequence[Step]:
        return [cls(build.settings)] if cls.role in build.backends else []

    def requests(self, row: Any) -> Iterable[AnnotationRequest]:
        raise NotImplementedError

    def answers(self, flow: Flow) -> Any:
        """The back end's answers to the requests of the flow's rows."""
        build = flow.build
        annotate = Annotate(build.root, build.backends[self.role], retry=build.retry)
        requests = flow.rows | f"Requests({self.name})" >> beam.FlatMap(self.requests)
        return requests | f"Annotate({self.name})" >> annotate

    def key(self, build: Build) -> object:
        backend = build.backends[self.role]
        return backend.identity, backend.labelling, build.retries


class SideStep(Step):
    """A step that changes no row, such as downloading. It runs in a job of its own whenever
    `is_needed`, and that job's result is never reused."""

    def is_needed(self, build: Build) -> bool:
        raise NotImplementedError
