"""A step of the recipe. Its module holds all that is particular to it, and recipe.py lists it."""

import inspect
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

import apache_beam as beam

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
    """A Beam transform from samples to outcomes, with what a build must know about it.

    Most steps only define `process`. One that compares rows defines `expand` in its place, and one
    that needs more than the rows defines `run`. The first line of the docstring is shown to users.
    """

    version = 1
    """Raise it with any change to what the step gives, so that stored work is done again."""
    section: ClassVar[str | None] = None
    """The name of its own table in the settings. Annotate `options` with that table's class."""
    options: Any
    reads: Sequence[str] = ()
    """The keys and sections of the shared settings that affect what it gives."""
    reasons: Mapping[str, str] = {}
    """The meaning of each reason that it drops for, unless an earlier step has declared it."""
    thresholds: Mapping[str, Threshold] = {}
    """By reason: the setting that decides it, for the report and `explain`."""
    columns: Sequence[AddedColumn] = ()
    """Those that it adds with `Sample.with_columns` or `Photo.with_columns`."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self.options = self.options_in(settings)

    @classmethod
    def options_in(cls, settings: Settings) -> Any:
        return cls.section and getattr(settings, cls.section)

    @classmethod
    def for_build(cls, build: Build) -> Sequence["Step"]:
        """The step as this build runs it, or nothing if it does not apply."""
        return [cls(build.settings)]

    @classmethod
    def advice(cls, settings: Settings) -> Iterable[Change]:
        """The changes to these settings that would keep more of what the step drops."""
        return ()

    def process(self, sample: Sample) -> Iterable[Outcome]:
        """Gives the sample if it is kept, and an audit row for whatever is not."""
        raise NotImplementedError

    def expand(self, samples: Any) -> Any:
        return samples | ApplyRule(self.process)

    def run(self, flow: Flow) -> None:
        """Adds the step to a job."""
        flow.take(flow.rows | self)

    def finish(self, build: Build, job: Checkpoint) -> None:
        """Runs in the launcher once the step's job is done, and may refuse its result."""

    def key(self, build: Build) -> object:
        """What else its result depends on, besides its version, its settings and earlier steps."""
        return None

    def gauge(self, build: Build) -> Gauge | None:
        """How to show the progress of its job."""
        return None

    @property
    def name(self) -> str:
        return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", type(self).__name__).lower()

    @property
    def record(self) -> StepRecord:
        """For the manifest."""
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
    """That of the back end."""
    things: ClassVar[str]
    """What it asks about, in the plural."""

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
    """A step that changes no row, and has a job to itself whose result is not kept."""

    def is_needed(self, build: Build) -> bool:
        raise NotImplementedError
