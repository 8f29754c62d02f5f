"""What a step of the recipe declares, and what it is given to work with."""

import inspect
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import apache_beam as beam

from imgsum.engine.jobs import Checkpoint, Plan
from imgsum.engine.progress import Gauge
from imgsum.engine.runners import Runner
from imgsum.engine.tables import Generate
from imgsum.engine.transform import Transform
from imgsum.filters.redaction import released_drop
from imgsum.models.backends import Backend
from imgsum.pipeline.removals import Removing
from imgsum.schemas.crawl import Part
from imgsum.schemas.drops import Drop
from imgsum.schemas.ids import digest
from imgsum.schemas.manifest import AddedColumn, StepRecord
from imgsum.schemas.settings import Settings
from imgsum.sources.index.sample import PageSample
from imgsum.storage.units import Table, UnitWriter
from imgsum.storage.work_tables import AUDIT, PARTS


@dataclass
class Build:
    """One run of a recipe."""

    root: str
    settings: Settings
    runner: Runner
    parts: list[Part] = field(default_factory=list)
    files_unread: int = 0
    """Those that a sample of files leaves out."""
    index_sample: PageSample | None = None
    backends: dict[str, Backend] = field(default_factory=dict)
    added_columns: list[AddedColumn] = field(default_factory=list)
    removing: Removing = field(default_factory=lambda: Removing(""))
    is_release: bool = False
    """Whether it is an export, whose files name nothing but its rows."""
    keeps_splits: bool = False
    """Whether the rows are those of one dataset, and stay in the splits that they have there."""
    retries: int = 0
    """How many runs in this folder have retried failures. Part of the keys that they affect."""
    retry_failed: bool = False
    began: float = field(default_factory=time.time)
    overwrite: bool = False
    check_lock: Callable[[], None] = lambda: None
    spent: int = 0
    """The estimate of this run's paid calls so far, in millionths of a dollar."""
    done: list[Checkpoint] = field(default_factory=list)
    """The recipe's jobs so far."""
    kept_work: list[Checkpoint] = field(default_factory=list)
    """Other checkpoints that the next run should find."""

    @property
    def block(self) -> str | None:
        """Where workers find the block list, if there is one."""
        return self.removing.path

    @property
    def counts(self) -> Counter[str]:
        return sum((job.counts for job in self.done), Counter())


class Flow:
    """A job while its steps lay it out. Each takes `rows`, pages or samples, and replaces them."""

    def __init__(self, build: Build, plan: Plan, table: Table[Any] | None) -> None:
        self.build, self.plan, self.root, self.settings = build, plan, build.root, build.settings
        self.table = table
        """What holds the rows between jobs."""
        self.rows: Any = plan.read(table, build.done[-1]) if table and build.done else None
        self._dropped: list[Any] = []

    def apply(self, label: str, transform: Transform, *others: Any) -> None:
        """For a transform that gives kept and dropped rows."""
        self.take(((self.rows, *others) if others else self.rows) | label >> transform)

    def take(self, outcomes: Mapping[str, Any]) -> None:
        self.rows = outcomes["kept"]
        self.drop(outcomes["dropped"])

    def drop(self, audit_rows: Any) -> None:
        self._dropped.append(audit_rows)

    def read(self, table: Table[Any]) -> Any:
        """From all earlier jobs."""
        return self.plan.read(table, *self.build.done)

    def parts(self, name: str, parts: Sequence[Part]) -> Any:
        """Their passwords and signatures travel in the job's graph, and not in the file."""
        secrets = {part.path: part.secret_url for part in parts if part.secret_url}
        listed = self.listed(name, PARTS, sorted((p.public for p in parts), key=lambda p: -p.size))
        if not secrets:
            return listed
        signed = beam.Map(lambda part: replace(part, secret_url=secrets.get(part.path, "")))
        return listed | f"Signed({name})" >> signed

    def listed(self, name: str, table: Table[Any], rows: Iterable[Any]) -> Any:
        """Through a file, since 90,000 paths would not fit in a Dataflow job's graph."""
        with UnitWriter(self.root, f"{self.plan.checkpoint.folder}/{name}") as writer:
            for row in rows:
                writer.add(table, row)
        root, unit = self.root, writer.unit
        return self.plan.pipeline | f"Listed({name})" >> Generate(lambda: unit.rows(root, table))

    def expect(self, things: str, count: int, results: Any) -> None:
        """The job fails unless `results` has this many rows, one for each of the `things`."""
        start = self.plan.pipeline | f"Given({things})" >> beam.Impulse()
        self.plan.count(f"given {things}", start, lambda _: [(f"given/{things}", count)])
        self.plan.count(f"done {things}", results, lambda _: [(f"done/{things}", 1)])

    def write_audit(self) -> list[Any]:
        """Gives the units that hold what was dropped so far, if anything may have been."""
        if not self._dropped:
            return []
        rows, self._dropped = self._dropped | "Dropped" >> beam.Flatten(), []
        if self.build.is_release:
            rows |= "Redact" >> beam.Map(released_drop)
        return [self.plan.write(AUDIT, rows, 200_000)]


@dataclass(frozen=True)
class Step:
    name: str
    about: str
    lay_out: Callable[[Flow], None]
    version: int = 1
    """Raise it with any change to what the step gives."""
    settings: Sequence[str] = ()
    """The keys, or whole sections, that affect what it gives."""
    reasons: Sequence[Drop] | Mapping[str, str] = ()
    columns: Sequence[str] = ()
    when: Callable[[Build], object] = lambda build: True
    prepare: Callable[[Build], object] = lambda build: None
    """Runs in the launcher before the step's job, and gives whatever else its result depends on."""
    gauge: Callable[[Build], Gauge] | None = None
    model: str | None = None
    """The role of the back end that annotates for it."""
    requests: tuple[str, Callable[[Any, Settings], Iterable[Any]]] | None = None
    """What it sends that back end, in a word and for a row. A paid one's are priced first."""
    check: Callable[[Checkpoint], None] = lambda job: None
    """Runs in the launcher after the step's job, and may refuse its result."""
    own: Any = None
    """For a user's step: what it looks at."""

    def key(self, build: Build) -> str:
        backend = build.backends.get(self.model or "")
        model = backend and (backend.identity, backend.labelling, build.retries)
        return digest(self.name, self.version, build.settings.values_of(self.settings), model)

    @property
    def record(self) -> StepRecord:
        reasons = self.reasons
        return StepRecord(
            name=self.name,
            version=self.version,
            about=self.about,
            settings=list(self.settings),
            reasons=dict(reasons)
            if isinstance(reasons, Mapping)
            else {r.value: r.meaning for r in reasons},
            columns=list(self.columns),
            own=self.own,
        )


def step(**declared: Any) -> Callable[[Callable[[Flow], None]], Step]:
    """Declares a function as a step. The first line of its docstring is for users."""

    def declare(lay_out: Callable[[Flow], None]) -> Step:
        about = (inspect.getdoc(lay_out) or "").partition("\n")[0]
        return Step(lay_out.__name__, about, lay_out, **declared)

    return declare


@dataclass(frozen=True)
class Job:
    name: str
    label: str
    steps: Sequence[Step]
    reads: Table[Any] | None = None
    """The table in which the job before it left the rows."""
